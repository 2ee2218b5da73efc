package trash

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

var statefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}

// mostMakers is the longest way from a claim to an object of its app, as through a StatefulSet to an operator's resource.
const mostMakers = 3

// note describes a volume's claim, with the parent of its app. What has made the claim often goes before it, so a parent that was noted stays.
func (with Controller) note(v *Volume, o *object.Object, claim *Claim, wait Wait) Note {
	note := NewNote(o, claim, wait)
	if note.Parent = with.parentOf(o, mostMakers); note.Parent == nil {
		last, _ := v.Note()
		note.Parent = last.Parent
	}
	return note
}

func (with Controller) parentOf(o *object.Object, steps int) *object.Ref {
	if parent, ok := o.AlertedAs(); ok {
		return &parent
	}
	if steps == 0 || with.Peek == nil {
		return nil
	}
	for _, ref := range makersOf(o) {
		if maker := with.Peek(ref); maker != nil {
			if parent := with.parentOf(maker, steps-1); parent != nil {
				return parent
			}
		}
	}
	return nil
}

// makersOf lists the object's owners and, for a claim named TEMPLATE-SET-NUMBER, each StatefulSet that its name could stand for.
func makersOf(o *object.Object) (makers []object.Ref) {
	for _, owner := range o.Owners {
		if ref := object.OwnerRef(o, owner); MayMakeClaims(ref.GroupKind()) {
			makers = append(makers, ref)
		}
	}
	name := strings.TrimRight(o.Ref.Name, "0123456789")
	if name, numbered := strings.CutSuffix(name, "-"); numbered && o.IsClaim() {
		for _, set, more := strings.Cut(name, "-"); more; _, set, more = strings.Cut(set, "-") {
			makers = append(makers, object.NewRef(statefulSetKind, o.Ref.Namespace, set))
		}
	}
	return makers
}

// MayMakeClaims is true for StatefulSets and custom resources. It leaves out Pods and the like, which come by the thousand.
func MayMakeClaims(kind schema.GroupKind) bool {
	return kind == statefulSetKind || strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io")
}
