package object

import (
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Object is as much of a live object's metadata as a verdict needs. Vocabulary.Digest makes it, and it is never changed.
type Object struct {
	Ref             Ref
	UID             types.UID
	ResourceVersion string
	Created         metav1.Time
	// Deleting is true once a deletion has been accepted. Nothing can keep the object then.
	Deleting bool
	Labels   map[string]string
	// Annotations holds only those that say something about keeping or about apps.
	Annotations map[string]string
	Owners      []metav1.OwnerReference
	Finalizers  []string
	// Vocabulary is what the object was read with. If it is nil, only Keeper's own keys mean anything.
	Vocabulary *Vocabulary

	writers []writer
	// prunerManager is the field manager of a Pruner, if one has written the object.
	prunerManager string
	// controlledButInChart is true if the object has a controller, and a program that installs charts has written it.
	controlledButInChart bool
	// listed is true if the caller knows that an app's record lists the object.
	listed bool
}

// Same reports whether two versions of an object differ in nothing that a verdict depends on.
func (o *Object) Same(other *Object) bool {
	a, b := *o, *other
	a.ResourceVersion, b.ResourceVersion = "", ""
	return reflect.DeepEqual(a, b)
}

// Undeleted is the object as it would be if its deletion had not begun. It is nil for nil.
func (o *Object) Undeleted() *Object {
	if o == nil {
		return nil
	}
	live := *o
	live.Deleting = false
	return &live
}

// AsListed is the object for a caller that has found it in an app's record. An operator that installs charts under a
// name of its own, as a hybrid Helm operator does, can only by that be told from one that copies its resource's marks.
func (o *Object) AsListed() *Object {
	listed := *o
	listed.listed = true
	return &listed
}

// Field is a label or an annotation.
type Field struct {
	Key   string
	Label bool
}

// Annotation is the annotation with that key.
func Annotation(key string) Field { return Field{Key: key} }

// Label is the label with that key.
func Label(key string) Field { return Field{Key: key, Label: true} }

// Lookup returns the field's value, and whether the object has the field.
func (o *Object) Lookup(f Field) (string, bool) {
	from := o.Annotations
	if f.Label {
		from = o.Labels
	}
	value, ok := from[f.Key]
	return value, ok
}

// Get returns the field's value, which is empty if the object does not have the field.
func (o *Object) Get(f Field) string {
	value, _ := o.Lookup(f)
	return value
}

// Has reports whether the object has the field, with any value.
func (o *Object) Has(f Field) bool {
	_, ok := o.Lookup(f)
	return ok
}

// Request joins what the annotation and the label of that key say into one list, such as that of keeper.dev/keep-children.
func (o *Object) Request(key string) string {
	return strings.Trim(o.Annotations[key]+","+o.Labels[key], ",")
}

// IsClaim is true for a PersistentVolumeClaim.
func (o *Object) IsClaim() bool { return o.Ref.GroupKind() == ClaimKind }

// HoldsData is true for a claim or a volume.
func (o *Object) HoldsData() bool { return o.IsClaim() || o.Ref.GroupKind() == VolumeKind }

// IsServiceAccountToken is true for a Secret that Kubernetes deletes with its service account.
func (o *Object) IsServiceAccountToken() bool { return o.Has(Annotation(serviceAccountKey)) }

// Controlled reports whether one of the object's owners is its controller.
func (o *Object) Controlled() bool {
	return slices.ContainsFunc(o.Owners, func(owner metav1.OwnerReference) bool { return owner.Controller != nil && *owner.Controller })
}

// PartOfKeeper reports whether the object belongs to Keeper's installation.
func (o *Object) PartOfKeeper() bool { return o.Has(Annotation(OwnKey)) }
