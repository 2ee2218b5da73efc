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
	NamespaceKind = schema.GroupKind{Kind: "Namespace"}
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

	writers []writer
}

// NewObject digests an object's metadata. It drops other annotations, which can
// be large and, as with kubectl's last applied configuration, hold Secret data.
func NewObject(kind schema.GroupKind, meta metav1.Object) *Object {
	o := &Object{
		Ref: NewRef(kind, meta.GetNamespace(), meta.GetName()),
		UID: meta.GetUID(), ResourceVersion: meta.GetResourceVersion(), Created: meta.GetCreationTimestamp(),
		Deleting: meta.GetDeletionTimestamp() != nil,
		Labels:   meta.GetLabels(), Owners: meta.GetOwnerReferences(),
	}
	for key, value := range meta.GetAnnotations() {
		if relevant(key) {
			if o.Annotations == nil {
				o.Annotations = map[string]string{}
			}
			o.Annotations[key] = value
		}
	}
	if o.Noteworthy() {
		o.writers = readWriters(meta.GetManagedFields())
	}
	return o
}

// Noteworthy reports whether the object has a tag, or a marker's key with any value.
func (o *Object) Noteworthy() bool {
	return o.Tagged() || slices.ContainsFunc(markers, func(m Marker) bool { return o.has(m.field()) })
}

// Same reports whether two versions of an object differ in nothing that a verdict depends on.
func (o *Object) Same(other *Object) bool {
	a, b := *o, *other
	a.ResourceVersion, b.ResourceVersion = "", ""
	return reflect.DeepEqual(a, b)
}

func relevant(annotation string) bool {
	prefix, _, _ := strings.Cut(annotation, "/")
	return prefix == "keeper.dev" || prefix == "helm.sh" || prefix == "meta.helm.sh" ||
		slices.ContainsFunc(markers, func(m Marker) bool { return m.Key == annotation })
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

func (o *Object) isHook() bool { return o.has(field{key: HookKey}) }

// Release returns the release that Helm's annotations name. Its Namespace is
// the one that the release installs into, which need not hold its records.
func (o *Object) Release() (ReleaseKey, bool) {
	key := ReleaseKey{Namespace: o.Annotations[ReleaseNamespaceKey], Name: o.Annotations[ReleaseNameKey]}
	return key, key.Namespace != "" && key.Name != ""
}

// Tagged reports whether the object carries a tag that was written for it.
func (o *Object) Tagged() bool { return o.Annotations[TagAnnotation] == tagValue(o.Ref) }

func tagValue(ref Ref) string { return ref.Kind + "/" + ref.Name }

// Released reports whether the object says keeper.dev/keep: "false".
func (o *Object) Released() bool { return o.keepValue() == "false" }

func (o *Object) keepValue() string { return lowerASCII(strings.TrimSpace(o.Annotations[KeepKey])) }
