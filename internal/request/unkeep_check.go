package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// checkLocks refuses, before any write and with --force too, what a locked policy would not let happen.
func (t *unkeeping) checkLocks() error {
	locked := map[string][]object.Ref{}
	for ref, standing := range t.standings {
		if standing.LockedBy != "" && (t.named(ref) || t.wholeNamespace() || t.force) {
			locked[standing.LockedBy] = append(locked[standing.LockedBy], ref)
		}
	}
	var err error
	for _, policy := range slices.Sorted(maps.Keys(locked)) {
		err = errors.Join(err, fmt.Errorf("no keep was taken back, because %s is locked, and keeps %s. Ask whoever administers that policy to except what is to go",
			phrase.OneLine(policy), inOrder(locked[policy])))
	}
	return err
}

// checkDependents leaves in each standing only the dependents that will stay kept, and refuses to put those at risk.
func (t *unkeeping) checkDependents(ctx context.Context) (err error) {
	refs := slices.SortedFunc(maps.Keys(t.standings), object.CompareRefs)
	for _, ref := range refs {
		if kind := ref.GroupKind(); kind == object.NamespaceKind || kind == object.CRDKind {
			err = errors.Join(err, t.addContents(ctx, ref))
		}
	}
	t.findStayingKept()
	for _, ref := range refs {
		standing := t.standings[ref]
		standing.Dependents = slices.DeleteFunc(standing.Dependents, t.letsGo)
		t.standings[ref] = standing
		switch risked := inOrder(standing.Dependents); {
		case risked == "" || !t.overrules(ref):
		case t.force:
			t.Warn(fmt.Sprintf("Without %s, these kept objects are at risk: %s.", ref, risked))
		default:
			err = errors.Join(err, fmt.Errorf("%s is kept for the sake of: %s. Take those keeps back, or put them at risk with --force", ref, risked))
		}
	}
	return err
}

// addContents completes the dependents of a Namespace or a CRD, of which the engine needs only one.
func (t *unkeeping) addContents(ctx context.Context, container object.Ref) error {
	standing := t.standings[container]
	if len(standing.Dependents) > 0 {
		contents, _ := t.Client.Live().Contents(ctx, container)
		for _, o := range contents {
			if t.guard.Settings.KeepsDependencies(o) && !slices.Contains(standing.Dependents, o.Ref) {
				standing.Dependents = append(standing.Dependents, o.Ref)
			}
		}
	}
	if standing.DependentsUnknown {
		const unknown = "it may hold kept objects that cannot be listed"
		if t.named(container) && !t.force {
			return fmt.Errorf("%s stays guarded, because %s. To put those at risk, give --force", container, unknown)
		}
		standing.Asking, standing.AskingKeepsDependencies = cmp.Or(standing.Asking, unknown), true
	}
	t.standings[container] = standing
	return nil
}

// findStayingKept finds the chosen objects that will go on holding their dependencies: something
// goes on asking for them, or another object that stays depends on them.
func (t *unkeeping) findStayingKept() {
	for found := true; found; {
		found = false
		for ref, standing := range t.standings {
			needed := slices.ContainsFunc(standing.Dependents, func(dependent object.Ref) bool { return !t.letsGo(dependent) })
			if !t.stayingKept[ref] && (standing.AskingKeepsDependencies || needed) && !t.overrules(ref) {
				t.stayingKept[ref], found = true, true
			}
		}
	}
}

// letsGo reports whether an object holds no dependency once this command is done.
func (t *unkeeping) letsGo(ref object.Ref) bool {
	_, chosen := t.standings[ref]
	return chosen && !t.stayingKept[ref]
}

// freed reports whether this command frees an object. It overrules a chart's keep that is in nobody's way only if it is named.
func (t *unkeeping) freed(ref object.Ref) bool {
	standing := t.standings[ref]
	return t.letsGo(ref) && (standing.Asking == "" || standing.AskingKeepsDependencies || len(standing.Dependents) > 0 || t.named(ref))
}

// checkListers refuses to free an adopted object while only the guard stops its old app from deleting it.
func (t *unkeeping) checkListers(ctx context.Context) (err error) {
	for _, job := range t.jobs {
		for _, ref := range job.refs {
			if t.was[ref] == nil {
				continue
			}
			key, listed := t.was[ref].ListedBy()
			if !listed || key == job.key {
				continue
			}
			old, failed := observe(ctx, t.engine(nil), key)
			if failed != nil && !t.force {
				return fmt.Errorf("see whether %s still lists %s: %w", key.Title(), ref, failed)
			}
			if failed != nil || old.Gone() || old.Readable() && !old.Content().Lists(ref) {
				continue
			}
			if t.force {
				t.Warn(fmt.Sprintf("Release %s still lists %s, and can now delete it.", key, ref))
			} else {
				err = errors.Join(err, fmt.Errorf("%s was adopted from %s, which still lists it and could delete it. Remove that release first, or give --force", ref, key.Title()))
			}
		}
	}
	return err
}

// replacement is an object that its tool would replace once it is free.
type replacement struct {
	app.Notice
	decide.Standing
}

// checkReplacements refuses to free an object that its tool has been trying to replace. It is for one that was named,
// since a refusal's advice names it. Whoever frees it along with others gets a warning.
func (t *unkeeping) checkReplacements() (err error) {
	for _, r := range t.replacements {
		onlyForThese := r.Asking == "" && !r.Remembered && len(r.Dependents) > 0 &&
			!slices.ContainsFunc(r.Dependents, func(ref object.Ref) bool { return !t.letsGo(ref) })
		switch ref := r.Replaces; {
		case !t.freed(ref) && !onlyForThese:
		case t.force || !t.named(ref):
			t.Warn(fmt.Sprintf("Once %s is free, its tool will replace it, and its contents will be lost.", ref))
		default:
			err = errors.Join(err, fmt.Errorf("no keep was taken back. %s To free it all the same, give --force", r.Message))
		}
	}
	return err
}
