package controller

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
)

// selection knows the objects that the rule of a policy guards, and that have no tag yet.
// No record lists many of them, so until the tag nothing else leads an app to them.
type selection struct {
	mu       sync.Mutex
	rules    []*guard.Rule
	settings object.Settings
	untagged map[object.Ref]*untagged
	byApp    map[object.AppKey]sets.Set[object.Ref]
	// relabelled has the Namespaces that have changed since the last scan.
	relabelled sets.Set[string]
}

type untagged struct {
	app   object.AppKey
	rules []*guard.Rule
	since time.Time
}

func newSelection() *selection {
	return &selection{untagged: map[object.Ref]*untagged{}, byApp: map[object.AppKey]sets.Set[object.Ref]{}, relabelled: sets.New[string]()}
}

// of lists the objects that an app has to look at.
func (s *selection) of(key object.AppKey) []object.Ref {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byApp[key].UnsortedList()
}

// oldest has, by the ID of each rule that guards such objects, since when the first of them has been waiting.
func (s *selection) oldest() map[string]time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := map[string]time.Time{}
	for _, u := range s.untagged {
		for _, rule := range u.rules {
			if since, known := all[rule.ID]; !known || u.since.Before(since) {
				all[rule.ID] = u.since
			}
		}
	}
	return all
}

// needs reports whether the rule guards such an object that its successor, which may be nil, does not.
func (s *selection) needs(rule, successor *guard.Rule) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, u := range s.untagged {
		if u.guardedBy(rule) && !u.guardedBy(successor) {
			return true
		}
	}
	return false
}

// awaitedBy lists, in order, the apps that have such an object under one of the rules.
func (s *selection) awaitedBy(rules []*guard.Rule) []object.AppKey {
	s.mu.Lock()
	defer s.mu.Unlock()
	apps := sets.New[object.AppKey]()
	for _, u := range s.untagged {
		if slices.ContainsFunc(rules, u.guardedBy) {
			apps.Insert(u.app)
		}
	}
	return slices.SortedFunc(maps.Keys(apps), object.CompareAppKeys)
}

func (u *untagged) guardedBy(rule *guard.Rule) bool {
	return rule != nil && slices.ContainsFunc(u.rules, func(other *guard.Rule) bool { return other.ID == rule.ID })
}

// take judges one version of an object; namespace may be nil. It returns the apps that have gained or lost it. s.mu has to be held.
func (s *selection) take(o, namespace *object.Object, deleted bool) (due []object.AppKey) {
	next := &untagged{app: object.OwningApp(o), since: time.Now()}
	for _, rule := range s.rules {
		if !deleted && !o.Tagged() && rule.Guards(s.settings, o, namespace) {
			next.rules = append(next.rules, rule)
		}
	}
	old := s.untagged[o.Ref]
	if old != nil && len(next.rules) > 0 && old.app == next.app {
		old.rules = next.rules
		return nil
	}
	if old != nil {
		delete(s.untagged, o.Ref)
		if s.byApp[old.app].Delete(o.Ref).Len() == 0 {
			delete(s.byApp, old.app)
		}
		due = append(due, old.app)
	}
	if len(next.rules) > 0 {
		if s.byApp[next.app] == nil {
			s.byApp[next.app] = sets.New[object.Ref]()
		}
		s.untagged[o.Ref] = next
		s.byApp[next.app].Insert(o.Ref)
		due = append(due, next.app)
	}
	return due
}

// selectionChanged takes in a change of an object. No policy turns Ready until the apps that it concerns have had their pass.
func (r *reconciler) selectionChanged(o *object.Object, deleted bool) {
	s := r.selection
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.rules) == 0 {
		return
	}
	if o.Ref.GroupKind() == object.NamespaceKind {
		s.relabelled.Insert(o.Ref.Name)
		signal(r.policies.due)
	}
	r.enqueueSelected(s.take(o, r.namespaceOf(o), deleted), o)
}

