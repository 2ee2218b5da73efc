package audit

import (
	"context"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/inventory"
)

// checkKeeps looks for what would take a kept object by another road than its own deletion.
func (a *auditor) checkKeeps(ctx context.Context) {
	contents := map[object.Ref][]object.Ref{}
	for _, k := range a.kept {
		ref := k.ObjectReference
		if a.Namespace != "" && ref.Namespace != "" && ref.Namespace != a.Namespace {
			continue
		}
		a.checkSeal(k)
		if k.Reason == app.ReasonDependency && !k.Object.Tagged() {
			continue // nobody has asked for it yet
		}
		a.checkOwners(k)
		a.checkPasswords(k)
		for _, container := range cascade.Containers(ref, a.View.Kinds().Served) {
			contents[container] = append(contents[container], ref)
		}
	}
	for ref, held := range contents {
		if container := cluster.LookAt(ctx, a.View, ref).Object; container != nil {
			a.checkContainer(container, held)
		}
	}
}

// checkSeal finds what the controller should have done by now.
func (a *auditor) checkSeal(k inventory.Kept) {
	if !a.Guard.Covers(k.Object) || k.Of == nil || k.Of.Busy() || k.Of.Entry(k.ObjectReference) == nil {
		return
	}
	remedy := fix{"See that Keeper's controller runs, or do its work once:", a.on(k.ObjectReference, "keeper", "keep")}
	switch r := k.Of; {
	case r.Entry(k.ObjectReference).Skipped(), r.Removing():
	case !a.Guard.Keeps(k.Object):
		a.report(keepNotSealed, r, &k.ObjectReference, remedy, "%s is to be kept (%s), but is not guarded yet, so the removal of %s deletes it.", k.ObjectReference, app.DescribeSource(k.Source), r.Key.Title())
	case r.Report.Sealing == v1alpha1.SealEarly && !r.Entry(k.ObjectReference).SealedLate:
		a.report(keepNotSealed, r, &k.ObjectReference, remedy, "%s is guarded but not sealed, so an uninstall of release %s will be refused.", k.ObjectReference, r.Key)
	}
}

func (a *auditor) checkOwners(k inventory.Kept) {
	o := k.Object
	if len(o.Owners) == 0 || a.Guard.Keeps(o) {
		return
	}
	remedy := fix{text: "Have its owner stop owning it, as with a StatefulSet's persistentVolumeClaimRetentionPolicy, or delete the owner with --cascade=orphan. Or enforce keeps with keeper install."}
	if a.Guard.Covers(o) {
		remedy = fix{"Keep it:", a.on(o.Ref, "keeper", "keep")}
	}
	a.report(ownerDefeatsKeep, k.Of, &o.Ref, remedy, "%s is to be kept, but the garbage collector deletes it with its owner, %s/%s.",
		a.sized(o.Ref), phrase.OneLine(o.Owners[0].Kind), phrase.OneLine(o.Owners[0].Name))
}

func (a *auditor) checkPasswords(k inventory.Kept) {
	if k.GroupKind() != object.ClaimKind || k.Of == nil {
		return
	}
	for _, pods := range slices.Concat(k.Of.Content().Pods(), k.Of.Pods) {
		if !pods.Mounts(k.ObjectReference) {
			continue
		}
		for _, name := range pods.Secrets {
			ref := object.NewRef(object.SecretKind, pods.Namespace, name)
			secret := k.Of.Objects[ref].Object
			if secret == nil || len(a.Guard.Settings.Asked(secret)) > 0 {
				continue // a mark that fails has its own finding
			}
			if threat, removed := a.removalOf(ref); removed {
				a.report(passwordWouldGo, a.appOf(threat), &ref, a.keepFix(threat, secret),
					"%s goes %s, but the pods that use it mount the kept %s. The data may be useless without it.", ref, threat.When(), k.ObjectReference)
				a.relate(k.ObjectReference)
			}
		}
	}
}

func (a *auditor) checkContainer(container *object.Object, held []object.Ref) {
	ref, code := container.Ref, crdDefeatsKeep
	if ref.GroupKind() == object.NamespaceKind {
		code = namespaceDefeatsKeep
	}
	// One that goes only along with something else gets a single finding.
	threats := a.threats.Direct(ref)
	if len(threats) == 0 {
		threats = a.threats[ref][:min(1, len(a.threats[ref]))]
	}
	for _, threat := range threats {
		a.report(code, a.appOf(threat), &ref, a.keepFix(threat, container),
			"%s is deleted %s, and takes along what is to be kept: %s.", ref, threat.When(), phrase.Some(held, mostNamed))
		a.relate(held...)
	}
}
