package flux

import "keeper.dev/keeper/core/object"

// Dialect is Flux's.
const Dialect object.Dialect = "flux"

// The labels that Flux puts on each object of a release.
const (
	NameLabel      = "helm.toolkit.fluxcd.io/name"
	NamespaceLabel = "helm.toolkit.fluxcd.io/namespace"
)

// Names implements app.Adapter. A HelmRelease can store its release in its own namespace, away from the objects.
func (HelmReleases) Names() object.Names {
	return object.Names{
		ChartManager: "helm-controller", AppLabels: []string{NameLabel, NamespaceLabel}, RecordsLabel: NamespaceLabel,
		AlertedAs: func(o *object.Object) (object.Ref, bool) { return helmReleaseOf(o.Labels) },
	}
}

// helmReleaseOf reads those labels.
func helmReleaseOf(labels map[string]string) (object.Ref, bool) {
	ref := object.NewRef(Kind, labels[NamespaceLabel], labels[NameLabel])
	return ref, ref.Namespace != "" && ref.Name != ""
}

// Kustomizations is the adapter for kustomize-controller.
type Kustomizations struct{}

// Names implements app.Adapter.
func (Kustomizations) Names() object.Names {
	group := kustomizationKind.Group
	disabled := object.Mark{Key: group + "/prune", Value: "disabled"}
	return object.Names{
		Markers: []object.Marker{
			{Dialect: Dialect, Key: disabled.Key, Values: []string{disabled.Value}, AnyCase: true},
			{Dialect: Dialect, Key: disabled.Key, Values: []string{disabled.Value}, AnyCase: true, Label: true},
		},
		Pruner: &object.Pruner{Dialect: Dialect, Name: "its Kustomization", Sign: object.Label(group + "/name"), Marker: disabled, UndoesKubectl: true},
		AppliedBy: func(o *object.Object) (object.AppKey, bool) {
			ref := kustomizationOf(o)
			return kustomizationKey(ref), ref.Namespace != "" && ref.Name != ""
		},
		AlertedAs: func(o *object.Object) (object.Ref, bool) {
			ref := kustomizationOf(o)
			return ref, ref.Namespace != "" && ref.Name != ""
		},
		Outlast:          map[string]string{disabled.Key: disabled.Value},
		AnnotationPrefix: group,
	}
}
