package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/inventory"
)

// adoption is one `keeper adopt`.
type adoption struct {
	*Session
	to object.AppKey
	// parent is the newOwner's, if that was named.
	parent      *object.Object
	others      otherClusters
	moves       []*move
	inventories map[string]*inventory.Inventory
}

// Adopt hands objects to another release. What is kept stays kept after each single
// write, and after an interruption the same command does the rest.
func (s *Session) Adopt(ctx context.Context, targets Targets, newOwner NewOwner, force bool) (done []Outcome, err error) {
	a := &adoption{Session: s.warningOnce(), inventories: map[string]*inventory.Inventory{}}
	if a.others, err = s.findOtherClusters(ctx, targets, newOwner); err != nil {
		return nil, err
	}
	a.to, a.parent, err = s.findNewOwner(ctx, newOwner)
	switch {
	case len(a.others.to) > 0 && (isNotHere(err) || err == nil && !a.to.IsRelease()):
		return nil, cmp.Or(a.others.undone(object.AppKey{}), err)
	case err != nil:
		return nil, err
	}
	done, err = a.adoptHere(ctx, targets, force)
	return done, errors.Join(err, a.others.undone(a.to))
}

func (a *adoption) adoptHere(ctx context.Context, targets Targets, force bool) (done []Outcome, err error) {
	if err := a.gather(ctx, targets); err != nil || len(a.moves) == 0 {
		return nil, err
	}
	if err := a.check(force); err != nil {
		return nil, err
	}
	a.moves = slices.DeleteFunc(a.moves, a.cannotLeave)
	if err := a.findWhatMovesAlong(ctx); err != nil {
		return nil, err
	}
	// Tags carry the keeps across, so they have to be up to date: wiped marks put back, and policies applied.
	if err := a.settleOldReleases(ctx); err != nil {
		return nil, err
	}
	for len(done) < len(a.moves) {
		rest := a.moves[len(done):]
		if end := slices.IndexFunc(rest, func(m *move) bool { return stage(m) != stage(rest[0]) }); end > 0 {
			rest = rest[:end]
		}
		outcomes, err := a.handOver(ctx, rest)
		if done = append(done, outcomes...); err != nil {
			return done, err
		}
	}
	a.advise(ctx)
	return done, a.settleOldReleases(ctx)
}

// warningOnce returns a session that does not repeat itself, since each stage looks at the same releases.
func (s *Session) warningOnce() *Session {
	next, said := *s, map[string]bool{}
	next.Warn = func(message string) {
		if !said[message] {
			s.Warn(message)
		}
		said[message] = true
	}
	return &next
}

// cannotLeave is true for a claim that cannot leave, because what it was made for stays.
func (a *adoption) cannotLeave(m *move) bool {
	if !m.Derived || m.from == nil || m.from.Named() == a.to {
		return false
	}
	through := m.from.Objects[m.object.Ref].MadeFor
	if through == nil || a.moving(through.Ref) {
		return false
	}
	a.Warn(fmt.Sprintf("%s stays with %s, for which it was made. It goes to the release that next has a %s of that name.", m.object.Ref, through.Ref, through.Ref.Kind))
	return true
}

func (a *adoption) refs() []object.Ref {
	refs := make([]object.Ref, len(a.moves))
	for i, m := range a.moves {
		refs[i] = m.object.Ref
	}
	return refs
}

// oldReleases lists the releases that lose an object.
func (a *adoption) oldReleases() (oldReleases []*inventory.App) {
	for _, m := range a.moves {
		for _, r := range append(slices.Clip(m.listers), m.from) {
			if r != nil && r.Named() != a.to && !slices.ContainsFunc(oldReleases, func(other *inventory.App) bool { return other.Key == r.Key }) {
				oldReleases = append(oldReleases, r)
			}
		}
	}
	return oldReleases
}

// job adds to the objects the marked ones that the release knows. Without a Retention nothing
// else shows the engine that a Secret's claim is still kept.
func (a *adoption) job(key object.AppKey, refs []object.Ref) job {
	for _, inv := range a.inventories {
		if i := slices.IndexFunc(inv.Apps, func(r *inventory.App) bool { return r.Key == key }); i >= 0 {
			for ref, seen := range inv.Apps[i].Objects {
				if o := seen.Object; o != nil && o.HasKeepKeys() && (!seen.OwnedElsewhere || !inv.Apps[i].LeadsBack(o)) {
					refs = append(refs, ref)
				}
			}
		}
	}
	return job{key: key, refs: refs}
}

func (a *adoption) settleOldReleases(ctx context.Context) error {
	for _, old := range a.oldReleases() {
		if !a.DryRun {
			if _, _, err := a.converge(ctx, a.job(old.Key, nil)); err != nil {
				return err
			}
		}
	}
	return nil
}

// advise tells of what the tools will not do by themselves.
func (a *adoption) advise(ctx context.Context) {
	var oldReleases []*app.Snapshot
	for _, old := range a.oldReleases() {
		oldReleases = append(oldReleases, old.Snapshot)
		switch listed := slices.ContainsFunc(a.moves, func(m *move) bool {
			return slices.ContainsFunc(m.listers, func(r *inventory.App) bool { return r.Key == old.Key })
		}); {
		case listed && uneditable(old):
			a.Warn(fmt.Sprintf("The record of %s cannot be edited, so %s may take the objects back until that is removed or stops rendering them. The guard protects them meanwhile.",
				old.Key.Title(), old.Parent.Tool))
		case listed:
			a.Warn(fmt.Sprintf("Release %s no longer lists what was adopted. An upgrade of it that still renders that will fail on ownership.", old.Key))
		}
	}
	for _, adopter := range app.Each[helm.Adopter](a.Client.Tools()) {
		if advice := adopter.AfterAdoption(ctx, asker{a.Session}, a.parent, oldReleases); advice != "" {
			a.Warn(advice)
		}
	}
}
