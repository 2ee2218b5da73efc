package preview

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"keeper.dev/keeper/adapters/fleet"
	"keeper.dev/keeper/adapters/flux"
	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/plan"
	"keeper.dev/keeper/internal/kinds"
)

// facts is what has been read of the cluster.
type facts struct {
	kinds    *kinds.Table
	keeper   installation
	listings map[place]*listing
	bodies   map[place]*bodies
	releases map[object.AppKey]*release
}

// wants are the reads that a walk lacked.
type wants struct {
	listings, bodies sets.Set[place]
	releases         sets.Set[object.AppKey]
}

// place is a kind in one namespace or, if that is empty, in the whole cluster.
type place struct {
	kind      schema.GroupKind
	namespace string
}

func placeOf(ref object.Ref) place { return place{ref.GroupKind(), ref.Namespace} }

// listing is the metadata of the objects in a place.
type listing struct {
	objects     []*object.Object
	byRef       map[object.Ref]*object.Object
	byNamespace map[string][]*object.Object
	// unread says why they are unknown.
	unread string
}

func newListing(objects []*object.Object, err error) *listing {
	l := &listing{objects: objects, byRef: map[object.Ref]*object.Object{}, byNamespace: map[string][]*object.Object{}, unread: phrase.Cause(err)}
	for _, o := range objects {
		l.byRef[o.Ref], l.byNamespace[o.Ref.Namespace] = o, append(l.byNamespace[o.Ref.Namespace], o)
	}
	return l
}

// listing returns nil for a place that has not been read, by itself or with the whole cluster.
func (f *facts) listing(p place) *listing {
	if own := f.listings[p]; own != nil {
		return own
	}
	if all := f.listings[place{kind: p.kind}]; all != nil && all.unread == "" {
		return &listing{objects: all.byNamespace[p.namespace], byRef: all.byRef}
	}
	return nil
}

// bodies are the whole objects in a place, of the type that decoders gives for their kind.
type bodies struct {
	byRef  map[object.Ref]any
	unread string
}

// decoders has the kinds of which metadata is not enough.
var decoders = map[schema.GroupKind]func(*unstructured.Unstructured) (app.Digest, error){
	object.ClaimKind:     decode[corev1.PersistentVolumeClaim],
	object.VolumeKind:    decode[corev1.PersistentVolume],
	statefulSetKind:      decode[appsv1.StatefulSet],
	flux.Kind:            decode[helmv2.HelmRelease],
	kustomizationKind:    decode[kustomizev1.Kustomization],
	fleet.RepoKind:       decodeSource,
	fleet.BundleKind:     decodeSource,
	fleet.DeploymentKind: decode[fleet.Deployment],
}

func decode[T any](u *unstructured.Unstructured) (app.Digest, error) {
	value := new(T)
	return app.Digest{Value: value}, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, value)
}

// fleetSource is a GitRepo or a Bundle.
type fleetSource struct {
	// purges names the namespace that goes with it, if any.
	purges string
}

func decodeSource(u *unstructured.Unstructured) (app.Digest, error) {
	namespace, err := fleet.Purges(u)
	return app.Digest{Value: &fleetSource{purges: namespace}}, err
}

// release is a release as the controller sees it.
type release struct {
	// Release is nil if the release could not be read, and unread says why.
	*helm.Release
	unread string
	// report is nil unless Keeper is installed and something is kept.
	report *plan.Report
	// wishesUnread says why its Retention could not be read.
	wishesUnread string
}

// installation is Keeper in the cluster.
type installation struct {
	installed bool
	// bound is true if the guard has its binding. leaving is true if it does not count, because the deletion takes it.
	bound, leaving bool
	settings       object.Settings
	// unread says why the above are assumed to be as after a plain `keeper install`.
	unread string
}

func (i installation) enforces() bool { return i.bound && !i.settings.Audit }
