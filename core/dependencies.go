package core

import "slices"

// Dependency is a kind of object that a kept object brings along, or an option about that.
type Dependency string

// The dependencies. The first four are on by default.
const (
	// DependNamespace is the Namespace of a kept object.
	DependNamespace Dependency = "namespace"
	// DependCRD is the CRD of a kept custom resource.
	DependCRD Dependency = "crd"
	// DependVolume is the volume of a kept claim, and the claim of a kept volume that would go with it.
	DependVolume Dependency = "volume"
	// DependSecrets is the Secrets of a release that has or mounts a kept claim.
	DependSecrets Dependency = "secrets"
	// dependChartKeeps makes a keep that a chart renders bring its dependencies on any kind, and not only on claims and volumes.
	dependChartKeeps Dependency = "chart-keeps"
)

// Dependencies lists them all.
func Dependencies() []Dependency {
	return []Dependency{DependNamespace, DependCRD, DependVolume, DependSecrets, dependChartKeeps}
}

// UnmarshalText reads stored settings, in which "all-secrets" stands for what DependSecrets does.
func (d *Dependency) UnmarshalText(text []byte) error {
	if *d = Dependency(text); *d == "all-secrets" {
		*d = DependSecrets
	}
	return nil
}

// Need says that one object is lost without another. It counts while the holder is kept.
type Need struct{ Holder, Needed Ref }

// Holds reports whether an object brings its dependencies along, going by the object alone.
func (s Settings) Holds(o *Object) bool {
	return s.Guards(o) && (o.keptFor() != keptForChart || len(s.Marks(o)) > 0) || s.Covers(o) && s.chartHolds(o)
}

// chartHolds reports whether the object brings its dependencies along for a keep that its chart renders.
func (s Settings) chartHolds(o *Object) bool {
	// After a restore, the Helm keep of Keeper's own tag looks like anybody's.
	if !s.Spares(o) || o.Tagged() && (o.restored(policyField) || o.unowned(policyField)) {
		return false
	}
	return o.holdsData() || s.Depends(dependChartKeeps) && o.has(field{key: ReleaseNameKey})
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
