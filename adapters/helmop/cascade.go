package helmop

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// ParentKinds implements cascade.Controller. An operator's resources may be of any kind.
func (Operators) ParentKinds() []schema.GroupKind { return nil }

// Finalizers implements cascade.Controller.
func (Operators) Finalizers() []string {
	return []string{"helm.sdk.operatorframework.io/uninstall-release", "uninstall-helm-release"}
}

// Drives implements cascade.Controller. The release of such a resource has the same name.
func (ops Operators) Drives(o *object.Object) bool {
	return slices.ContainsFunc(ops.Finalizers(), func(finalizer string) bool { return slices.Contains(o.Finalizers, finalizer) })
}

// Follow implements cascade.Controller. The resource owns its records, which shows where those of a cluster-scoped one are.
func (Operators) Follow(w *cascade.Walk, n *cascade.Node) {
	namespace := n.Namespace
	for _, o := range w.Owned(n.Object) {
		if key, _, ok := helm.RecordOf(o); ok {
			namespace = cmp.Or(namespace, key.Namespace)
		}
	}
	if namespace != "" {
		helm.Uninstalls(w, n, object.AppKey{Namespace: namespace, Name: n.Name}, helm.Removal{Tool: "the operator", Retries: true})
	}
}

// StandsForApp implements app.Resolver.
func (ops Operators) StandsForApp(o *object.Object) bool { return ops.Drives(o) }

// AppOf implements app.Resolver.
func (Operators) AppOf(_ context.Context, _ app.Asker, parent *object.Object) (object.AppKey, error) {
	if parent.Ref.Namespace == "" {
		return object.AppKey{}, fmt.Errorf("%s does not say where its release is; name release/%s, with its namespace", parent.Ref, parent.Ref.Name)
	}
	return object.AppKey{Namespace: parent.Ref.Namespace, Name: parent.Ref.Name}, nil
}

// NextRelease implements helm.Adopter.
func (ops Operators) NextRelease(ctx context.Context, from app.Asker, parent *object.Object) (object.AppKey, error) {
	return ops.AppOf(ctx, from, parent)
}

// AfterAdoption implements helm.Adopter. An operator retries by itself.
func (Operators) AfterAdoption(context.Context, app.Asker, *object.Object, []*app.Snapshot) string {
	return ""
}
