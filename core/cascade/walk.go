package cascade

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
)

// Walk follows one deletion through the graph. Adapters call its methods to say what their tools do.
type Walk struct {
	*Reading
	// guard is the graph's, unless this deletion has to do without.
	guard object.Guard
	// guardGoes is true if that is because the deletion takes the guard.
	guardGoes bool
	// hold is the graph's too, unless the deletion takes that.
	hold Hold

	nodes map[object.Ref]*Node
	// deletions has each attempt that went through, even on an object that another had taken already.
	deletions []deletion
	// planned is what the controller's plans keep, in the apps met so far.
	planned map[object.Ref]v1alpha1.ObjectStatus
	// searched has the namespaces whose gaps in the index of owners have been noted.
	searched sets.Set[string]
	// hiddenOwners is true if one of those gaps is a kind that owns something.
	hiddenOwners bool

	// applied has the manifests of a change, and updated those that have been written over an object.
	applied map[object.Ref][]*Manifest
	updated map[object.Ref]update
	// policies is nil until they are needed.
	policies *policies
	// supposed is nil unless the walk supposes the worst. It has the parents for which it has done so.
	supposed sets.Set[object.Ref]
	// inHook is true if it supposes that of a hook.
	inHook bool

	unpredictable, notes, failures, unbuilt []Remark
	remotes                                 []Remote
	conclusions                             []func()
}

type deletion struct {
	node, above *Node
	by          Attempt
}

// Route is the way in which a deletion reaches an object.
type Route int

const (
	// Named is a DELETE by a person, or by a controller that reads no mark.
	Named Route = iota
	// Listed is a tool's removal of an object that it has applied.
	Listed
	// Collected is the garbage collector's.
	Collected
	// Emptied is the teardown of a Namespace or a CRD, which the guard does not stop.
	Emptied
	// Reclaimed is the deletion of a disk with its claim, which the guard does not stop either.
	Reclaimed
)

// Attempt is one try at deleting an object.
type Attempt struct {
	Route Route
	Cause string
	// Orphans is true if the objects that it owns are left.
	Orphans bool
	// Absorbed says how the deletion gets past a refusal by the guard. If it is empty, a refusal is an error.
	Absorbed string
	// Option names the tool's setting that asks for the deletion, if one does.
	Option string
	// ByPerson is true if the request comes with the rights of whoever runs the command, and not a controller's.
	ByPerson bool
	// Race says, as a clause, what it depends on whether the deletion happens at all. It is empty for one that is certain.
	Race string
	// yields is true if the deleter skips an object that another app of its tool has taken over.
	yields bool

	// The rest is for the route Listed. IgnoresMarks is a sentence on why the tool does not go by
	// the object's mark. Remedy, with no full stop, says what would make it skip the object without Keeper.
	IgnoresMarks, Remedy string
	// SourceKeeps is true if the object's source says keep, in a way that the tool overlooks.
	SourceKeeps bool
	// Sealable is true if Keeper can make the tool skip the object by an edit of its record, and SealSuffices if it can with no guard.
	Sealable, SealSuffices bool
}

func (g *Graph) walk(guard object.Guard) *Walk {
	w := &Walk{
		Reading: g.read(), guard: guard, hold: g.Hold, searched: sets.New[string](),
		nodes: map[object.Ref]*Node{}, planned: map[object.Ref]v1alpha1.ObjectStatus{},
		applied: map[object.Ref][]*Manifest{}, updated: map[object.Ref]update{},
	}
	w.Missed(object.GuardPolicy, guard.Assumed, false)
	return w
}

// Delete works out `kubectl delete` of an object.
func (g *Graph) Delete(o *object.Object) *Result {
	return g.previewDeletion(o.Ref, func(w *Walk) {
		if w.Remove(nil, o, Attempt{Cause: "the target", ByPerson: true}) {
			w.noteWayOut(o)
		}
	})
}

// DataAtStake lists the claims and volumes that the deletion of an object would take if nothing were kept.
// It reports whether that is certain, as far as the object's own namespace goes.
func (g *Graph) DataAtStake(o *object.Object) (lost []object.Ref, certain bool) {
	w := g.walk(object.Guard{})
	w.Remove(nil, o, Attempt{})
	result := w.result(w.nodes[o.Ref])
	for _, loss := range result.DataLoss {
		lost = append(lost, loss.Ref)
	}
	namespace := o.Ref.Namespace
	if o.Ref.GroupKind() == object.NamespaceKind {
		namespace = o.Ref.Name
	}
	_, claimsHidden := w.gaps[object.NewRef(object.ClaimKind, namespace, "")]
	parentMet := slices.ContainsFunc(w.deletions, func(d deletion) bool { return w.Drives(d.node.Object) })
	mayHideData := slices.ContainsFunc(result.Unread, func(gap Gap) bool { return gap.MayHideData })
	return lost, !claimsHidden && !w.hiddenOwners && (!parentMet || !mayHideData)
}

// RemoveByHand works out the removal of an app with its tool's own command. It returns nil if there is no such app.
func (g *Graph) RemoveByHand(key object.AppKey) *Result {
	return g.previewDeletion(AppRef(key), func(w *Walk) { w.removeApp(nil, key, true) })
}

func (g *Graph) previewDeletion(target object.Ref, start func(*Walk)) *Result {
	return g.preview(target, func(w *Walk) {
		if target.Namespace != "" {
			w.ownedIn(target.Namespace) // asked for first, so that it is read beside the target
		}
		start(w)
	})
}

