package controller

import (
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/engine"
)

// index remembers which apps look at which objects, and which answer for them.
type index struct {
	shard Shard
	// marked finds the objects that lead to an app, and that are marked, or selected by a policy.
	marked func(object.AppKey) []object.Ref

	mu sync.Mutex
	// unlisted has those members that their app does not list.
	follows, members, unlisted relation
	// seen has each app with a record or a Retention, and whether it has had a pass.
	seen map[object.AppKey]bool
	// unseen counts those that have not, and waiting has the apps that wait for them.
	unseen  int
	waiting map[object.AppKey]bool
}

func newIndex(shard Shard) *index {
	return &index{
		shard: shard, follows: newRelation(), members: newRelation(), unlisted: newRelation(),
		seen: map[object.AppKey]bool{}, waiting: map[object.AppKey]bool{},
	}
}

// expect notes that an app exists, and reports whether that is news.
func (x *index) expect(key object.AppKey) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if _, known := x.seen[key]; known || !x.shard.has(key.Namespace) {
		return false
	}
	x.seen[key] = false
	x.unseen++
	return true
}

// Unlisted implements engine.Index. An app without records gets them only when
// all others have had a pass, since one of those may list the object.
func (x *index) Unlisted(key object.AppKey, hasRecords bool) []object.Ref {
	refs := x.marked(key)
	x.mu.Lock()
	defer x.mu.Unlock()
	others := x.unseen
	if passed, known := x.seen[key]; known && !passed {
		others--
	}
	if !hasRecords && len(refs) > 0 && others > 0 {
		x.waiting[key] = true
		return nil
	}
	return refs
}

// Follow implements engine.Index.
func (x *index) Follow(key object.AppKey, refs []object.Ref) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.follows.add(key, refs)
}

// OwnedElsewhere implements engine.Index. An app that only the tag ties an object to, as after an adoption, yields only to one that lists it.
func (x *index) OwnedElsewhere(key object.AppKey, o *object.Object) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	var outranked []object.AppKey
	if keptIn, _ := o.KeptIn(); keptIn == key && !key.IsRelease() {
		outranked = x.unlisted.appsOf(idOf(o.Ref))
	}
	return x.shard.foreign(o) || slices.ContainsFunc(x.members.appsOf(idOf(o.Ref)), func(other object.AppKey) bool {
		return other != key && !slices.Contains(outranked, other)
	})
}

// passed takes in what a pass found; the snapshot is nil if it found nothing out.
// It returns the other apps that are now due.
func (x *index) passed(key object.AppKey, result engine.Result) []object.AppKey {
	x.mu.Lock()
	defer x.mu.Unlock()
	var due []object.AppKey
	if done, known := x.seen[key]; known && !done {
		x.seen[key] = true
		x.unseen--
	}
	if s := result.Snapshot; s != nil {
		if len(s.Revisions)+len(s.Objects) == 0 && s.Retention == nil {
			result.Followed = nil // nothing is left of it
		}
		x.follows.set(key, result.Followed)
		for _, id := range slices.Concat(x.members.set(key, result.Plan.Members), x.unlisted.set(key, result.Plan.Unlisted)) {
			due = append(due, x.follows.appsOf(id)...)
		}
		due = slices.DeleteFunc(due, func(other object.AppKey) bool { return other == key })
		if len(s.Revisions) == 0 && s.Retention == nil {
			delete(x.seen, key)
		}
	}
	if x.unseen == 0 {
		due = slices.AppendSeq(due, maps.Keys(x.waiting))
		clear(x.waiting)
	}
	return due
}

func (x *index) followers(ref object.Ref) []object.AppKey {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.follows.appsOf(idOf(ref))
}

// owners lists the apps that answer for an object.
func (x *index) owners(ref object.Ref) []object.AppKey {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.members.appsOf(idOf(ref))
}

// followersOfKinds lists the apps that look at an object of a kind that passes the test.
func (x *index) followersOfKinds(test func(schema.GroupKind) bool) []object.AppKey {
	x.mu.Lock()
	defer x.mu.Unlock()
	var keys []object.AppKey
	for key := range x.follows.objects {
		if x.follows.reaches(key, func(place object.Ref) bool { return test(place.GroupKind()) }) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (x *index) all() []object.AppKey {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.AppendSeq(slices.Collect(maps.Keys(x.seen)), maps.Keys(x.follows.objects))
}

// near lists the apps that a policy of the namespace may reach; all if that is empty.
func (x *index) near(namespace string) []object.AppKey {
	x.mu.Lock()
	defer x.mu.Unlock()
	var keys []object.AppKey
	for key, passed := range x.seen {
		if namespace == "" || !passed || key.Namespace == namespace ||
			x.follows.reaches(key, func(place object.Ref) bool { return place.Namespace == namespace }) {
			keys = append(keys, key)
		}
	}
	return keys
}

// namespaces lists those in which an app looks at objects. They are known once it has had a pass.
func (x *index) namespaces(key object.AppKey) (names []string, passed bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, t := range x.follows.objects[key] {
		if name := t.place.Value().Namespace; name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	passed, known := x.seen[key]
	return names, passed || !known
}
