package app

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// Tools is the adapters that Keeper runs with.
type Tools struct {
	// Vocabulary has the names of them all.
	*object.Vocabulary

	adapters []Adapter
	tools    []Tool
	storage  []Storage
}

// NewTools needs at least one Tool. The first also looks after the objects that belong to no app.
func NewTools(adapters ...Adapter) *Tools {
	t := &Tools{}
	for _, adapter := range adapters {
		t.adapters = append(t.adapters, adapter)
		if group, ok := adapter.(Group); ok {
			t.adapters = append(t.adapters, group.Members()...)
		}
	}
	var names []object.Names
	for _, adapter := range t.adapters {
		names = append(names, adapter.Names())
	}
	t.Vocabulary, t.tools = object.NewVocabulary(names...), Each[Tool](t)
	for _, tool := range t.tools {
		t.storage = append(t.storage, tool.Storage())
	}
	return t
}

// Each lists the adapters that are a T, in order.
func Each[T any](t *Tools) []T {
	var found []T
	for _, adapter := range t.adapters {
		if match, ok := adapter.(T); ok {
			found = append(found, match)
		}
	}
	return found
}

// Of returns the tool of an app.
func (t *Tools) Of(key object.AppKey) Tool {
	kind, _ := key.Split()
	return t.tools[max(0, slices.IndexFunc(t.storage, func(s Storage) bool { return s.Kind == kind }))]
}

// Storage lists where each Tool keeps its apps.
func (t *Tools) Storage() []Storage { return slices.Clone(t.storage) }

// RecordKinds lists the kinds of all tools' records.
func (t *Tools) RecordKinds() []schema.GroupKind {
	var all []schema.GroupKind
	for _, s := range t.storage {
		all = append(all, s.RecordKinds...)
	}
	return all
}

// RecordOf says of which app and revision an object is the record, if of any.
func (t *Tools) RecordOf(o *object.Object) (key object.AppKey, revision int, ok bool) {
	for _, s := range t.storage {
		if slices.Contains(s.RecordKinds, o.Ref.GroupKind()) {
			if key, revision, ok = s.Identify(o); ok {
				return key, revision, true
			}
		}
	}
	return object.AppKey{}, 0, false
}

// ByApp groups records, which stay in their order.
func (t *Tools) ByApp(records []*object.Object) Records {
	all := Records{}
	for _, record := range records {
		key, _, _ := t.RecordOf(record)
		all[key] = append(all[key], record)
	}
	return all
}

// History orders the records of one app, oldest first. If they are of several kinds, they
// are several apps of one name, and only the one that was written last counts.
func (t *Tools) History(records []*object.Object) []*object.Object {
	if len(records) == 0 {
		return nil
	}
	latest := slices.MaxFunc(records, func(a, b *object.Object) int { return cmp.Or(a.Created.Compare(b.Created.Time), object.Compare(a, b)) })
	history := slices.DeleteFunc(slices.Clone(records), func(o *object.Object) bool { return o.Ref.Kind != latest.Ref.Kind })
	revision := func(o *object.Object) int { _, number, _ := t.RecordOf(o); return number }
	slices.SortFunc(history, func(a, b *object.Object) int { return cmp.Compare(revision(a), revision(b)) })
	return history
}

// GeneratorOf returns the adapter for which the object makes parents, or nil.
func (t *Tools) GeneratorOf(o *object.Object) Generator {
	for _, generator := range Each[Generator](t) {
		if generator.Generates(o) {
			return generator
		}
	}
	return nil
}

// ParentReaders lists the names that the setting --adapters takes.
func (t *Tools) ParentReaders() []string {
	var names []string
	for _, reader := range Each[ParentReader](t) {
		names = append(names, reader.Name())
	}
	return names
}
