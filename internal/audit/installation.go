package audit

import (
	"context"
	"maps"
	"slices"
	"strings"

	"keeper.dev/keeper/adapters/argocd"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/install"
)

const keeperWouldGo Code = "KeeperWouldGo"

// checkInstallation looks for a tool that would delete a part of Keeper. That concerns every namespace.
func (a *auditor) checkInstallation(ctx context.Context) {
	if !a.Installed {
		return
	}
	doomed := map[string][]object.Ref{}
	for _, o := range a.keepersObjects(ctx) {
		for _, remover := range a.removersOf(o) {
			doomed[remover] = append(doomed[remover], o.Ref)
		}
	}
	remedy := fix{text: "Install Keeper's current chart with keepOnUninstall: true, or its current manifests with their annotations. " +
		"A Namespace " + object.Namespace + " of your own needs the same annotations."}
	for remover, refs := range doomed {
		slices.SortFunc(refs, guardFirst)
		a.report(keeperWouldGo, nil, &refs[0], remedy, "%s would delete Keeper's %s. The same accident could then take what is kept.",
			remover, phrase.Some(refs, mostNamed))
	}
}

// keepersObjects finds the installation. The audit of one namespace does without what its user may not read:
// a tenant could not mend that, and the audit of the cluster tells of it.
func (a *auditor) keepersObjects(ctx context.Context) (objects []*object.Object) {
	parts, err := install.Refs()
	if err != nil {
		a.Unread = append(a.Unread, "Keeper's installation: "+err.Error())
	}
	refs := slices.Concat(slices.Collect(maps.Values(parts))...)
	slices.SortFunc(refs, object.CompareRefs)
	seen := a.View.Live().Look(ctx, refs)
	for _, ref := range refs {
		if why := seen[ref].Unreadable; why != "" && a.Namespace == "" {
			a.Unread = append(a.Unread, ref.String()+": "+why)
		}
		if o := seen[ref].Object; o != nil && !install.Foreign(ref, o.Labels) {
			objects = append(objects, o)
		}
	}
	return objects
}

// removersOf names what would delete one of Keeper's objects, as the subject of a sentence.
func (a *auditor) removersOf(o *object.Object) (removers []string) {
	// Helm's uninstall goes by the record. The audit of another namespace has not read that, and goes by the object.
	if release, named := o.App(); named && (a.deleter(o) != nil || !object.SaysKeep(o.Annotations[object.PolicyKey])) {
		removers = append(removers, "An uninstall of release "+phrase.OneLine(release.String()))
	}
	for _, p := range o.Pruners() {
		// Argo CD takes Helm's keep for Delete=false, which does not stop a prune.
		unprotected := p.Dialect == argocd.Dialect && !strings.Contains(o.Annotations[p.Marker.Key], "Prune=false")
		if unprotected || slices.Contains(a.pruners(o), p) {
			removers = append(removers, "A prune by "+p.Name)
		}
	}
	return removers
}

func guardFirst(x, y object.Ref) int {
	switch {
	case x == guard.PolicyRef:
		return -1
	case y == guard.PolicyRef:
		return 1
	}
	return object.CompareRefs(x, y)
}
