package object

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
	// DependSecrets is the Secrets of an app that has or mounts a kept claim.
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

// Depends reports whether a kind of dependency is on.
func (s Settings) Depends(d Dependency) bool {
	if len(s.Dependencies) == 0 {
		return d != dependChartKeeps
	}
	return slices.Contains(s.Dependencies, d)
}

// KeepsDependencies reports whether what the object depends on has to be kept too, going by the object alone.
func (s Settings) KeepsDependencies(o *Object) bool {
	onlyForItsChart := o.KeptFor() == KeptForChart && len(s.Marks(o)) == 0
	return s.Guards(o) && !onlyForItsChart || s.Covers(o) && s.ChartKeepsDependencies(o)
}

// ChartKeepsDependencies reports whether that is so because of a keep that the object's chart renders.
func (s Settings) ChartKeepsDependencies(o *Object) bool {
	// After a restore, nothing shows whether the keep is the chart's or part of Keeper's own tag.
	mayBeKeepers := o.Tagged() && (o.Restored(PolicyField) || o.unowned(PolicyField))
	if !s.ReliesOnHelmKeep(o) || mayBeKeepers {
		return false
	}
	return o.HoldsData() || s.Depends(dependChartKeeps) && o.Has(Annotation(ReleaseNameKey))
}
