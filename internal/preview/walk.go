package preview

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"keeper.dev/keeper/adapters/fleet"
	"keeper.dev/keeper/adapters/flux"
	"keeper.dev/keeper/adapters/helmop"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
)

// walk follows one deletion through the facts.
type walk struct {
	*facts
	wants wants

	nodes map[object.Ref]*Node
	// searched has the namespaces whose objects are in dependents; the empty one stands for the whole cluster.
	searched   sets.Set[string]
	indexed    sets.Set[types.UID]
	dependents map[types.UID][]*object.Object
	// wishes are what the controller's plan keeps, in the releases met so far.
	wishes   map[object.Ref]v1alpha1.ObjectStatus
	accounts []account

	unpredictable, notes []Remark
	gaps                 map[object.Ref]Gap
}

// route is the way in which a deletion reaches an object.
type route int

const (
	// named is a DELETE by a person, or by a controller that reads no mark.
	named route = iota
	uninstalled
	pruned
	collected
	// emptied is the teardown of a Namespace or a CRD, and reclaimed that of a disk. The guard stops neither.
	emptied
	reclaimed
)

// attempt is one try at deleting an object.
type attempt struct {
	route route
	cause string
	// tool drives the release, and inList is true if its manifest has the object's keep inside a List.
	tool   tool
	inList bool
	// orphans is true if the object's dependents are left.
	orphans bool
	// absorbed says how the deletion gets past a refusal. If it is empty, a refusal is an error.
	absorbed string
}

// follow previews the deletion of the target, which is known to exist. The result counts only if nothing is wanted.
func follow(f *facts, target object.Ref) (*Result, wants) {
	w := &walk{
		facts: f, wants: wants{sets.New[place](), sets.New[place](), sets.New[object.AppKey]()},
		nodes: map[object.Ref]*Node{}, gaps: map[object.Ref]Gap{}, wishes: map[object.Ref]v1alpha1.ObjectStatus{},
		searched: sets.New[string](), indexed: sets.New[types.UID](), dependents: map[types.UID][]*object.Object{},
	}
	w.missed(guard.PolicyRef, f.keeper.unread, false)
	if target.Namespace != "" {
		w.search(target.Namespace)
	}
	if target.Group == "" && target.Kind == ReleaseKind {
		w.uninstallByHand(object.AppKey{Namespace: target.Namespace, Name: target.Name})
	} else if w.removeNamed(nil, target, attempt{cause: "the target"}) {
		w.noteWayOut(w.find(target).Object)
	}
	if f.keeper.enforces() && (w.going(guard.PolicyRef) || w.going(guard.BindingRef)) {
		// Nothing says that the guard goes last.
		unguarded := *f
		unguarded.keeper.bound, unguarded.keeper.leaving = false, true
		return follow(&unguarded, target)
	}
	if f.keeper.leaving {
		w.notes = append(w.notes, Remark{Ref: guard.PolicyRef, Message: "This deletion also removes Keeper's guard, so the preview does not count on it."})
	}
	return w.result(w.nodes[target]), w.wants
}

// An object may be reached in several ways, and the gravest fate wins.
var gravity = []Fate{Stays, Unknown, Refused, Deleted}

// put gives an object its fate and its place in the tree. It returns nil if the object has as grave a fate already.
func (w *walk) put(above *Node, ref object.Ref, fate Fate, cause string) *Node {
	n := w.nodes[ref]
	if n == nil {
		n = &Node{Ref: ref}
		w.nodes[ref] = n
	} else if slices.Index(gravity, n.Fate) >= slices.Index(gravity, fate) {
		return nil
	}
	n.above, n.Fate, n.Cause = above, fate, cause
	return n
}

// leave shows an object that stays unless something else takes it.
func (w *walk) leave(above *Node, ref object.Ref, cause string) {
	switch seen := w.find(ref); {
	case seen.Unreadable != "":
		w.put(above, ref, Unknown, "cannot be read; "+cause)
	case seen.Object != nil && !seen.Object.Deleting:
		w.put(above, ref, Stays, cause)
	case seen.Object != nil && ref.GroupKind() == object.ClaimKind:
		// Its data is there until the last pod that mounts it goes.
		w.remove(above, seen.Object, attempt{cause: "already being deleted, and held only by its pods"})
	}
}

// removeNamed is remove for an object that may not exist.
func (w *walk) removeNamed(above *Node, ref object.Ref, by attempt) (refused bool) {
	seen := w.find(ref)
	if seen.Unreadable != "" {
		w.put(above, ref, Unknown, "cannot be read; "+by.cause)
	}
	return seen.Object != nil && w.remove(above, seen.Object, by)
}

// remove tries to delete an object, and follows what that sets off. It reports whether the deleter gets an error.
func (w *walk) remove(above *Node, o *object.Object, by attempt) (refused bool) {
	if why := w.objection(o, by); why != "" {
		if by.absorbed != "" {
			w.put(above, o.Ref, Stays, why+"; "+by.absorbed)
			return false
		}
		w.put(above, o.Ref, Refused, why)
		return true
	}
	if n := w.put(above, o.Ref, Deleted, by.cause); n != nil {
		n.object, n.by = o, by
		w.finalize(n)
		w.collect(n)
	}
	return false
}

// finalize follows what controllers do when an object of their kind goes.
func (w *walk) finalize(n *Node) {
	switch n.GroupKind() {
	case object.NamespaceKind:
		w.emptyNamespace(n)
	case object.CRDKind:
		w.emptyCRD(n)
	case object.ClaimKind:
		w.reclaim(n)
	case statefulSetKind:
		w.leaveClaims(n)
	case serviceKind:
		w.dropEndpoints(n)
	case flux.Kind:
		w.finalizeHelmRelease(n)
	case kustomizationKind:
		w.finalizeKustomization(n)
	case fleet.RepoKind:
		w.finalizeRepo(n)
	case fleet.HelmOpKind:
		w.finalizeHelmOp(n)
	case fleet.BundleKind:
		w.finalizeBundle(n)
	case fleet.DeploymentKind:
		w.finalizeDeployment(n)
	default:
		if helmop.Drives(n.object) {
			w.finalizeOperand(n)
		}
	}
}

// going reports whether the walk has deleted an object so far.
func (w *walk) going(ref object.Ref) bool { return w.nodes[ref] != nil && w.nodes[ref].Fate == Deleted }

// inTurn returns objects in the order of their turns, and within one turn as they came.
func inTurn[T any](objects []T, turn func(T) int) []T {
	return slices.SortedStableFunc(slices.Values(objects), func(a, b T) int { return cmp.Compare(turn(a), turn(b)) })
}
