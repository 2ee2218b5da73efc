package audit

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
)

// These are about the disks that would be wiped with their claims.
const (
	volumeUnprotected    Code = "VolumeUnprotected"
	holdMissing          Code = "HoldMissing"
	keptClaimTerminating Code = "KeptClaimTerminating"
	diskAboutToGo        Code = "DiskAboutToGo"
)

// checkProtection gives one finding for all the volumes that nothing protects for the same reason.
func (a *auditor) checkProtection(picture Picture) {
	exposed := map[trash.Exposure][]*trash.Volume{}
	for _, claim := range picture.Claims {
		if claim.exposure != "" && !a.seen[claim.Ref].Deleting {
			exposed[claim.exposure] = append(exposed[claim.exposure], a.disks.byClaim[claim.Ref])
		}
	}
	if a.Guard.Enforced() && !a.hold.Rules.On && a.installedWithTrash() {
		a.reportHoldMissing(exposed[trash.Off])
		delete(exposed, trash.Off)
	}
	for _, exposure := range slices.Sorted(maps.Keys(exposed)) {
		why, remedy := a.explainExposure(exposure)
		a.note(volumeUnprotected, aboutOne(exposed[exposure]), remedy,
			"Nothing protects %s, because %s. A disk is lost as soon as its claim is deleted: %s.", sum(exposed[exposure]), why, claimsOf(exposed[exposure]))
		a.relateClaims(exposed[exposure])
	}
}

// installedWithTrash is false for the installation of a version that had none.
func (a *auditor) installedWithTrash() bool {
	kind, _ := a.View.Kinds().Served(trash.Policies.Kind)
	return kind != nil
}

func (a *auditor) explainExposure(exposure trash.Exposure) (why string, remedy fix) {
	const keep = "Keep the claims that matter with keeper keep, or "
	switch {
	case exposure == recycled:
		return string(exposure), fix{text: keep + "set the reclaim policy Retain."}
	case exposure == volumeDeleted:
		return string(exposure), fix{text: keep + "note which disk the volume names: it is left with nothing that refers to it."}
	case a.hold.Rules.On:
	case !a.Guard.Bound:
		return "Keeper is not installed", fix{"Set the reclaim policy Retain on those that matter, or install Keeper, whose trash covers them with no set-up:", "keeper install --dry-run"}
	case a.Guard.Settings.Audit:
		return "Keeper is in audit mode", fix{"Take it out of audit mode:", "keeper install --mode enforce"}
	case !a.installedWithTrash():
		return "this version of Keeper has no trash", fix{text: keep + "upgrade Keeper."}
	}
	switch exposure {
	case trash.Off:
		remedy.text = keep + "turn the trash on with the setting trash or a TrashPolicy."
	case trash.OutOfScope:
		remedy.text = "Add the namespace to those that Keeper is installed for, or set the reclaim policy Retain."
	case trash.InApp:
		remedy.text = keep + "give the volume the reclaim policy Retain in the app's source."
	case trash.InPool:
		remedy.text = keep + "name the class in a TrashPolicy, if the pool has disks to spare."
	case trash.ByPolicy:
		remedy = fix{keep + "change that policy. To see the policies:", "kubectl get trashpolicies"}
	default:
		remedy.text = "See that Keeper's controller runs."
	}
	return string(exposure), remedy
}

// reportHoldMissing fails the audit only if a disk is at stake, so that an installation whose controller is still starting passes.
func (a *auditor) reportHoldMissing(exposed []*trash.Volume) {
	missing, remedy := a.hold.Policy, fix{"See that Keeper's controller runs, which writes it, and read its log:", "kubectl logs deployment/keeper -n " + object.Namespace}
	if a.disks.Metadata(a.hold.Binding) == nil {
		missing, remedy = a.hold.Binding, fix{text: "Apply Keeper's current chart or manifests, and not only its image, or run keeper install."}
	}
	state := "is missing"
	if a.hold.Rules.Exists() {
		state = "is still that of audit mode"
	}
	message := fmt.Sprintf("%s %s, so no disk goes to the trash.", missing, state)
	if len(exposed) == 0 {
		a.note(holdMissing, &missing, remedy, "%s", message)
		return
	}
	a.report(holdMissing, nil, &missing, remedy, "%s Nothing protects %s: %s.", message, sum(exposed), claimsOf(exposed))
	a.relateClaims(exposed)
}

func (a *auditor) relateClaims(volumes []*trash.Volume) {
	var claims []object.Ref
	for _, v := range volumes {
		claims = append(claims, v.Claim)
	}
	a.relate(claims...)
}

// checkTerminatingClaims looks at the claims that go with the last pod that uses them. Their disks can still be saved.
func (a *auditor) checkTerminatingClaims() {
	for _, o := range a.Objects {
		if !o.IsClaim() || !o.Deleting || o.IsTemporaryClaim() {
			continue
		}
		var v *trash.Volume
		if a.disks != nil {
			v = a.disks.byClaim[o.Ref]
		}
		save := fix{"If its data is wanted, save the disk now:", a.on(o.Ref, "keeper", "keep")}
		if v != nil && (!a.hold.Rules.On || !a.Guard.Covers(o)) {
			save.command = phrase.Command("kubectl", "patch", "pv", v.Name, "-p", `{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}`)
		}
		outlook, known := a.outlook(o)
		asked := a.Guard.Settings.KeptForItself(o) || len(a.Guard.Settings.Asked(o)) > 0 || o.KeptAsDependency() && !o.SaysNo()
		const lead = "%s is to be kept, but it is being deleted, and goes with the last pod that uses it. "
		switch ref := o.Ref; {
		case !asked && a.prospectOf(o).exposure != "":
			a.report(diskAboutToGo, nil, &ref, save, "%s is being deleted, and goes with the last pod that uses it. Its disk is then lost.", a.sized(ref))
		case !asked, v == nil && a.disks != nil:
		case v != nil && v.Policy == trash.Retain && v.Record == nil, known && outlook == trash.Outlook{}:
			a.note(keptClaimTerminating, &ref, fix{"Once it has gone, make it again:", v.RestoreCommand()}, lead+"Its disk stays.", a.sized(ref))
		case !known:
			a.report(keptClaimTerminating, nil, &ref, save, lead+"Its disk may go with it.", a.sized(ref))
		case outlook.Exposure != "":
			a.report(keptClaimTerminating, nil, &ref, save, lead+"Its disk is then wiped.", a.sized(ref))
		default:
			a.report(keptClaimTerminating, nil, &ref, save, lead+"Its disk then goes to the trash, but only for a time.", a.sized(ref))
		}
	}
}

// sum counts volumes and their storage, as in "2 volumes (3Gi)".
func sum(volumes []*trash.Volume) string {
	var bytes int64
	for _, v := range volumes {
		bytes += v.Bytes
	}
	return fmt.Sprintf("%s (%s)", phrase.Count(len(volumes), "volume"), resource.NewQuantity(bytes, resource.BinarySI))
}

// claimsOf names the claims of the first few volumes.
func claimsOf(volumes []*trash.Volume) string {
	var names []string
	for _, v := range volumes {
		names = append(names, v.Claim.Namespace+"/"+v.Claim.Name)
	}
	slices.Sort(names)
	return phrase.Some(names, mostNamed)
}

// aboutOne is the object of a finding about volumes, which has none if there are several.
func aboutOne(volumes []*trash.Volume) *object.Ref {
	if len(volumes) > 1 {
		return nil
	}
	return new(volumes[0].Ref())
}
