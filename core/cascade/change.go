package cascade

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// Proposal is a change that has not been made yet.
type Proposal struct {
	// Target is a parent or, as AppRef names it, an app.
	Target object.Ref
	Change app.Change
	// OnlyTarget is true if nobody has looked at what the change means for the apps that it does not have.
	OnlyTarget bool
}

// Step is one parent's part in a change.
type Step struct {
	// Parent is as Proposal.Target.
	Parent object.Ref
	// Own is the parent's own next manifest. It is nil if no app of the change applies the parent.
	Own object.Mapping
	// Applies is true if the parent is going to apply Manifests and no more. Racing and Chart are as in app.Manifests.
	Applies          bool
	Manifests, Hooks []*Manifest
	Racing           []object.Ref
	Chart            string
	// Worst is true if the step stands for any manifests at all, to find out what they could take.
	Worst bool

	unknown, fails string
	lists          sets.Set[object.Ref]
	above          *Step
	// sent is what Sends has returned.
	sent []*Manifest
}

// Manifest is one object as its tool is going to send it.
type Manifest struct {
	Ref object.Ref
	// Body can hold secrets, so no message quotes it. It is nil in a step that is the Worst.
	Body object.Mapping
	By   *Step
	// managers are the field managers of its tool, once that has applied it.
	managers []string
}

// Metadata is the manifest's labels and annotations, as a live object would have them.
func (m *Manifest) Metadata(v *object.Vocabulary) *object.Object {
	o := v.Digest(m.Ref.GroupKind(), &unstructured.Unstructured{Object: m.Body})
	o.Ref = m.Ref
	return o
}

// Lists reports whether the object is among the step's manifests.
func (s *Step) Lists(ref object.Ref) bool { return s.lists.Has(ref) }

// Sends returns the step's manifests. The Worst may send anything for each of the app's present objects.
func (s *Step) Sends(present []object.Ref) []*Manifest {
	s.sent = s.Manifests
	if s.Worst {
		for _, ref := range present {
			s.sent = append(s.sent, &Manifest{Ref: ref, By: s})
		}
	}
	return s.sent
}

// Versions returns a step's parent as it is, or nil, and as it is going to be. Both are nil if that is not known.
func Versions[T any](r *Reading, s *Step) (live, next *T) {
	live, unread := PeekBody[T](r, s.Parent)
	if r.Missed(object.NewRef(s.Parent.GroupKind(), s.Parent.Namespace, ""), unread, true); unread != "" || s.Own == nil {
		return live, live
	}
	next = new(T)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(s.Own, next) != nil {
		r.Missed(s.Parent, "its next manifest has a field of the wrong type", true)
		return live, live
	}
	if named, ok := any(next).(interface{ SetNamespace(string) }); ok {
		named.SetNamespace(s.Parent.Namespace)
	}
	return live, next
}

// Apply works out what the tools would delete if they applied a change.
func (g *Graph) Apply(p Proposal) *Result {
	return g.preview(p.Target, func(w *Walk) {
		// Whether an object is dropped or moves depends on all the steps, so they are known before any is taken.
		var unseen []object.Ref
		for _, s := range w.outline(p) {
			if w.take(s, p.Target); p.OnlyTarget && !s.Applies && s.unknown == "" {
				unseen = append(unseen, s.Parent)
			}
			if assumes := p.Change[s.Parent].Assumes; assumes != "" {
				w.Note(s.Parent, "%s", assumes)
			}
		}
		if p.OnlyTarget {
			w.doubtReadersOfDeleted(p.Change)
		}
		if len(unseen) > 0 {
			w.Note(p.Target, "The input does not show the sources and the encrypted values of %s, so what those apply is taken to stay as it is.", phrase.Some(unseen, mostNamed))
		}
	})
}

// Changes reports whether a Proposal can have the target.
func (g *Graph) Changes(target object.Ref) bool { return g.changerOf(target) != nil }

func (g *Graph) changerOf(parent object.Ref) Changer {
	if i := slices.IndexFunc(g.changers, func(c Changer) bool { return c.Changes(parent) }); i >= 0 {
		return g.changers[i]
	}
	return nil
}

// outliner orders the steps of a proposal: the target's first, and each before those of the parents that it applies.
type outliner struct {
	*Walk
	Proposal
	// declared has the next manifests of parents.
	declared map[object.Ref]object.Mapping
	steps    []*Step
	byParent map[object.Ref]*Step
}

func (w *Walk) outline(p Proposal) []*Step {
	o := &outliner{Walk: w, Proposal: p, declared: map[object.Ref]object.Mapping{}, byParent: map[object.Ref]*Step{}}
	parents := slices.SortedFunc(maps.Keys(p.Change), object.CompareRefs)
	for _, parent := range parents {
		for _, u := range p.Change[parent].Objects {
			if ref := w.place(u, Outline{}); w.Changes(ref) {
				o.declared[ref] = u.Object
			}
		}
	}
	o.add(p.Target, o.declared[p.Target], nil)
	for _, parent := range inTurn(parents, func(ref object.Ref) int { return trueLast(o.declared[ref] != nil) }) {
		o.add(parent, o.declared[parent], nil)
	}
	if p.OnlyTarget {
		o.addReaders()
	}
	return o.steps
}

