package controller

import (
	"slices"

	"keeper.dev/keeper/core"
)

// relation ties objects to releases, both ways.
type relation struct {
	objects  map[core.ReleaseKey][]core.Ref
	releases map[core.Ref][]core.ReleaseKey
}

func newRelation() relation {
	return relation{objects: map[core.ReleaseKey][]core.Ref{}, releases: map[core.Ref][]core.ReleaseKey{}}
}

// add returns the objects that are new to the release.
func (r relation) add(key core.ReleaseKey, refs []core.Ref) (added []core.Ref) {
	for _, ref := range refs {
		if !r.has(key, ref, added) {
			r.releases[ref] = append(r.releases[ref], key)
			added = append(added, ref)
		}
	}
	if len(added) > 0 {
		r.objects[key] = append(r.objects[key], added...)
	}
	return added
}

// set gives the release exactly these objects, and returns those that came or went.
func (r relation) set(key core.ReleaseKey, refs []core.Ref) (changed []core.Ref) {
	stays := make(map[core.Ref]bool, len(refs))
	for _, ref := range refs {
		stays[ref] = true
	}
	r.objects[key] = slices.DeleteFunc(r.objects[key], func(ref core.Ref) bool {
		if stays[ref] {
			return false
		}
		changed = append(changed, ref)
		if r.releases[ref] = slices.DeleteFunc(r.releases[ref], func(k core.ReleaseKey) bool { return k == key }); len(r.releases[ref]) == 0 {
			delete(r.releases, ref)
		}
		return true
	})
	if len(r.objects[key]) == 0 {
		delete(r.objects, key)
	}
	return append(changed, r.add(key, refs)...)
}

// has searches the shorter side: a Namespace can have thousands of releases, and a release thousands of objects.
func (r relation) has(key core.ReleaseKey, ref core.Ref, added []core.Ref) bool {
	if len(r.releases[ref]) <= len(r.objects[key])+len(added) {
		return slices.Contains(r.releases[ref], key)
	}
	return slices.Contains(r.objects[key], ref) || slices.Contains(added, ref)
}