func (g *Graph) preview(target object.Ref, start func(*Walk)) *Result {
	guard := g.Guard
	run := func(w *Walk) *Walk {
		start(w)
		return w
	}
	w := run(g.walk(guard))
	// Nothing says that the guard goes last, or the hold. Without the guard more may go, so the hold comes second.
	guardGoes := guard.Enforced() && (w.Going(object.GuardPolicy) || w.Going(object.GuardBinding))
	if guardGoes {
		guard.Bound = false
		w = g.walk(guard)
		w.guardGoes = true
		run(w)
	}
	if w.goingHold() != nil {
		w = g.walk(guard)
		w.guardGoes, w.hold = guardGoes, Hold{}
		w.dropHold(run(w).goingHold())
	} else if altered := w.alteredTrashPolicies(); len(altered) > 0 && g.Hold.Rules.Exists() {
		w = g.walk(guard)
		w.guardGoes, w.hold.Unread = guardGoes, altered[0].String()+" changes at the same time"
		run(w)
	}
	if guardGoes {
		w.Note(object.GuardPolicy, "This deletion also removes Keeper's guard, so the preview does not count on it.")
	}
	return w.result(w.nodes[target])
}

// Gravity orders the fates. An object may be reached in several ways, and the last of these that applies is its fate.
var Gravity = []Fate{Changed, Stays, Unknown, Refused, Deleted}

// Put gives an object its fate and its place in the tree. It returns nil if the object has as grave a fate already.
func (w *Walk) Put(above *Node, ref object.Ref, fate Fate, cause string) *Node {
	n := w.nodes[ref]
	if n == nil {
		n = &Node{Ref: ref}
		w.nodes[ref] = n
	} else if slices.Index(Gravity, n.Fate) >= slices.Index(Gravity, fate) {
		return nil
	}
	// An app can be among its own objects.
	for up := above; up != nil; up = up.Above {
		if up == n {
			above = n.Above
			break
		}
	}
	n.Above, n.Fate, n.Cause = above, fate, cause
	return n
}

// Leave shows an object that stays unless something else takes it.
func (w *Walk) Leave(above *Node, ref object.Ref, cause string) {
	switch seen := w.Find(ref); {
	case seen.Unreadable != "":
		w.Put(above, ref, Unknown, "cannot be read; "+cause)
	case seen.Object != nil && !seen.Object.Deleting:
		w.Put(above, ref, Stays, cause)
	case seen.Object != nil && seen.Object.IsClaim():
		// Its data is there until the last pod that mounts it goes.
		w.Remove(above, seen.Object, Attempt{Cause: "already being deleted, and held only by its pods"})
	}
}

// RemoveNamed is Remove for an object that may not exist.
func (w *Walk) RemoveNamed(above *Node, ref object.Ref, by Attempt) (refused bool) {
	seen := w.Find(ref)
	if seen.Unreadable != "" {
		w.Put(above, ref, Unknown, "cannot be read; "+by.Cause)
	}
	if ref.GroupKind() == object.SecretKind {
		w.doubtOwner(ref, seen.Unreadable)
	}
	return seen.Object != nil && w.Remove(above, seen.Object, by)
}

// Remove tries to delete an object, and follows what that sets off. It reports whether the deleter gets an error.
func (w *Walk) Remove(above *Node, o *object.Object, by Attempt) (refused bool) {
	if why := w.objection(o, by); why != "" {
		if by.Absorbed != "" {
			w.Put(above, o.Ref, Stays, why+"; "+by.Absorbed)
			return false
		}
		w.Put(above, o.Ref, Refused, why)
		return true
	}
	if by = w.withReturn(above, o, by); by.Race != "" {
		by.Cause += "; a race: " + by.Race
	}
	n := w.Put(above, o.Ref, Deleted, by.Cause)
	w.deletions = append(w.deletions, deletion{w.nodes[o.Ref], above, by})
	if n != nil {
		n.Object, n.by = o, by
		w.follow(n)
		w.collect(n)
	}
	return false
}

// follow does what controllers do when an object of their kind goes.
func (w *Walk) follow(n *Node) {
	switch n.GroupKind() {
	case object.NamespaceKind, object.CRDKind:
		w.empty(n)
	case object.ClaimKind:
		w.reclaim(n)
	case statefulSetKind:
		w.leaveClaims(n)
	case serviceKind:
		w.dropEndpoints(n)
	default:
		if i := slices.IndexFunc(w.controllers, func(c Controller) bool { return c.Drives(n.Object) }); i >= 0 {
			w.controllers[i].Follow(w, n)
		} else if w.isOnlyRecord(n.Object) {
			key, _, _ := w.Tools.RecordOf(n.Object)
			w.removeApp(n, key, false)
		}
	}
}

// Going reports whether the walk has deleted an object so far.
func (w *Walk) Going(ref object.Ref) bool { return w.nodes[ref] != nil && w.nodes[ref].Fate == Deleted }

// Shows reports whether the tree has the object. It is for AtTheEnd.
func (w *Walk) Shows(ref object.Ref) bool { return w.nodes[ref] != nil }

// ContainersLast orders objects as tools delete them: Namespaces and CRDs after all else, which stays as it came.
func ContainersLast[T any](items []T, ref func(T) object.Ref) []T {
	return inTurn(items, func(item T) int { return trueLast(isContainer(ref(item))) })
}

// inTurn returns items in the order of their turns, and within one turn as they came.
func inTurn[T any](items []T, turn func(T) int) []T {
	return slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(turn(a), turn(b)) })
}

// trueLast is a key for sorting.
func trueLast(is bool) int {
	if is {
		return 1
	}
	return 0
}
