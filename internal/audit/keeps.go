package audit

import (
	"context"
	"slices"
	"strings"

	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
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
		if ref.Namespace != "" {
			namespace := object.NewRef(object.NamespaceKind, "", ref.Namespace)
			contents[namespace] = append(contents[namespace], ref)
		}
		// A group without a dot cannot be a CRD's.
		if kind, _ := a.View.Kinds().Lookup(ref.GroupKind()); kind != nil && strings.Contains(ref.Group, ".") && ref.GroupKind() != object.CRDKind {
			crd := object.NewRef(object.CRDKind, "", kind.CRDName())
			contents[crd] = append(contents[crd], ref)
		}
	}
	for ref, held := range contents {
		if container := cluster.LookAt(ctx, a.View, ref).Object; container != nil && !a.Guards(container) {
			a.checkContainer(container, held)
		}
	}
}

// checkSeal finds what the controller should have done by now.
func (a *auditor) checkSeal(k inventory.Kept) {
	if !a.Covers(k.Object) || k.Of == nil || k.Of.Busy() || k.Of.Entry(k.ObjectReference) == nil {
		return
	}
	remedy := fix{"See that Keeper's controller runs, or do its work once:", a.on(k.ObjectReference, "keeper", "keep")}
	switch r := k.Of; {
	case r.Entry(k.ObjectReference).Skipped(), r.Head().Status == record.StatusUninstalling:
	case !a.Guards(k.Object):
		a.report(keepNotSealed, r, &k.ObjectReference, remedy, "%s is to be kept (%s), but is not guarded yet, so an uninstall of release %s deletes it.", k.ObjectReference, k.Source, r.Key)
	case r.Report.Sealing == v1alpha1.SealEarly:
		a.report(keepNotSealed, r, &k.ObjectReference, remedy, "%s is guarded but not sealed, so an uninstall of release %s will be refused.", k.ObjectReference, r.Key)
	}
}

func (a *auditor) checkOwners(k inventory.Kept) {
	o := k.Object
	if len(o.Owners) == 0 || a.Guards(o) {
		return
	}
	remedy := fix{text: "Have its owner stop owning it, as with a StatefulSet's persistentVolumeClaimRetentionPolicy, or delete the owner with --cascade=orphan. Or enforce keeps with keeper install."}
	if a.Covers(o) {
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
			if secret == nil || len(a.Settings.Asked(secret)) > 0 {
				continue // a mark that fails has its own finding
			}
			if r := a.deleter(secret); r != nil {
				a.report(passwordWouldGo, r, &ref, a.keepFix(r, secret),
					"%s goes with release %s, but the pods that use it mount the kept %s. The data may be useless without it.", ref, r.Key, k.ObjectReference)
			}
		}
	}
}

func (a *auditor) checkContainer(container *object.Object, held []object.Ref) {
	ref, code := container.Ref, crdDefeatsKeep
	if ref.GroupKind() == object.NamespaceKind {
		code = namespaceDefeatsKeep
	}
	const takes = "%s is deleted %s, and takes along what is to be kept: %s."
	if r := a.deleter(container); r != nil {
		a.report(code, r, &ref, a.keepFix(r, container), takes, ref, "with release "+r.Key.String(), phrase.Some(held, mostNamed))
	}
	for _, p := range a.pruners(container) {
		a.report(code, nil, &ref, fix{text: "In its source, add the annotation " + p.Marker.Key + ": " + p.Marker.Value},
			takes, ref, "when "+p.Name+" prunes it", phrase.Some(held, mostNamed))
	}
	for _, r := range a.Apps {
		if r.Parent.DeleteNamespace && r.NamespaceOf(object.Ref{}) == ref {
			a.report(code, r, &ref, fix{text: "In Git, turn deleteNamespace off."}, takes, ref, "with the source of "+r.Parent.Name+", by deleteNamespace", phrase.Some(held, mostNamed))
		}
	}
}
