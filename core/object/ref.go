// Package object reads one object's metadata: who wrote what, which marks it has, and whether the guard keeps it.
//
// It is the first step of core, which does no I/O and reads no clock. The steps that follow are
// app (what the tools say), decide (a verdict on each object) and plan (the writes that make verdicts hold).
package object

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
)

// Ref names an object.
type Ref = v1alpha1.ObjectReference

// NewRef names an object of the given kind.
func NewRef(kind schema.GroupKind, namespace, name string) Ref {
	return Ref{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}

// OwnerRef names an object's owner. It has the object's namespace, even if the owner's kind is cluster-scoped.
func OwnerRef(o *Object, owner metav1.OwnerReference) Ref {
	return NewRef(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind(), o.Ref.Namespace, owner.Name)
}

// CompareRefs orders objects by kind, namespace and name.
func CompareRefs(a, b Ref) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group),
		cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// Compare orders objects as CompareRefs does.
func Compare(a, b *Object) int { return CompareRefs(a.Ref, b.Ref) }

// Kinds with rules of their own.
var (
	ClaimKind     = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	VolumeKind    = schema.GroupKind{Kind: "PersistentVolume"}
	SecretKind    = schema.GroupKind{Kind: "Secret"}
	ConfigMapKind = schema.GroupKind{Kind: "ConfigMap"}
	NamespaceKind = schema.GroupKind{Kind: "Namespace"}
	EndpointsKind = schema.GroupKind{Kind: "Endpoints"}
	PodKind       = schema.GroupKind{Kind: "Pod"}
	JobKind       = schema.GroupKind{Group: "batch", Kind: "Job"}
	CRDKind       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)
