package core

// Anyone who can write a Secret can forge a record, and a Retention likewise.
// So Keeper acts on an object for a release only if the live object leads back to it.

// LeadsBack reports whether the object is this release's by its own account.
func (s *Snapshot) LeadsBack(o *Object) bool {
	if s.Key.Name == NoRelease {
		return Home(o) == s.Key
	}
	target := s.content().Namespace
	if release, ok := o.Release(); ok {
		return release.Name == s.Key.Name && (target == "" || target == release.Namespace) &&
			(release.Namespace == s.Key.Namespace || s.Parent.vouchesFor(o))
	}
	// A hook names no release, so it counts only beside the record that lists it.
	return o.isHook() && o.isClaim() && o.Ref.Namespace == s.Key.Namespace
}

func (p Parent) vouchesFor(o *Object) bool {
	for key, value := range p.Labels {
		if o.Labels[key] != value {
			return false
		}
	}
	return len(p.Labels) > 0
}
