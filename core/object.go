package core

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/api/v1alpha1"
)

// Ref names an object.
type Ref = v1alpha1.ObjectReference

// NewRef names an object of the given kind.
func NewRef(kind schema.GroupKind, namespace, name string) Ref {
	return Ref{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}

// CompareRefs orders objects by kind, namespace and name.
func CompareRefs(a, b Ref) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group),
		cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// Kinds with rules of their own.
var (
	ClaimKind     = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	VolumeKind    = schema.GroupKind{Kind: "PersistentVolume"}
	SecretKind    = schema.GroupKind{Kind: "Secret"}
	NamespaceKind = schema.GroupKind{Kind: "Namespace"}
	EndpointsKind = schema.GroupKind{Kind: "Endpoints"}
	CRDKind       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// Object is as much of a live object's metadata as a verdict needs. It is never changed once made.
type Object struct {
	Ref             Ref
	UID             types.UID
	ResourceVersion string
	Created         metav1.Time
	// Deleting is true once a deletion has been accepted. Nothing can keep the object then.
	Deleting bool
	Labels   map[string]string
	// Annotations holds only those that say something about keeping or about releases.
	Annotations map[string]string
	Owners      []metav1.OwnerReference
	Finalizers  []string

	writers []writer
	// appliedBy is the field manager of a tool among appliers, if one has written the object.
	appliedBy string
}

// NewObject digests an object's metadata. It drops other annotations, which can
// be large and, as with kubectl's last applied configuration, hold Secret data.
func NewObject(kind schema.GroupKind, meta metav1.Object) *Object {
	o := &Object{
		Ref: NewRef(kind, meta.GetNamespace(), meta.GetName()),
		UID: meta.GetUID(), ResourceVersion: meta.GetResourceVersion(), Created: meta.GetCreationTimestamp(),
		Deleting: meta.GetDeletionTimestamp() != nil,
		Labels:   meta.GetLabels(), Owners: meta.GetOwnerReferences(), Finalizers: meta.GetFinalizers(),
	}
	for key, value := range meta.GetAnnotations() {
		if relevant(key) {
			if o.Annotations == nil {
				o.Annotations = map[string]string{}
			}
			o.Annotations[key] = value
		}
	}
	if o.Tagged() || slices.ContainsFunc(wishFields, o.has) {
		o.writers = readWriters(meta.GetManagedFields())
	}
	for _, entry := range meta.GetManagedFields() {
		if entry.Manager != "" && slices.ContainsFunc(appliers, func(a applier) bool { return a.manager == entry.Manager }) {
			o.appliedBy = entry.Manager
		}
	}
	return o
}

// Noteworthy reports whether the object has a tag, or a marker's key with any value.
func (o *Object) Noteworthy() bool {
	return o.Tagged() || slices.ContainsFunc(markers, func(m Marker) bool {
		return o.has(m.field()) && (m.Dialect == DialectKeeper || !o.PartOfKeeper())
	})
}

// Same reports whether two versions of an object differ in nothing that a verdict depends on.
func (o *Object) Same(other *Object) bool {
	a, b := *o, *other
	a.ResourceVersion, b.ResourceVersion = "", ""
	return reflect.DeepEqual(a, b)
}

func relevant(annotation string) bool {
	prefix, _, _ := strings.Cut(annotation, "/")
	return prefix == "keeper.dev" || prefix == "helm.sh" || prefix == "meta.helm.sh" || prefix == "kustomize.toolkit.fluxcd.io" ||
		annotation == serviceAccountKey || slices.ContainsFunc(markers, func(m Marker) bool { return m.Key == annotation }) ||
		slices.ContainsFunc(appliers, func(a applier) bool { return a.sign.key == annotation })
}

// field is a label or an annotation.
type field struct {
	key   string
	label bool
}

func (o *Object) lookup(f field) (string, bool) {
	from := o.Annotations
	if f.label {
		from = o.Labels
	}
	value, ok := from[f.key]
	return value, ok
}

func (o *Object) get(f field) string {
	value, _ := o.lookup(f)
	return value
}

func (o *Object) has(f field) bool {
	_, ok := o.lookup(f)
	return ok
}

func (o *Object) isClaim() bool { return o.Ref.GroupKind() == ClaimKind }

// holdsData is true for a claim or a volume.
func (o *Object) holdsData() bool { return o.isClaim() || o.Ref.GroupKind() == VolumeKind }

func (o *Object) isHook() bool { return o.has(field{key: HookKey}) }

func (o *Object) controlled() bool {
	return slices.ContainsFunc(o.Owners, func(owner metav1.OwnerReference) bool { return owner.Controller != nil && *owner.Controller })
}

// Release returns the release that Helm's annotations name. Its Namespace is
// the one that the release installs into, which need not hold its records.
func (o *Object) Release() (ReleaseKey, bool) {
	key := ReleaseKey{Namespace: o.Annotations[ReleaseNamespaceKey], Name: o.Annotations[ReleaseNameKey]}
	return key, key.Namespace != "" && key.Name != ""
}

func (o *Object) names(key ReleaseKey) bool {
	named, ok := o.Release()
	return ok && named == key
}

// Wish gives what the annotation and the label of that key say, as one list.
func (o *Object) Wish(key string) string {
	return strings.Trim(o.Annotations[key]+","+o.Labels[key], ",")
}

// Traceable reports whether the object is a claim that a StatefulSet or an operator may have made, and for a release
// of which name; any, if that is empty. Operators such as RabbitMQ's copy Helm's annotations from their resource.
func (o *Object) Traceable() (release string, ok bool) {
	return o.Annotations[ReleaseNameKey], o.isClaim() && !o.isHook()
}

// TraceableTo reports whether the object is a claim that may have been made for a release of that name.
func (o *Object) TraceableTo(release string) bool {
	named, ok := o.Traceable()
	return ok && (named == "" || named == release)
}

// Loose reports whether the object is a claim that names no release, as those of StatefulSets.
func (o *Object) Loose() bool { return o.TraceableTo("") }

// Tagged reports whether the object carries a tag that was written for it.
func (o *Object) Tagged() bool { return o.Annotations[TagAnnotation] == tagValue(o.Ref) }

func tagValue(ref Ref) string { return ref.Kind + "/" + ref.Name }

// keptFor reads a part of the tag, which means nothing on a copy.
func (o *Object) keptFor() string {
	if !o.Tagged() {
		return ""
	}
	return o.Annotations[KeptForKey]
}

// KeptIn returns the release that the tag names, if it names one.
func (o *Object) KeptIn() (ReleaseKey, bool) {
	namespace, name, _ := strings.Cut(o.Annotations[KeptInKey], "/")
	return ReleaseKey{Namespace: namespace, Name: name}, o.Tagged() && namespace != "" && name != ""
}

func (o *Object) isTaggedForRelease() bool {
	_, ok := o.KeptIn()
	return ok
}

// Dependent reports whether the object's tag says that it is kept for others' sake.
func (o *Object) Dependent() bool { return o.keptFor() == KeptForDependents }
