package audit

import (
	"context"
	"maps"
	"slices"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/install"
)

const keeperWouldGo Code = "KeeperWouldGo"

// checkInstallation looks for a tool that would delete a part of Keeper. That concerns every namespace.
func (a *auditor) checkInstallation() {
	doomed := map[string][]object.Ref{}
	for _, o := range a.installation {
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

// readInstallation finds the installation. The audit of one namespace does without what its user may not read:
// a tenant could not mend that, and the audit of the cluster tells of it.
func (a *auditor) readInstallation(ctx context.Context) {
	if !a.Guard.Bound {
		return
	}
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
			a.installation = append(a.installation, o)
		}
	}
}

// removersOf names what would delete one of Keeper's objects, as the subject of a sentence.
func (a *auditor) removersOf(o *object.Object) (removers []string) {
	// An uninstall goes by the record. The audit of another namespace has not read that, and goes by the object.
	threat, removed := a.removalOf(o.Ref)
	if key, named := o.App(); named && (removed && threat.App.IsRelease() || !object.SaysKeep(o.Annotations[object.PolicyKey])) {
		removers = append(removers, "An uninstall of "+phrase.OneLine(key.Title()))
	}
	for _, threat := range a.threats.Direct(o.Ref) {
		if threat.Pruner.Name != "" {
			removers = append(removers, "A prune by "+threat.Pruner.Name)
		}
	}
	return removers
}

func guardFirst(x, y object.Ref) int {
	switch {
	case x == object.GuardPolicy:
		return -1
	case y == object.GuardPolicy:
		return 1
	}
	return object.CompareRefs(x, y)
}
