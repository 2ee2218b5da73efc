package core

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ListedByKey is "NAMESPACE/NAME" of a release that an adopted object has left, but whose record could not be edited.
const ListedByKey = "keeper.dev/listed-by"

// Handover is what the adoption of one object depends on, besides the object.
type Handover struct {
	// To is the new release, by the namespace that it installs into.
	To ReleaseKey
	// Derived is true for a claim that a StatefulSet or an operator has made. No manifest
	// will list it, so it gets no ownership metadata unless it has inherited some.
	Derived bool
	// Selected is true if a policy or a wish of the new release selects the object.
	Selected bool
	// Holder is a kept object that depends on this one and does not go along, if any.
	Holder *Ref
	// StillListed is a release that will go on listing the object, if any.
	StillListed *ReleaseKey
	// Labels are the keys with which tools stamp the objects of a release, and Owners those that stay behind.
	Labels []string
	Owners []Ref
}

// done reports whether the object is the new release's already.
func (h Handover) done(o *Object) bool {
	if h.Derived && o.Loose() {
		key, _ := o.KeptIn()
		return !o.Tagged() || key == h.To
	}
	return o.names(h.To) && o.Labels[ManagedByKey] == "Helm"
}

// NeedsMark says why the object has to be marked before it moves. It is empty if its keep, if any, moves with it.
func (s Settings) NeedsMark(o *Object, h Handover) string {
	switch source := o.keptFor(); {
	case len(s.Marks(o)) > 0 && !o.Released():
	case h.StillListed != nil:
		return fmt.Sprintf("release %s still lists it", h.StillListed)
	case h.done(o), o.Released(), source == "", source == keptForChart:
	case source != KeptForDependents && !h.Selected:
		return fmt.Sprintf("%s does not reach the new release", OneLine(source))
	case source == KeptForDependents && h.Holder != nil && o.Ref.GroupKind() == SecretKind:
		// Only its own release knows which claims a Secret belongs with.
		return fmt.Sprintf("it holds %s, which stays behind", h.Holder)
	}
	return ""
}

// AdoptPatch is the write behind `keeper adopt`. It is one patch, so that the object is never without a release or a tag.
func (s Settings) AdoptPatch(o *Object, h Handover) Patch {
	patch := Patch{Object: o, Purpose: purposeAdopt, Manager: adoptManager, message: fmt.Sprintf("%s now belongs to release %s.", o.Ref, h.To)}
	listedBy := ""
	if h.StillListed != nil {
		listedBy = h.StillListed.String()
	}
	patch.want(field{key: ListedByKey}, listedBy)
	if h.done(o) {
		return patch
	}
	if source := o.keptFor(); source != "" && source != KeptForDependents && source != keptForChart {
		if source = keptForAdoption; len(s.Marks(o)) > 0 {
			source = ""
		}
		patch.want(keptForField, source)
	}
	if h.Derived && o.Loose() {
		patch.want(keptInField, h.To.String())
		return patch
	}
	patch.want(keptInField, "")
	patch.want(field{key: ReleaseNameKey}, h.To.Name)
	patch.want(field{key: ReleaseNamespaceKey}, h.To.Namespace)
	patch.want(field{key: ManagedByKey, label: true}, "Helm")
	for _, key := range h.Labels {
		patch.want(field{key: key, label: true}, "")
	}
	owners := slices.DeleteFunc(slices.Clone(o.Owners), func(owner metav1.OwnerReference) bool {
		ref := OwnerRef(o, owner)
		return slices.Contains(h.Owners, ref) || slices.Contains(h.Owners, NewRef(ref.GroupKind(), "", ref.Name))
	})
	if len(owners) < len(o.Owners) {
		patch.Owners = &owners
	}
	return patch
}

// ListedBy reads ListedByKey.
func (o *Object) ListedBy() (ReleaseKey, bool) {
	namespace, name, _ := strings.Cut(o.Annotations[ListedByKey], "/")
	return ReleaseKey{Namespace: namespace, Name: name}, namespace != "" && name != ""
}

// Selects reports whether a policy or a wish would keep the object if it were the release's.
func (s *Snapshot) Selects(o *Object) bool { return len(s.selecting(o)) > 0 }
