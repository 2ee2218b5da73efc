package audit

import (
	"maps"
	"slices"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// These are about what a tool would take.
const (
	claimWouldGo        Code = "ClaimWouldGo"
	volumeWouldGo       Code = "VolumeWouldGo"
	storageWouldDestroy Code = "StorageWouldDestroy"
)

// foretelling has the codes of the other findings that say why their objects would go.
var foretelling = []Code{
	markIgnored, keepNotSealed, ownerDefeatsKeep, hookDefeatsKeep, namespaceDefeatsKeep, crdDefeatsKeep, passwordWouldGo, keptClaimTerminating, diskAboutToGo,
}

// foretold has the objects of those findings.
func (a *auditor) foretold() map[object.Ref]bool {
	told := map[object.Ref]bool{}
	for _, f := range a.findings {
		if !slices.Contains(foretelling, f.Code) {
			continue
		}
		if told[*f.Object] = true; f.Code == namespaceDefeatsKeep || f.Code == crdDefeatsKeep {
			for _, held := range f.Related {
				told[held] = true
			}
		}
	}
	return told
}

// checkLosses gives a finding to each claim, volume and disk that a tool would take, unless it has one that says so.
func (a *auditor) checkLosses(told map[object.Ref]bool) {
	destroyed, destroyers := map[object.Ref][]object.Ref{}, map[object.Ref]Threat{}
	for _, ref := range slices.SortedFunc(maps.Keys(a.chains), object.CompareRefs) {
		inside := a.Namespace == "" || ref.Namespace == a.Namespace || a.storage[ref].Claim.Namespace == a.Namespace
		// The shortest chain is the nearest cause.
		for _, threat := range slices.Backward(a.chains[ref]) {
			if threat.byHand || !inside && !threat.local {
				continue
			}
			last := ref
			if threat.takes != theClaim {
				last = threat.Chain[len(threat.Chain)-1]
			}
			switch {
			case threat.takes == theDisk && !slices.Contains(destroyed[last], ref):
				destroyed[last], destroyers[last] = append(destroyed[last], ref), threat
			case threat.takes == theDisk, told[last], a.seen[last] == nil:
			case threat.takes == theVolume:
				told[last] = true
				a.reportVolume(a.seen[last], threat)
			default:
				told[last] = true
				a.reportClaim(a.seen[last], threat)
			}
		}
	}
	for system, refs := range destroyed {
		a.note(storageWouldDestroy, &system, fix{text: "Neither a claim's keep nor the trash stops that. Copy the data that is wanted elsewhere before that removal."},
			"%s goes %s, and destroys %s: %s.", system, destroyers[system].When, phrase.Count(len(refs), "disk"), phrase.Some(refs, mostNamed))
		a.relate(refs...)
	}
}

func (a *auditor) reportClaim(o *object.Object, threat Threat) {
	cause, found := a.nearestThreat(o.Ref)
	if found {
		threat.When = cause.When()
	} else if !o.IsHook() {
		cause.By.Route = cascade.Collected // the remedy is then to have it retained
	}
	remedy := a.keepFix(cause, o)
	switch {
	case o.Deleting:
		remedy = fix{"It is being deleted already. If its data is wanted, save the disk now:", a.on(o.Ref, "keeper", "keep")}
	case a.Guard.Keeps(o):
		remedy = fix{text: "It is kept, but that removal gets round the guard; keeper preview says how."}
	case isDisposable(o):
		remedy = fix{text: "Nothing, unless its data is wanted: it is temporary, or says " + object.KeepKey + "=false."}
	case o.IsHook() && !a.Guard.Covers(o):
		remedy = hookFix(o)
	}
	var disk string
	if a.prospectOf(o).disk == cascade.DiskTrashed && threat.Disk == cascade.DiskTrashed {
		disk = " Its disk would go to the trash."
		if passwords := a.passwordsGoingWith(o.Ref); len(passwords) > 0 {
			disk = " Its disk would go to the trash, which does not bring back " + phrase.Some(passwords, mostNamed) + "."
		}
	}
	a.report(claimWouldGo, a.appOf(cause), &o.Ref, remedy, "%s would be deleted %s.%s", a.sized(o.Ref), threat.When, disk)
}

func (a *auditor) nearestThreat(ref object.Ref) (cascade.Threat, bool) {
	if threats := a.threats[ref]; len(threats) > 0 {
		return threats[0], true
	}
	return cascade.Threat{}, false
}

// reportVolume finds a problem if someone has asked to keep the volume's claim.
func (a *auditor) reportVolume(o *object.Object, threat Threat) {
	var cause cascade.Threat
	if direct := a.threats.Direct(o.Ref); len(direct) > 0 {
		cause = direct[0]
		threat.When = cause.When()
	}
	remedy, claim := a.keepFix(cause, o), a.claimOn(o.Ref)
	if claim == nil {
		a.note(volumeWouldGo, &o.Ref, remedy, "%s would be deleted %s.", a.sized(o.Ref), threat.When)
		return
	}
	const then = "It stays Terminating until the claim goes, and no new claim can bind it."
	if a.isKept[claim.Ref] {
		a.report(volumeWouldGo, a.appOf(cause), &o.Ref, remedy, "%s would be deleted %s, although its claim, %s/%s, is to be kept. %s",
			a.sized(o.Ref), threat.When, claim.Ref.Namespace, claim.Ref.Name, then)
	} else {
		a.note(volumeWouldGo, &o.Ref, remedy, "%s would be deleted %s, from under its claim, %s/%s. %s", a.sized(o.Ref), threat.When, claim.Ref.Namespace, claim.Ref.Name, then)
	}
	a.relate(claim.Ref)
}
