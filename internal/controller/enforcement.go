package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/policy"
)

// Settings implements enforce.Controller.
func (r *reconciler) Settings() object.Settings { return r.guard.state().settings }

// Rules implements enforce.Controller.
func (r *reconciler) Rules() []*guard.Rule { return r.rulesOf(r.policies.all()) }

// rulesOf lists the rules of the policies, oldest first.
func (r *reconciler) rulesOf(known map[object.Ref]*cluster.Entry) (rules []*guard.Rule) {
	settings := r.Settings()
	for _, e := range slices.SortedFunc(maps.Values(known), func(a, b *cluster.Entry) int {
		return cmp.Or(a.Object.Created.Compare(b.Object.Created.Time), object.Compare(a.Object, b.Object))
	}) {
		rule := e.Digest.Value.(*policy.Policy).Compiled(r.client.Kinds())
		if rule != nil && (rule.Namespace == "" || settings.CoversNamespace(rule.Namespace)) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// Registered implements enforce.Controller.
func (r *reconciler) Registered(apps []object.AppKey) { r.enqueue(apps...) }

// Changed implements enforce.Controller. An object says that its keep has ended only while the API server needs to be told.
func (r *reconciler) Changed(lifted bool) {
	signal(r.policies.due)
	r.trash.Poke()
	// A policy can go while its rule is being written. A pass in between has seen neither, and has left the rule waiting for tags.
	for _, key := range r.selection.awaitedBy(r.enforcer.Policies.Retired(r.Rules())) {
		r.enqueueUnchecked(key, headStart)
	}
	if !lifted {
		return
	}
	for _, o := range r.cache.WithEndedKeep() {
		r.enqueue(append(object.PossibleApps(o), r.index.owners(o.Ref)...)...)
	}
}

// retire lets go of the rules whose policy has changed or gone, each once all that it guards has a tag or is guarded by the policy's new rule.
func (r *reconciler) retire(ctx context.Context, retired, asked []*guard.Rule, facts policy.Facts) (err error) {
	if !r.index.shard.has(object.Namespace) {
		return nil
	}
	namespaces := sync.OnceValues(func() (map[string]*object.Object, error) {
		all, err := r.client.Live().List(ctx, object.NamespaceKind, "", metav1.ListOptions{})
		byName := make(map[string]*object.Object, len(all))
		for _, namespace := range all {
			byName[namespace.Ref.Name] = namespace
		}
		return byName, err
	})
	r.enforcer.Policies.Drop(slices.DeleteFunc(slices.Clone(retired), func(rule *guard.Rule) bool {
		if facts.Settings.Audit {
			return false
		}
		var successor *guard.Rule
		if i := slices.IndexFunc(asked, func(next *guard.Rule) bool { return next.Source == rule.Source }); i >= 0 && r.enforcer.Policies.Standing(asked[i]).Enforced {
			successor = asked[i]
		}
		// Only a release's pass starts the watches of the kinds that it lists.
		_, anyKind := rule.Kinds()
		if r.selection.needs(rule, successor) || anyKind && policy.AwaitsPass(rule.Rule, facts.Lagging) {
			return true
		}
		done, failed := r.allTagged(ctx, rule, successor, facts.Settings, namespaces)
		if failed != nil {
			err = errors.Join(err, fmt.Errorf("the last rule of %s stays in force, since what it guards cannot be listed: %s", rule.Source, phrase.Cause(failed)))
		}
		return !done
	}))
	return err
}

// allTagged asks the API server itself, since one commit may have added an object and removed its policy, and either watch may be ahead.
// If it finds an object with no tag, the watch is about to tell of that.
func (r *reconciler) allTagged(ctx context.Context, rule, successor *guard.Rule, settings object.Settings,
	listNamespaces func() (map[string]*object.Object, error)) (bool, error) {
	namespaces, err := listNamespaces()
	if err != nil {
		return false, err
	}
	live, tagged := r.client.Live(), true
	for _, kind := range r.kindsOf(rule) {
		if err := live.EachMetadata(ctx, kind, rule.Namespace, metav1.ListOptions{}, func(meta *metav1.PartialObjectMetadata) {
			o := r.client.Tools().Digest(kind, meta)
			namespace := namespaces[o.Ref.Namespace]
			// In a terminating Namespace the rule holds a claim until its disk is saved.
			if o.IsClaim() && o.Annotations[trash.SavedKey] != string(o.UID) {
				namespace = namespace.Undeleted()
			}
			guards := func(by *guard.Rule) bool { return by != nil && by.Guards(settings, o, namespace) }
			tagged = tagged && (o.Tagged() || !guards(rule) || guards(successor))
		}); err != nil {
			return false, err
		}
	}
	return tagged, nil
}