func (r *reconciler) namespaceOf(o *object.Object) *object.Object {
	if o.Ref.Namespace == "" {
		return nil
	}
	return r.cache.Peek(object.NewRef(object.NamespaceKind, "", o.Ref.Namespace))
}

// headStart is how long an app that may list a new object has, before the one that the object's metadata names takes it for its own.
const headStart = 300 * time.Millisecond

func (r *reconciler) enqueueSelected(keys []object.AppKey, o *object.Object) {
	for _, key := range keys {
		others := r.index.followers(o.Ref)
		if o.IsClaim() {
			others = append(others, r.index.followers(cluster.Any(object.ClaimKind, o.Ref.Namespace))...)
		}
		var delay time.Duration
		if !o.Tagged() && slices.ContainsFunc(others, func(other object.AppKey) bool { return other != key }) {
			delay = headStart
		}
		r.enqueueUnchecked(key, delay)
	}
}

// kindsOf lists the kinds in which to look for what a rule guards.
func (r *reconciler) kindsOf(rule *guard.Rule) []schema.GroupKind {
	named, anyKind := rule.Kinds()
	if anyKind {
		named = append(named, slices.DeleteFunc(r.cache.Watched(), func(gk schema.GroupKind) bool { return slices.Contains(named, gk) })...)
	}
	return named
}

// reselect makes these the rules, and goes through the objects whose judgement may differ since the last call.
func (r *reconciler) reselect(ctx context.Context, rules []*guard.Rule, settings object.Settings) {
	named := sets.New[schema.GroupKind]()
	for _, rule := range rules {
		kinds, _ := rule.Kinds()
		named.Insert(kinds...)
	}
	r.cache.Watch(ctx, named.UnsortedList(), nil)

	s := r.selection
	s.mu.Lock()
	defer s.mu.Unlock()
	// The rules that have come or gone say where to look. A change of a Namespace concerns all.
	changed := slices.Concat(without(rules, s.rules), without(s.rules, rules))
	if !settings.SameScope(s.settings, r.client.Tools().Vocabulary) {
		changed = slices.Concat(rules, s.rules)
	}
	places := map[schema.GroupKind]sets.Set[string]{}
	look := func(rule *guard.Rule, namespaces ...string) {
		for _, kind := range r.kindsOf(rule) {
			if places[kind] == nil {
				places[kind] = sets.New[string]()
			}
			places[kind].Insert(namespaces...)
		}
	}
	for _, rule := range changed {
		look(rule, rule.Namespace)
	}
	for _, rule := range rules {
		if s.relabelled.Has(rule.Namespace) || rule.Namespace == "" && len(s.relabelled) > 0 {
			look(rule, s.relabelled.UnsortedList()...)
		}
	}
	s.rules, s.settings, s.relabelled = rules, settings, sets.New[string]()

	due := map[object.AppKey]*object.Object{}
	for kind, namespaces := range places {
		for _, o := range r.cache.Seen(kind, func(namespace string) bool { return namespaces.Has("") || namespaces.Has(namespace) }) {
			namespace := r.namespaceOf(o)
			keys := s.take(o, namespace, false)
			// An object that is kept already, or says no, counts for the policy too.
			if o.HasKeepKeys() && slices.ContainsFunc(changed, func(rule *guard.Rule) bool { return rule.Selects(o, namespace) }) {
				keys = append(keys, object.PossibleApps(o)...)
			}
			for _, key := range keys {
				if due[key] == nil || object.Compare(o, due[key]) < 0 {
					due[key] = o
				}
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(due), object.CompareAppKeys) {
		r.enqueueSelected([]object.AppKey{key}, due[key])
	}
}

// without counts a rule that has lost its lock as another.
func without(rules, others []*guard.Rule) []*guard.Rule {
	byID := map[string]*guard.Rule{}
	for _, rule := range others {
		byID[rule.ID] = rule
	}
	return slices.DeleteFunc(slices.Clone(rules), func(rule *guard.Rule) bool { return byID[rule.ID] != nil && byID[rule.ID].Locked == rule.Locked })
}
