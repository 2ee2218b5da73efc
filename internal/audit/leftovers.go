package audit

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/manifest"
)

func (a *auditor) checkLeftovers(ctx context.Context) {
	var suspects []*core.Object
	for _, o := range a.Objects {
		// What has an owner, or another tool that applies it, is looked after.
		if o.Deleting || len(o.Owners)+len(o.Pruners()) > 0 || len(a.Listers(o.Ref)) > 0 {
			continue
		}
		owner := a.Owner(o.Ref)
		if _, named := o.Release(); named && !a.MayExist(o) || o.Templated() && !a.storage[o.Ref].Pulumi && (owner == nil || !owner.Exists()) {
			suspects = append(suspects, o)
		}
	}
	if len(suspects) == 0 {
		return
	}
	users, known := a.readUsers(ctx)
	for _, o := range suspects {
		kind := o.Ref.GroupKind()
		inUse := slices.ContainsFunc(users[o.Ref.Namespace], func(pods core.Pods) bool {
			return kind == core.ClaimKind && pods.Mounts(o.Ref) || kind == core.SecretKind && slices.Contains(pods.Secrets, o.Ref.Name)
		})
		if !inUse && (known || kind != core.ClaimKind && kind != core.SecretKind) {
			a.reportLeftover(o)
		}
	}
}

// readUsers finds, by namespace, the pods and pod templates that mount claims.
func (a *auditor) readUsers(ctx context.Context) (users map[string][]core.Pods, complete bool) {
	users, complete = map[string][]core.Pods{}, true
	for _, kind := range []schema.GroupKind{
		{Kind: "Pod"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "DaemonSet"},
		{Group: "batch", Kind: "CronJob"}, {Group: "batch", Kind: "Job"},
	} {
		complete = inventory.Each(ctx, a.Inventory, kind, a.Namespace, func(workload *map[string]any) {
			if pods := manifest.Pods(*workload); pods != nil {
				users[pods.Namespace] = append(users[pods.Namespace], *pods)
			}
		}) && complete
	}
	for _, r := range a.Releases {
		for _, pods := range r.Content().Pods() {
			users[pods.Namespace] = append(users[pods.Namespace], pods)
		}
	}
	return users, complete
}

func (a *auditor) reportLeftover(o *core.Object) {
	ref := o.Ref
	key, named := o.Release()
	origin, code := "is from a StatefulSet that no longer exists", leftoverClaim
	reuse := "A StatefulSet of the same name would mount it again."
	if named {
		origin, code = "names release "+core.OneLine(key.String())+", which does not exist", leftover
		reuse = "An install under that name takes it over, and keeper adopt hands it to another."
	}
	remedy := fix{reuse + " If it is not wanted:", a.on(ref, "kubectl", "delete")}
	if kind := ref.GroupKind(); kind == core.NamespaceKind || kind == core.CRDKind {
		remedy.text = reuse + " To delete it, and with it all that it holds:"
	}
	if a.Guards(o) {
		code, origin = keptLeftover, origin+", and is kept"
		remedy = fix{reuse + " To let it be deleted:", a.on(ref, "keeper", "unkeep")}
	}
	a.report(code, nil, &ref, remedy, "%s %s.", a.sized(ref), origin)
	if named {
		a.findings[len(a.findings)-1].Release = key.String()
	}
}

func (a *auditor) checkVolumes() {
	for ref, store := range a.storage {
		if store.Released && (a.Namespace == "" || store.Claim.Namespace == a.Namespace) {
			a.report(releasedVolume, nil, &ref, fix{"To bind it again, remove its spec.claimRef. To drop it, and then its disk by hand:", a.on(ref, "kubectl", "delete")},
				"%s is Released: %s is gone, and no other claim can bind it.", a.sized(ref), store.Claim)
		}
	}
}
