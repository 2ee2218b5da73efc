package discard

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/graph"
)

// preview asks the cascade what each deletion takes. It is not settled if it has objected to one, which changes what the others take.
func (s *survey) preview(ctx context.Context) (previews []*cascade.Result, settled bool) {
	going := withAction(s.leftovers, Delete)
	s.anticipate(ctx, going)
	// What may take others along comes first, so that those are shown below it.
	slices.SortStableFunc(going, func(a, b *leftover) int { return cmp.Compare(depth(a.Object), depth(b.Object)) })
	shown, settled := map[object.Ref]bool{}, true
	for _, l := range going {
		result := graph.Ask(ctx, s.reader, func(g *cascade.Graph) *cascade.Result { return g.Delete(asDeleting(l.Object)) })
		if l.holdBack(s.reachesTooFar(ctx, result)) {
			settled = false
		}
		l.leavesWhatItOwns = len(result.Unread) > 0
		if shown[l.Ref] {
			continue
		}
		result.Target.Each(func(n *cascade.Node) {
			if shown[n.Ref] = shown[n.Ref] || n.Fate == cascade.Deleted; s.goes(n.Ref) && s.chosen[n.Ref].action() == Delete {
				n.Cause = s.chosen[n.Ref].cause()
			}
		})
		// No kept object goes but those whose keeps are taken back.
		result.IgnoredMarks = []cascade.IgnoredMark{}
		previews = append(previews, result)
	}
	return previews, settled
}

func depth(o *object.Object) int {
	if isContainer(o.Ref) {
		return -1
	}
	return min(len(o.Owners), 1)
}

func (l *leftover) cause() string {
	if l.gone {
		return "left by " + l.appTitle()
	}
	return "named"
}

// anticipate shows the cascade the objects as being deleted. Then no keep holds them, and what several of them own together goes too.
func (s *survey) anticipate(ctx context.Context, going []*leftover) {
	hold := graph.ReadHold(ctx, s.client, s.Guard)
	for _, l := range withAction(s.leftovers, FollowClaim) {
		hold.Unkept = append(hold.Unkept, l.Ref)
	}
	s.reader = graph.New(s.client, s.Guard, nil).WithHold(hold)
	done := map[cascade.Place]bool{}
	for _, l := range going {
		place := cascade.PlaceOf(l.Ref)
		if listing := s.reader.List(ctx, place); !done[place] && listing.Unread == "" {
			objects := slices.Clone(listing.Objects)
			for i, o := range objects {
				if s.goes(o.Ref) {
					objects[i] = asDeleting(o)
				}
			}
			done[place] = graph.Ask(ctx, s.reader, func(g *cascade.Graph) bool {
				g.AddListing(place, cascade.NewListing(objects, nil))
				return true
			})
		}
	}
}

func asDeleting(o *object.Object) *object.Object {
	deleting := *o
	deleting.Deleting = true
	return &deleting
}

// reachesTooFar objects to a deletion that takes something else that is kept or live, or may take what the preview does not show.
func (s *survey) reachesTooFar(ctx context.Context, result *cascade.Result) (first objection) {
	root := result.Target
	if root.Fate == cascade.Refused {
		return objection{needed, root.Cause}
	}
	takesOthers := isContainer(root.Ref)
	root.Each(func(n *cascade.Node) {
		// Whatever its reclaim policy, a claim's volume is part of what the claim's deletion asks for.
		ownVolume := n.GroupKind() == object.VolumeKind && n.Above != nil && n.Above.GroupKind() == object.ClaimKind
		if n == root || n.Fate == cascade.Stays || n.Fate == cascade.Unknown && ownVolume || s.goes(n.Ref) {
			return
		}
		// A release whose records are outside the cluster, as with Helm's SQL driver, looks removed while it runs.
		if l := s.chosen[root.Ref]; n.GroupKind() == object.PodKind && l.chosenBy == byApp && !l.kept && !hasNote(l.Object) {
			first = cmp.Or(first, objection{needed, fmt.Sprintf("nothing has kept it and it has %s, so its app may still be running", n.Ref)})
		}
		takesOthers = takesOthers || !ownVolume && n.GroupKind() != object.EndpointsKind
		first = cmp.Or(first, s.mustNotGoAlong(ctx, n))
	})
	if len(result.Unread) > 0 && takesOthers {
		gap := result.Unread[0]
		return cmp.Or(first, objection{unknown, fmt.Sprintf("its deletion may take more than can be shown (%s: %s)", gap.Kind, gap.Why)})
	}
	return first
}

// mustNotGoAlong judges an object that was not chosen, and that a deletion reaches.
func (s *survey) mustNotGoAlong(ctx context.Context, n *cascade.Node) objection {
	o := cmp.Or(n.Object, s.objects[n.Ref])
	takes := func(which string) objection {
		return objection{needed, fmt.Sprintf("its deletion would take %s, which %s", n.Ref, which)}
	}
	switch {
	case n.Fate == cascade.Unknown:
		return objection{unknown, fmt.Sprintf("its deletion may take %s, which cannot be read", n.Ref)}
	case o == nil || s.drives(ctx, o):
		return takes("is an app")
	case s.chosen[n.Ref] != nil:
		return takes("has to stay")
	case s.keptForItself(o), n.Fate == cascade.Refused:
		return takes("is kept")
	case len(s.Listers(n.Ref)) > 0:
		return takes(s.Listers(n.Ref)[0].Key.Title() + " lists")
	case isContainer(n.Above.Ref) && !o.Deleting && !s.comesWithItsNamespace(o):
		return objection{needed, fmt.Sprintf("it still holds %s", n.Ref)}
	}
	return objection{}
}

// comesWithItsNamespace is true for what Kubernetes puts into every Namespace, and for a Retention that is about to keep nothing.
func (s *survey) comesWithItsNamespace(o *object.Object) bool {
	if o.Ref.GroupKind() == cluster.RetentionKind.GroupKind() {
		return s.leavesNothingKept(object.AppKey{Namespace: o.Ref.Namespace, Name: o.Ref.Name})
	}
	return o.Ref == object.Ref{Kind: "ServiceAccount", Namespace: o.Ref.Namespace, Name: "default"} ||
		o.Ref == object.NewRef(object.ConfigMapKind, o.Ref.Namespace, "kube-root-ca.crt")
}

// deleteOptions names the very object that was shown.
func (l *leftover) deleteOptions() metav1.DeleteOptions {
	propagation := metav1.DeletePropagationBackground
	if l.leavesWhatItOwns {
		propagation = metav1.DeletePropagationOrphan
	}
	return metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &l.UID}, PropagationPolicy: &propagation}
}
