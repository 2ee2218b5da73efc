package cascade

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// An object loses a policy's keep when the policy goes or narrows, or when it or its Namespace loses a label.

var policyKinds = []schema.GroupKind{
	v1alpha1.GroupVersion.WithKind("KeepPolicy").GroupKind(), v1alpha1.GroupVersion.WithKind("ClusterKeepPolicy").GroupKind(),
}

func isPolicy(ref object.Ref) bool { return slices.Contains(policyKinds, ref.GroupKind()) }

// policies has the rules of the keep policies as they are, and as they are going to be.
type policies struct {
	before, after map[object.Ref]app.Rule
	// altered has those that go or change.
	altered map[object.Ref]bool
}

func (w *Walk) readPolicies() *policies {
	if w.policies != nil {
		return w.policies
	}
	p := &policies{before: map[object.Ref]app.Rule{}, after: map[object.Ref]app.Rule{}, altered: map[object.Ref]bool{}}
	for _, kind := range policyKinds {
		found, unread := Bodies[object.Mapping](w.Reading, Place{Kind: kind})
		w.Missed(object.NewRef(kind, "", ""), unread, false)
		for _, f := range found {
			ref, body := f.Object.Ref, *f.Value.(*object.Mapping)
			if p.before[ref] = w.RuleOf(ref, body); !w.Going(ref) {
				p.after[ref] = p.before[ref]
			}
			manifests := w.applied[ref]
			p.altered[ref] = len(manifests) == 0 && w.Going(ref) || len(manifests) > 0 && !Same(manifests[0].Body["spec"], body["spec"])
		}
	}
	for ref, manifests := range w.applied {
		if isPolicy(ref) {
			p.after[ref] = w.RuleOf(ref, manifests[0].Body)
		}
	}
	w.policies = p
	return p
}

// staysUnderPolicy is true if a policy that the API server enforces selects the object, and one still will.
func (w *Walk) staysUnderPolicy(o *object.Object) bool {
	return w.guard.Enforced() && w.guard.KeptByPolicy(o) != "" && w.selectedAfter(o, false)
}

// selectedAfter reports whether some policy is going to select the object. inApp is true if only its app shows that one does today.
func (w *Walk) selectedAfter(o *object.Object, inApp bool) bool {
	next := w.relabelled(o)
	for _, rule := range w.readPolicies().after {
		if inApp && rule.Matches(next.Ref, next.Labels) || rule.Selects(next, w.relabelled(w.namespaceFor(rule, o))) {
			return true
		}
	}
	return false
}

// namespaceFor returns the object's Namespace if the rule goes by that, or else nil.
func (w *Walk) namespaceFor(rule app.Rule, o *object.Object) *object.Object {
	if rule.Namespaces == nil || o.Ref.Namespace == "" {
		return nil
	}
	ref := namespaceOf(o.Ref)
	seen := w.Peek(PlaceOf(ref)).Find(ref)
	w.Missed(object.NewRef(object.NamespaceKind, "", ""), seen.Unreadable, false)
	return seen.Object
}

// relabelled is the object with the labels that the change leaves it; nil for nil.
func (w *Walk) relabelled(o *object.Object) *object.Object {
	if o == nil || w.updated[o.Ref].next == nil {
		return o
	}
	m, next := w.updated[o.Ref].next, *o
	next.Labels = map[string]string{}
	for key, value := range o.Labels {
		if !m.solelyOwns(w.whole(o.Ref, false), []string{"metadata", "labels", key}) {
			next.Labels[key] = value
		}
	}
	maps.Copy(next.Labels, m.Metadata(w.Tools.Vocabulary).Labels)
	return &next
}

func (w *Walk) unkeptByPolicies() (remarks []Remark) {
	if len(w.updated) == 0 && !slices.ContainsFunc(w.deletions, func(d deletion) bool { return isPolicy(d.node.Ref) }) {
		return nil
	}
	p := w.readPolicies()
	for _, ref := range slices.SortedFunc(maps.Keys(p.before), object.CompareRefs) {
		rule, selectsAny := p.before[ref], false
		var lost []object.Ref
		for _, o := range w.mayLeave(rule, p.altered[ref]) {
			alone := rule.Selects(o, w.namespaceFor(rule, o))
			if !alone && !slices.Contains(o.AllKeptFor(), rule.Source) {
				continue
			}
			selectsAny = true
			if !w.Going(o.Ref) && !o.SaysNo() && len(w.guard.Settings.Marks(o)) == 0 && !w.selectedAfter(o, !alone) {
				lost = append(lost, o.Ref)
			}
		}
		slices.SortFunc(lost, object.CompareRefs)
		next, stays := p.after[ref]
		message := ""
		switch {
		case len(lost) > 0:
			message = "No policy would select " + phrase.Some(lost, mostNamed) + " any more. " + keepsGoStale
		case !stays && !selectsAny:
			message = "It goes. It selects nothing today, and new objects get no keep from it."
		case stays && rule.Locked && !next.Locked:
			message = "It is no longer locked, so " + object.KeepKey + "=false exempts an object from it."
		case stays && next.RetainFor != nil && (rule.RetainFor == nil || next.RetainFor.Duration < rule.RetainFor.Duration):
			message = "Its keeps end sooner, because of retainFor."
		default:
			continue
		}
		remarks = append(remarks, Remark{Ref: ref, Message: message})
	}
	return remarks
}

// mayLeave lists the objects that a rule may stop selecting.
func (w *Walk) mayLeave(rule app.Rule, altered bool) (objects []*object.Object) {
	for _, u := range w.updated {
		objects = append(objects, u.live)
		if rule.Namespaces != nil && u.live.Ref.GroupKind() == object.NamespaceKind && !maps.Equal(u.live.Labels, w.relabelled(u.live).Labels) {
			altered = true
		}
	}
	if !altered {
		return objects
	}
	kinds, anyKind := rule.Kinds()
	if anyKind {
		return w.ownedIn(rule.Namespace).objects
	}
	objects = nil
	for _, kind := range kinds {
		listing := w.Peek(Place{kind, rule.Namespace})
		w.Missed(object.NewRef(kind, rule.Namespace, ""), listing.Unread, false)
		objects = append(objects, listing.Objects...)
	}
	return objects
}
