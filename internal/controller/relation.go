package controller

import (
	"hash/maphash"
	"slices"
	"unique"

	"keeper.dev/keeper/core/object"
)

// objectID stands for a object.Ref in an eighth of the memory. Its seed is new in each
// process, so nobody can aim at a collision, and by chance a million objects have none
// in all but one of thirty million starts.
type objectID uint64

var idSeed = maphash.MakeSeed()

func idOf(ref object.Ref) objectID { return objectID(maphash.Comparable(idSeed, ref)) }

// link is one object of an app.
type link struct {
	id objectID
	// place is its kind and its namespace.
	place unique.Handle[object.Ref]
}

// relation ties objects to apps, both ways.
type relation struct {
	objects map[object.AppKey][]link
	apps    map[objectID][]unique.Handle[object.AppKey]
}

func newRelation() relation {
	return relation{objects: map[object.AppKey][]link{}, apps: map[objectID][]unique.Handle[object.AppKey]{}}
}

// add returns the objects that are new to the app.
func (r relation) add(key object.AppKey, refs []object.Ref) (added []objectID) {
	release := unique.Make(key)
	for _, ref := range refs {
		if id := idOf(ref); !r.has(release, id) {
			ref.Name = ""
			r.objects[key] = append(r.objects[key], link{id, unique.Make(ref)})
			r.apps[id] = append(r.apps[id], release)
			added = append(added, id)
		}
	}
	return added
}

// set gives the app exactly these objects, and returns those that came or went.
func (r relation) set(key object.AppKey, refs []object.Ref) (changed []objectID) {
	stays := make(map[objectID]bool, len(refs))
	for _, ref := range refs {
		stays[idOf(ref)] = true
	}
	r.objects[key] = slices.DeleteFunc(r.objects[key], func(t link) bool {
		if stays[t.id] {
			return false
		}
		changed = append(changed, t.id)
		others := slices.DeleteFunc(r.apps[t.id], func(release unique.Handle[object.AppKey]) bool { return release.Value() == key })
		if r.apps[t.id] = others; len(others) == 0 {
			delete(r.apps, t.id)
		}
		return true
	})
	if len(r.objects[key]) == 0 {
		delete(r.objects, key)
	}
	return append(changed, r.add(key, refs)...)
}

// has searches the shorter side: a Namespace can have thousands of apps, and an app thousands of objects.
func (r relation) has(release unique.Handle[object.AppKey], id objectID) bool {
	if ties := r.objects[release.Value()]; len(ties) < len(r.apps[id]) {
		return slices.ContainsFunc(ties, func(t link) bool { return t.id == id })
	}
	return slices.Contains(r.apps[id], release)
}

// appsOf lists the apps that are tied to an object.
func (r relation) appsOf(id objectID) []object.AppKey {
	var keys []object.AppKey
	for _, release := range r.apps[id] {
		keys = append(keys, release.Value())
	}
	return keys
}

// reaches reports whether the app has an object whose kind and namespace pass the test.
func (r relation) reaches(key object.AppKey, test func(place object.Ref) bool) bool {
	return slices.ContainsFunc(r.objects[key], func(t link) bool { return test(t.place.Value()) })
}
