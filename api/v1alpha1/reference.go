package v1alpha1

import "k8s.io/apimachinery/pkg/runtime/schema"

// ObjectReference names an object in any version of its API group.
type ObjectReference struct {
	// Group is the API group; empty for the core group.
	// +optional
	Group string `json:"group,omitempty"`
	// Kind is the object's kind, such as PersistentVolumeClaim.
	Kind string `json:"kind"`
	// Namespace is empty for a cluster-scoped object.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// Name is the object's name.
	Name string `json:"name"`
}

// GroupKind returns the object's group and kind.
func (r ObjectReference) GroupKind() schema.GroupKind {
	return schema.GroupKind{Group: r.Group, Kind: r.Kind}
}

// String gives the form used in messages: "PersistentVolumeClaim shop/data".
func (r ObjectReference) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}
