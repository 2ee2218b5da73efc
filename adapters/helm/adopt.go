package helm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// Handover is what `keeper adopt` has to know of one object, besides the object.
type Handover struct {
	// To is the new app; a release goes by the namespace that it installs into.
	To object.AppKey
	// Derived is true for a claim that a StatefulSet or an operator has made. No manifest
	// will list it, so it gets no ownership metadata unless it has inherited some.
	Derived bool
	// Selected is true if a policy or the parent of the new release selects the object.
	Selected bool
	// Dependent is a kept object that depends on this one and does not go along, if any.
	Dependent *object.Ref
	// StillListed is a release that will go on listing the object, if any.
	StillListed *object.AppKey
	// Owners are those of the object's owners that stay behind.
	Owners []object.Ref
}

// done reports whether the object is the new release's already.
func (h Handover) done(o *object.Object) bool {
	if _, named := o.App(); h.Derived && o.IsClaimOfNoApp() || !h.To.IsRelease() && !named {
		key, _ := o.KeptIn()
		return !o.Tagged() || key == h.To
	}
	return o.NamesApp(h.To) && o.Labels[object.ManagedByKey] == "Helm"
}

// NeedsMark says why the object has to be marked before it moves. It is empty if its keep, if any, moves with it.
func (h Handover) NeedsMark(s object.Settings, o *object.Object) string {
	switch source := o.KeptFor(); {
	case s.HasLastingMark(o) && !o.SaysNo():
	case h.StillListed != nil:
		return h.StillListed.Title() + " still lists it"
	case h.done(o), o.SaysNo(), source == "", source == object.KeptForChart:
	case source != object.KeptForDependents && !h.Selected:
		kind, _ := h.To.Split()
		return fmt.Sprintf("%s does not reach the new %s", phrase.OneLine(source), kind)
	case source == object.KeptForDependents && h.Dependent != nil && o.Ref.GroupKind() == object.SecretKind:
		// Only its own release knows which claims a Secret belongs with.
		return fmt.Sprintf("it is %s, which stays behind", app.NeededBy(*h.Dependent))
	}
	return ""
}

// Patch moves the object. It is one patch, so that the object is never without a release or a tag.
func (h Handover) Patch(s object.Settings, o *object.Object) object.Patch {
	patch := object.Patch{Object: o, Purpose: object.PurposeAdopt, Manager: object.AdoptManager, Message: fmt.Sprintf("%s now belongs to %s.", o.Ref, h.To.Title())}
	listedBy := ""
	if h.StillListed != nil {
		listedBy = h.StillListed.String()
	}
	patch.Want(object.Annotation(object.ListedByKey), listedBy)
	if h.done(o) {
		return patch
	}
	if source := o.KeptFor(); source != "" && source != object.KeptForDependents && source != object.KeptForChart {
		if source = object.KeptForAdoption; s.HasLastingMark(o) {
			source = ""
		}
		patch.WantKeptFor(source)
	}
	if h.Derived && o.IsClaimOfNoApp() {
		patch.Want(object.KeptInField, h.To.String())
		return patch
	}
	if h.To.IsRelease() {
		patch.Want(object.KeptInField, "")
		setOwnership(&patch, h.To)
	} else {
		// Any other tool takes an object over by applying it. Until then only the tag names its app.
		if o.Tagged() {
			patch.Want(object.KeptInField, h.To.String())
		}
		patch.Want(object.Annotation(object.ReleaseNameKey), "")
		patch.Want(object.Annotation(object.ReleaseNamespaceKey), "")
	}
	for _, key := range o.Vocabulary.AppLabels() {
		patch.Want(object.Label(key), "")
	}
	owners := slices.DeleteFunc(slices.Clone(o.Owners), func(owner metav1.OwnerReference) bool {
		ref := object.OwnerRef(o, owner)
		return slices.Contains(h.Owners, ref) || slices.Contains(h.Owners, object.NewRef(ref.GroupKind(), "", ref.Name))
	})
	if len(owners) < len(o.Owners) {
		patch.Owners = &owners
	}
	return patch
}

// Disown takes objects out of a record's manifest for good. It writes nothing if the record lists none of them.
func Disown(ctx context.Context, to app.DataReader, stored *object.Object, refs []object.Ref) error {
	return rewrite(ctx, to, stored, nil, func(release *record.Release) ([]byte, error) {
		goes := func(entry manifest.Entry) bool {
			ref := entry.Document().Ref
			ref.Namespace = cmp.Or(ref.Namespace, release.Namespace)
			return slices.Contains(refs, ref) || slices.Contains(refs, object.NewRef(ref.GroupKind(), "", ref.Name))
		}
		if !slices.ContainsFunc(release.Manifest.Entries(), goes) {
			return nil, nil
		}
		return release.Without(goes)
	})
}
