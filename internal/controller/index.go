package controller

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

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
		if !slices.Contains(r.releases[ref], key) {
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

// index remembers which releases look at which objects, and which answer for them.
type index struct {
	// marked finds the marked objects that lead to a release.
	marked func(core.ReleaseKey) []core.Ref

	mu               sync.Mutex
	follows, members relation
	// seen has each release with a record or a Retention, and whether it has had a pass.
	seen map[core.ReleaseKey]bool
	// unseen counts those that have not, and waiting has the releases that wait for them.
	unseen  int
	waiting map[core.ReleaseKey]bool
}

func newIndex() *index {
	return &index{follows: newRelation(), members: newRelation(), seen: map[core.ReleaseKey]bool{}, waiting: map[core.ReleaseKey]bool{}}
}

// expect notes that a release exists.
func (x *index) expect(key core.ReleaseKey) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if _, known := x.seen[key]; !known {
		x.seen[key] = false
		x.unseen++
	}
}

// Strays implements engine.Index. A release without records gets them only when
// all others have had a pass, since one of those may list the object.
func (x *index) Strays(key core.ReleaseKey, hasRecords bool) []core.Ref {
	refs := x.marked(key)
	x.mu.Lock()
	defer x.mu.Unlock()
	if !hasRecords && len(refs) > 0 && x.unseen > 0 {
		x.waiting[key] = true
		return nil
	}
	return refs
}

// Follow implements engine.Index.
func (x *index) Follow(key core.ReleaseKey, refs []core.Ref) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.follows.add(key, refs)
}

// Elsewhere implements engine.Index.
func (x *index) Elsewhere(key core.ReleaseKey, ref core.Ref) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.ContainsFunc(x.members.releases[ref], func(other core.ReleaseKey) bool { return other != key })
}

// passed takes in what a pass found; the snapshot is nil if it found nothing out.
// It returns the other releases that are now due.
func (x *index) passed(key core.ReleaseKey, s *core.Snapshot, members []core.Ref) []core.ReleaseKey {
	x.mu.Lock()
	defer x.mu.Unlock()
	var due []core.ReleaseKey
	if done, known := x.seen[key]; known && !done {
		x.seen[key] = true
		x.unseen--
	}
	if s != nil {
		x.follows.set(key, slices.Collect(maps.Keys(s.Sightings)))
		for _, ref := range x.members.set(key, members) {
			due = append(due, x.follows.releases[ref]...)
		}
		due = slices.DeleteFunc(due, func(other core.ReleaseKey) bool { return other == key })
		if len(s.Records) == 0 && s.Retention == nil {
			delete(x.seen, key)
		}
	}
	if x.unseen == 0 {
		due = slices.AppendSeq(due, maps.Keys(x.waiting))
		clear(x.waiting)
	}
	return due
}

func (x *index) followers(ref core.Ref) []core.ReleaseKey {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.Clone(x.follows.releases[ref])
}

// followersOfKinds lists the releases that look at an object of a kind that passes the test.
func (x *index) followersOfKinds(test func(schema.GroupKind) bool) []core.ReleaseKey {
	x.mu.Lock()
	defer x.mu.Unlock()
	var keys []core.ReleaseKey
	for key, refs := range x.follows.objects {
		if slices.ContainsFunc(refs, func(ref core.Ref) bool { return test(ref.GroupKind()) }) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (x *index) all() []core.ReleaseKey {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.AppendSeq(slices.Collect(maps.Keys(x.seen)), maps.Keys(x.follows.objects))
}
