package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/fanout"
)

// Question is one preview, for any of several clusters.
type Question struct {
	// Resolve names the target in a cluster. It fails only for a kind that it cannot find there.
	Resolve func(fanout.Connection) (object.Ref, error)
	Preview func(context.Context, fanout.Connection, object.Ref) (Preview, error)
	// Only, if set, is the one context in which to look for the target.
	Only string
	// Current, if set, is the user's current context, which is in the group without having been asked for.
	// It counts if the target there reaches other clusters, or is a parent that none of the others has.
	Current string
	Warn    func(string)
}

// start is what one cluster has said of the target itself.
type start struct {
	// target is zero if its kind was not found.
	target  object.Ref
	preview Preview
}

// OfClusters previews the target in each cluster that has it, and follows what that removes elsewhere into the others.
func OfClusters(g *fanout.Group, q Question) (*Across, error) {
	starts := fanout.Ask(g, func(ctx context.Context, name string, c fanout.Connection) (s start, err error) {
		if q.Only != "" && name != q.Only {
			return s, nil
		}
		if s.target, err = q.Resolve(c); err != nil {
			return s, unresolvedError{err}
		}
		s.preview, err = q.Preview(ctx, c, s.target)
		return s, err
	})
	if !slices.ContainsFunc(starts, func(s fanout.Reply[start]) bool { return !isUnresolved(s.Err) }) {
		return nil, fmt.Errorf("in each context, %w", starts[0].Err)
	}
	settleUnknownKinds(starts)
	starts = q.withoutIdleCurrent(starts)
	g.Members = nil
	found := make([]*InCluster, len(starts))
	for i, s := range starts {
		if s.Name == q.Only && s.Err != nil {
			return nil, fmt.Errorf("in context %s: %w", s.Name, s.Err)
		}
		g.Members, found[i] = append(g.Members, s.Member), &InCluster{Previews: []Preview{}, context: s.Name, err: s.Err}
		if s.Err == nil && s.Value.preview.Result != nil {
			found[i].Previews = append(found[i].Previews, s.Value.preview)
		}
	}
	f := &follower{group: g, clusters: found, matches: map[remoteKey]match{}}
	for f.followNew() {
	}
	across := &Across{Unseen: f.conclude()}
	replies := make([]fanout.Reply[*InCluster], len(found))
	for i, c := range found {
		replies[i] = fanout.Reply[*InCluster]{Member: g.Members[i], Value: c, Err: c.finish(len(f.matches) > 0, len(across.Unseen) > 0)}
	}
	across.Clusters = fanout.Gather(replies)
	across.sumUp()
	return across, nil
}

// unresolvedError is for a cluster in which the target's kind was not found.
type unresolvedError struct{ error }

func isUnresolved(err error) bool {
	_, unresolved := errors.AsType[unresolvedError](err)
	return unresolved
}

func isAbsent(err error) bool {
	_, absent := errors.AsType[fanout.AbsentError](err)
	return absent
}

// settleUnknownKinds takes the target for absent where its kind, as another cluster has it, is known not to be served.
func settleUnknownKinds(starts []fanout.Reply[start]) {
	resolved := slices.IndexFunc(starts, func(s fanout.Reply[start]) bool { return s.Value.target.Name != "" })
	for i, s := range starts {
		if !isUnresolved(s.Err) || resolved < 0 {
			continue
		}
		kind := starts[resolved].Value.target.GroupKind()
		if served, unknown := s.Client.Kinds().Lookup(kind); served == nil && unknown == nil {
			starts[i].Err = fanout.AbsentError{Err: fmt.Errorf("it serves no kind %s", kind.Kind)}
		}
	}
}

// withoutIdleCurrent drops the current context, unless the target has to be taken from there.
func (q Question) withoutIdleCurrent(starts []fanout.Reply[start]) []fanout.Reply[start] {
	i := slices.IndexFunc(starts, func(s fanout.Reply[start]) bool { return s.Name == q.Current })
	if i < 0 {
		return starts
	}
	current, others := starts[i], slices.Delete(slices.Clone(starts), i, i+1)
	othersHaveIt := slices.ContainsFunc(others, func(s fanout.Reply[start]) bool { return s.Err == nil })
	switch p := current.Value.preview; {
	case isAbsent(current.Err):
	case current.Err != nil && othersHaveIt:
		q.Warn(fmt.Sprintf("The current context, %s, is left out, though a target there might reach the others: %v.", q.Current, current.Err))
	case current.Err != nil, reachesOthers(p), (p.TargetIsParent || p.OfChange && !p.Target.IsApp()) && !othersHaveIt:
		return starts
	}
	return others
}
