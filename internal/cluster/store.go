package cluster

import (
	"reflect"

	"k8s.io/client-go/tools/cache"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// store holds the objects of one watch, and tells of each change. Only the watch's reflector writes to it.
type store struct {
	cache.Indexer
	// shrink turns what the API server sends into what is stored.
	shrink  func(raw any) any
	changed func(old, next *Entry)
}

func newStore(tools *app.Tools, shrink func(any) any, changed func(old, next *Entry)) *store {
	index := func(stored any) ([]string, error) { return indexKeys(tools, stored), nil }
	return &store{Indexer: cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{indexName: index}), shrink: shrink, changed: changed}
}

// Transformer implements cache.TransformingStore, so that a list is shrunk while it streams in.
func (s *store) Transformer() cache.TransformFunc {
	return func(raw any) (any, error) { return s.shrink(raw), nil }
}

// Add implements cache.ReflectorStore.
func (s *store) Add(raw any) error { return s.Update(raw) }

// Update implements cache.ReflectorStore. It compares contents, as resource versions repeat after
// a restore of etcd. It leaves it to the listener to compare digests.
func (s *store) Update(raw any) error {
	stored := s.shrink(raw)
	before, _, err := s.Get(stored)
	old, next := entry(before), entry(stored)
	if err != nil || old != nil && next.Digest == nil && reflect.DeepEqual(old.Object, next.Object) {
		return err
	}
	if err := s.Indexer.Update(stored); err != nil {
		return err
	}
	s.changed(old, next)
	return nil
}

// Delete implements cache.ReflectorStore.
func (s *store) Delete(raw any) error {
	last := s.shrink(raw)
	if err := s.Indexer.Delete(last); err != nil {
		return err
	}
	s.changed(entry(last), nil)
	return nil
}

// Replace implements cache.ReflectorStore. It tells only of the differences.
func (s *store) Replace(list []any, _ string) error {
	listed := make(map[string]bool, len(list))
	for _, raw := range list {
		next := s.shrink(raw)
		key, err := cache.MetaNamespaceKeyFunc(next)
		if err == nil {
			listed[key], err = true, s.Update(next)
		}
		if err != nil {
			return err
		}
	}
	for _, key := range s.ListKeys() {
		if listed[key] {
			continue
		}
		old, _, _ := s.GetByKey(key) // never fails
		if err := s.Delete(old); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) get(namespace, name string) *Entry {
	found, _, _ := s.GetByKey(cache.NewObjectName(namespace, name).String()) // never fails
	return entry(found)
}

func (s *store) find(key string) []*Entry {
	found, _ := s.ByIndex(indexName, key) // fails only for an unknown index
	entries := make([]*Entry, len(found))
	for i := range found {
		entries[i] = entry(found[i])
	}
	return entries
}

func (s *store) objects(key string) []*object.Object {
	var objects []*object.Object
	for _, e := range s.find(key) {
		objects = append(objects, e.Object)
	}
	return objects
}
