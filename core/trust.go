package core

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
)

// Anyone who can write a Secret can forge a record, and a Retention likewise.
// So Keeper acts on an object for a release only if the live object leads back to it.

// LeadsBack reports whether the object is this release's by its own account.
func (s *Snapshot) LeadsBack(o *Object) bool {
	if s.Key.Name == NoRelease {
		return Home(o) == s.Key
	}
	tagged, ok := o.KeptIn()
	taggedHere := ok && tagged == s.Key
	target := s.Content().Namespace
	if release, ok := o.Release(); ok {
		// A release that has moved to another target still answers for what it left beside its records, or tagged.
		return release.Name == s.Key.Name && (release.Namespace == s.Key.Namespace || taggedHere || s.derived(o) ||
			(target == "" || target == release.Namespace) && s.Parent.vouchesFor(o))
	}
	beside := o.Ref.Namespace == s.Key.Namespace
	// A hook names no release, so it counts only beside the record that lists it.
	return taggedHere || s.derived(o) || beside && (o.isHook() && o.isClaim() || s.Parent.owns(o) || s.replaced(o))
}

// MayList reports whether the newest record cannot be read, and may be that of the object's release.
// Only Flux stores a release away from the namespace that Helm's annotations name.
func (s *Snapshot) MayList(o *Object) bool {
	head := s.Head()
	release, _ := o.Release()
	if head == nil || head.Content != nil || head.Status == StatusUninstalled || release.Name != s.Key.Name {
		return false
	}
	tagged, _ := o.KeptIn()
	return release == s.Key || tagged == s.Key || o.Labels[OriginPrefix+"name"] != "" && (len(s.Parent.Labels) == 0 || s.Parent.vouchesFor(o))
}

// replaced reports whether a replacement has wiped Helm's annotations from an object that the release keeps.
func (s *Snapshot) replaced(o *Object) bool {
	return !o.Tagged() &&
		slices.ContainsFunc(s.Memory().Wishes, func(w v1alpha1.Wish) bool { return w.ObjectReference == o.Ref && w.UID == o.UID })
}

// derived reports whether a claim was made for an object of the release, or for its parent.
func (s *Snapshot) derived(claim *Object) bool {
	through := s.Sightings[claim.Ref].Through
	if through == nil || !claim.TraceableTo(s.Key.Name) {
		return false
	}
	if named, ok := claim.Release(); ok && named != s.Key && named.Namespace != s.Content().Namespace {
		return false
	}
	if parent := s.Parent.Object; parent != nil && parent.UID == through.UID {
		return claim.Ref.Namespace == s.Key.Namespace
	}
	return through.Ref != claim.Ref && s.Sightings[through.Ref].Through == nil && s.LeadsBack(through)
}

// Lists reports whether the newest record or the Retention accounts for the object.
func (s *Snapshot) Lists(o *Object) bool {
	return s.Content().Lists(o.Ref) || s.derived(o) ||
		slices.ContainsFunc(s.Memory().Wishes, func(w v1alpha1.Wish) bool { return w.ObjectReference == o.Ref })
}

func (p Parent) vouchesFor(o *Object) bool {
	for key, value := range p.Labels {
		if o.Labels[key] != value {
			return false
		}
	}
	return len(p.Labels) > 0
}

func (p Parent) owns(o *Object) bool {
	return p.Object != nil && slices.ContainsFunc(o.Owners, func(owner metav1.OwnerReference) bool { return owner.UID == p.Object.UID })
}
