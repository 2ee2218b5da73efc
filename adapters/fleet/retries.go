package fleet

import (
	"fmt"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// Retries implements cascade.Retrier. It finds a terminating GitRepo or HelmOp that is waiting to delete a Namespace.
func (*Agent) Retries(r *cascade.Reading, o *object.Object, _ bool) (all []cascade.Retry) {
	if o.Ref.GroupKind() != object.NamespaceKind || exempt(o.Ref.Name) {
		return nil
	}
	known := len(r.Gaps())
	for _, source := range slices.Concat(r.List(RepoKind, ""), r.List(HelmOpKind, "")) {
		if !source.Deleting {
			continue
		}
		if namespace, setter := namespaceToDelete(r, source.Ref); namespace == o.Ref.Name {
			all = append(all, cascade.Retry{
				Who: "the removal of " + source.Ref.String(), State: cascade.RetryUnderWay, Remedy: "Turn " + deleteNamespace + " off in " + setter.String(),
			})
		}
	}
	gaps := r.Gaps()
	if len(gaps) == known {
		return all
	}
	if controllerSaysStuck(r, o.Ref.Name) {
		all = append(all, cascade.Retry{
			Who: toolName, State: cascade.RetryUnderWay, Remedy: "Turn " + deleteNamespace + " off in the GitRepo that Retention " + object.Unmanaged + " names",
		})
	}
	return append(all, cascade.Retry{Detail: fmt.Sprintf(
		"Fleet's sources cannot be read (%s), so it is not known whether one is waiting to delete a Namespace that is freed.", gaps[0].Why)})
}

// controllerSaysStuck is for a user who may not read Fleet's sources. The Retention of a namespace's
// unmanaged objects has this notice only while a GitRepo is stuck on the Namespace; see explainPurge.
func controllerSaysStuck(r *cascade.Reading, namespace string) bool {
	ref := object.NewRef(v1alpha1.GroupVersion.WithKind("Retention").GroupKind(), namespace, object.Unmanaged)
	retention, _ := cascade.PeekBody[v1alpha1.Retention](r, ref) // the user is warned anyway
	return retention != nil && slices.ContainsFunc(retention.Status.Notices, func(n v1alpha1.Notice) bool { return n.Reason == "DependencyWins" })
}