func (o *outliner) add(parent object.Ref, own object.Mapping, above *Step) {
	changer := o.changerOf(parent)
	if changer == nil || o.byParent[parent] != nil {
		return
	}
	given, has := o.Change[parent]
	s := &Step{
		Parent: parent, Own: own, Applies: has && given.Unknown == "" && given.Fails == "", Racing: given.Racing, Chart: given.Chart,
		unknown: given.Unknown, fails: given.Fails, lists: sets.New[object.Ref](), above: above,
	}
	o.steps, o.byParent[parent] = append(o.steps, s), s
	outline := changer.Outline(o.Reading, s)
	if !has {
		s.unknown = outline.Differs
	}
	for _, u := range given.Objects {
		m := &Manifest{Ref: o.place(u, outline), Body: u.Object, By: s}
		if _, hook := u.GetAnnotations()[object.HookKey]; hook && outline.RunsHooks {
			s.Hooks = append(s.Hooks, m)
		} else {
			s.Manifests = append(s.Manifests, m)
			s.lists.Insert(m.Ref)
		}
	}
	if outline.Remote {
		return
	}
	for _, m := range s.Manifests {
		o.applied[m.Ref] = append(o.applied[m.Ref], m)
		o.add(m.Ref, m.Body, s)
	}
}

// addReaders adds the parents whose output may change with an object that they read, such as their source.
func (o *outliner) addReaders() {
	for _, ref := range slices.SortedFunc(maps.Keys(o.applied), object.CompareRefs) {
		m := o.applied[ref][0]
		for _, reader := range o.readersOfChanged(m) {
			o.add(reader, nil, m.By)
			if s := o.byParent[reader]; !s.Applies {
				s.unknown = cmp.Or(s.unknown, "it reads "+ref.String()+", which may change")
			}
		}
	}
}

// place names the object that a manifest is for.
func (r *Reading) place(u *unstructured.Unstructured, in Outline) object.Ref {
	ref := object.NewRef(u.GroupVersionKind().GroupKind(), cmp.Or(in.OnlyNamespace, u.GetNamespace(), in.Namespace), u.GetName())
	if kind, _ := r.Kinds.Served(ref.GroupKind()); kind != nil && !kind.Namespaced {
		ref.Namespace = ""
	}
	return ref
}

func (w *Walk) take(s *Step, target object.Ref) {
	above, cause := w.nodes[target], "the change reaches it too"
	switch {
	case s.Parent == target:
		cause = "the target"
	case s.above != nil:
		above, cause = w.nodes[s.above.Parent], "what it applies changes"
	}
	w.changerOf(s.Parent).Change(w, w.Enter(above, s.Parent, cause), s)
	if s.fails != "" {
		w.Fails(s.Parent, "%s, so it applies and prunes nothing.", phrase.Capitalized(s.fails))
	}
	if s.unknown != "" {
		w.notBuilt(s.Parent, s.Own, s.unknown)
	}
}

// Enter returns the node of an object or an app that changes. The tree shows it only if something is below it.
func (w *Walk) Enter(above *Node, ref object.Ref, cause string) *Node {
	w.Put(above, ref, Changed, cause)
	return w.nodes[ref]
}

// dropIdleNodes takes the nodes that only change, with nothing else below them, out of the tree.
func (w *Walk) dropIdleNodes(target *Node) {
	needed := sets.New(target)
	for _, n := range w.nodes {
		if n.Fate != Changed {
			for ; n != nil && !needed.Has(n); n = n.Above {
				needed.Insert(n)
			}
		}
	}
	maps.DeleteFunc(w.nodes, func(_ object.Ref, n *Node) bool { return !needed.Has(n) })
}

// AppliedNext lists the manifests that the change has for an object.
func (w *Walk) AppliedNext(ref object.Ref) []*Manifest { return w.applied[ref] }

// withReturn adds to an attempt that the object is still in some app's manifests. If it moves between two apps
// of a tool that spares what another has taken over, the outcome depends on which of them acts first.
func (w *Walk) withReturn(above *Node, o *object.Object, by Attempt) Attempt {
	manifests := w.applied[o.Ref]
	if len(manifests) == 0 {
		return by
	}
	for _, m := range manifests {
		if to := m.By.Parent; by.yields && to != above.Ref && to.GroupKind() == above.GroupKind() {
			by.Race = "it moves to " + to.String() + ", and survives only if that takes it over first"
			return by
		}
	}
	if to := manifests[0].By.Parent; by.Race == "" && by.Route != Named && (!w.Going(to) || len(w.applied[to]) > 0) {
		by.Cause += "; " + to.String() + " then makes a new one"
	}
	return by
}

// NoteIfMisrendered tells of manifests that were probably rendered for another app, or without its namespace.
func (w *Walk) NoteIfMisrendered(s *Step, present []object.Ref) {
	inDefault := func(ref object.Ref) bool {
		return !s.Lists(ref) && s.Lists(object.NewRef(ref.GroupKind(), metav1.NamespaceDefault, ref.Name))
	}
	const advice = "If that is not meant, check that they were rendered with its name and its namespace."
	if slices.ContainsFunc(present, inDefault) {
		w.Note(s.Parent, "The next manifests put some of its objects into the namespace default. %s", advice)
	} else if len(present) > 0 && len(s.Manifests) > 0 && !slices.ContainsFunc(present, s.Lists) {
		w.Note(s.Parent, "None of its objects is in the next manifests. %s", advice)
	}
}
