package core

import (
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
)

// Dependency is a kind of object that a kept object brings along, or an option about that.
type Dependency string

// The dependencies. The first four are on by default.
const (
	// DependNamespace is the Namespace of a kept object.
	DependNamespace Dependency = "namespace"
	// DependCRD is the CRD of a kept custom resource.
	DependCRD Dependency = "crd"
	// DependVolume is a release's volume of a kept claim, and the claim of a kept volume that would go with it.
	DependVolume Dependency = "volume"
	// DependSecrets is the release's Secrets that the pods of a kept claim refer to.
	DependSecrets Dependency = "secrets"
	// DependAllSecrets is all the Secrets of a release with a kept claim.
	DependAllSecrets Dependency = "all-secrets"
	// dependChartKeeps makes the keeps that a chart renders bring their dependencies too.
	dependChartKeeps Dependency = "chart-keeps"
)

// Dependencies lists them all.
func Dependencies() []Dependency {
	return []Dependency{DependNamespace, DependCRD, DependVolume, DependSecrets, DependAllSecrets, dependChartKeeps}
}

// Need says that one object is lost without another. It counts while the holder is kept.
type Need struct{ Holder, Needed Ref }

// Holds reports whether an object brings its dependencies along, going by the object alone.
func (s Settings) Holds(o *Object) bool {
	if s.Guards(o) && (o.keptFor() != keptForChart || len(s.Marks(o)) > 0) {
		return true
	}
	return s.Depends(dependChartKeeps) && s.Covers(o) && s.Spares(o) && (o.has(field{key: ReleaseNameKey}) || o.isClaim())
}

// Spares reports whether the object counts on Helm's keep, whether or not Keeper keeps it.
func (s Settings) Spares(o *Object) bool { return !o.Deleting && !o.Released() && s.chartKeeps(o) }

// Holders lists the objects of the release that bring their dependencies along, as far as
// the snapshot goes, and those that the release keeps.
func (s *Snapshot) Holders() (holders, kept []*Object) {
	for _, v := range decide(s).verdicts {
		if v.member && v.holds() || v.needed() {
			holders = append(holders, v.object)
		}
		if v.kept() {
			kept = append(kept, v.object)
		}
	}
	return holders, kept
}

// depend keeps what kept objects depend on. Each stage can add holders for the next.
func (j *judge) depend() {
	isVolumes := func(n Need) bool { return n.Needed.GroupKind() == ClaimKind || n.Needed.GroupKind() == VolumeKind }
	for _, need := range j.Needs {
		// A claim and its volume must not keep each other for ever.
		if isVolumes(need) {
			j.hold(need, func(holder *verdict) bool { return holder.root })
		}
	}
	for _, need := range slices.Concat(j.credentials(), slices.DeleteFunc(slices.Clone(j.Needs), isVolumes)) {
		j.hold(need, (*verdict).holds)
	}
	for _, v := range j.verdicts {
		if v.member && v.outcome == leave && (v.doubted || j.Sightings[v.ref].HoldersUnknown) &&
			(v.object.Dependent() || v.wish != nil && len(v.wish.Marks) == 0) {
			v.outcome = unknown
		}
	}
}

func (j *judge) hold(need Need, holds func(*verdict) bool) {
	holder, v := j.byRef[need.Holder], j.byRef[need.Needed]
	switch {
	case holder == nil || v == nil:
	case holder.outcome == unknown:
		v.doubted = true
	case holds(holder) && (v.member || holder.member || holder.needed()) && !slices.Contains(v.holders, need.Holder):
		v.holders = append(v.holders, need.Holder)
		if (v.outcome == leave || v.outcome == keep) && !v.object.Released() {
			if v.outcome = keep; v.reason != ReasonMarked {
				v.reason, v.source = ReasonDependency, "holds "+v.holders[0].String()
			}
		}
	}
}

// needed is true for another's object that this release keeps as a dependency.
func (v *verdict) needed() bool { return !v.member && v.outcome == keep && len(v.holders) > 0 }

// credentials ties the release's Secrets to claims.
func (j *judge) credentials() []Need {
	all := j.Settings.Depends(DependAllSecrets)
	if !all && !j.Settings.Depends(DependSecrets) {
		return nil
	}
	pods := slices.Concat(j.Content().Pods(), j.Pods)
	var claims []*verdict
	for _, v := range j.verdicts {
		if v.ref.GroupKind() == ClaimKind && (v.holds() || v.outcome == unknown) {
			claims = append(claims, v)
		}
	}
	var needs []Need
	for _, secret := range j.verdicts {
		if !secret.member || secret.ref.GroupKind() != SecretKind {
			continue
		}
		for _, claim := range claims {
			mounting := slices.DeleteFunc(slices.Clone(pods), func(p Pods) bool { return !p.Mounts(claim.ref) })
			refers := slices.ContainsFunc(mounting, func(p Pods) bool {
				return p.Namespace == secret.ref.Namespace && slices.Contains(p.Secrets, secret.ref.Name)
			})
			// Once the pods or the Secret have left the release, only memory ties the two.
			left := len(mounting) == 0 || !secret.listed
			if secret.listed && (refers || all && (claim.member || len(mounting) > 0)) ||
				left && (claim.member || claim.ref.Namespace == secret.ref.Namespace) && secret.wasHeldBy(claim.ref) {
				needs = append(needs, Need{Holder: claim.ref, Needed: secret.ref})
			}
		}
	}
	return needs
}

func (v *verdict) wasHeldBy(claim Ref) bool {
	if v.wish == nil {
		return v.object.Dependent() && claim.Namespace == v.ref.Namespace
	}
	return slices.ContainsFunc(v.wish.Causes, func(c v1alpha1.Cause) bool { return c.Holder != nil && *c.Holder == claim })
}
