package request

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

var (
	errAudit     = errors.New("the guard is in audit mode; to enforce, run: keeper install --mode enforce")
	errUncovered = errors.New("its namespace is not one that Keeper was installed for; see keeper install --help")

	errUnguardable = errors.New("no guard can refuse its deletion, since Kubernetes exempts its kind from admission")
)

// Keep returns once the targets are kept. After an error, the outcomes are of the objects that are.
func (s *Session) Keep(ctx context.Context, targets Targets, marking object.Marking) (done []Outcome, err error) {
	if !marking.Until.IsZero() && !s.guard.Installed {
		return nil, errors.New("--for needs Keeper's controller, which ends the keep. Leave it out, or run: keeper install")
	}
	found, err := s.locate(ctx, targets, true)
	if err != nil {
		return nil, err
	}
	if !found.nothingHere() {
		done, err = s.keepHere(ctx, found, marking)
	}
	s.warnOfNoLimit(done, marking)
	return done, errors.Join(err, found.undone("keep"))
}

// warnOfNoLimit names what was to be kept for a time, and has a keep that lasts. No command shortens a keep but unkeep.
func (s *Session) warnOfNoLimit(done []Outcome, marking object.Marking) {
	var lasting []object.Ref
	for _, o := range done {
		if o.Until.IsZero() && !marking.Until.IsZero() {
			lasting = append(lasting, o.ObjectReference)
		}
	}
	if len(lasting) > 0 {
		s.Warn(fmt.Sprintf("--for shortens no keep, so there is no time limit for %s. To set one, run keeper unkeep first.", inOrder(lasting)))
	}
}

func (s *Session) keepHere(ctx context.Context, found located, marking object.Marking) (done []Outcome, err error) {
	going, trashed, staying := s.byFate(ctx, found.objects)
	for _, o := range staying {
		if _, err := s.mark(o, marking); err != nil {
			return nil, err
		}
	}
	jobs, err := s.sort(ctx, staying)
	if err != nil {
		return nil, err
	}
	if err := s.checkKeepable(ctx, jobs); err != nil {
		return nil, err
	}
	// These come first, since their time is running out.
	disks, err := s.keepDisks(ctx, going, trashed, marking)
	// A request adds to an earlier one, of which only tags may be left. One for everything and for good needs no other.
	var earlier tagged
	if !marking.Until.IsZero() || !app.Everything(found.only) {
		earlier = s.findTagged(ctx, found.apps...)
	}
	for _, key := range found.apps {
		outcomes, failed := s.keepApp(ctx, job{key: key, tagged: earlier.byApp[key]}, found, marking)
		done, err = append(done, outcomes...), errors.Join(err, failed)
	}
	for _, job := range jobs {
		outcomes, failed := s.keepObjects(ctx, job, marking)
		done, err = append(done, outcomes...), errors.Join(err, failed)
	}
	if !s.guard.Enforced() && !s.DryRun && len(done) > 0 {
		what, it := done[0].String(), "it"
		if len(done) > 1 {
			what, it = "these objects", "them"
		}
		s.Warn(fmt.Sprintf("Helm now spares %s, but anything else can still delete %s. To stop that too, run: keeper install", what, it))
	}
	return append(disks, done...), err
}

// checkKeepable refuses, before any write, the objects for which the guard can do nothing.
func (s *Session) checkKeepable(ctx context.Context, jobs []job) error {
	var namespaces []object.Ref
	for _, job := range jobs {
		for _, ref := range job.refs {
			if object.Unguardable(ref) && job.key.Name == object.Unmanaged {
				return fmt.Errorf("%s cannot be kept: %w", ref, errUnguardable)
			}
			if namespace := object.NewRef(object.NamespaceKind, "", ref.Namespace); ref.Namespace != "" && !slices.Contains(namespaces, namespace) {
				namespaces = append(namespaces, namespace)
			}
		}
	}
	for ref, seen := range s.Client.Live().Look(ctx, namespaces) {
		if seen.Object != nil && seen.Object.Deleting {
			return fmt.Errorf("nothing in %s can be kept: it is being deleted", ref)
		}
	}
	return nil
}

func (s *Session) mark(o *object.Object, marking object.Marking) (object.Patch, error) {
	patch, err := object.MarkPatch(o, marking)
	switch {
	case s.guard.Settings.Audit:
		err = errAudit
	case !s.guard.Settings.Covers(o):
		err = errUncovered
	}
	if err != nil {
		return object.Patch{}, fmt.Errorf("%s cannot be kept: %w", o.Ref, err)
	}
	return patch, nil
}

func (s *Session) keepObjects(ctx context.Context, job job, marking object.Marking) (outcomes []Outcome, err error) {
	for _, ref := range job.refs {
		var patch object.Patch
		changed, failed := s.write(ctx, ref, func(o *object.Object) (_ object.Patch, err error) {
			patch, err = s.mark(o, marking)
			return patch, err
		})
		if err = errors.Join(err, failed); failed == nil {
			outcome := newOutcome(job.key, ref, true, changed)
			outcome.Until = patch.MarksUntil()
			outcomes = append(outcomes, outcome)
		}
	}
	outcomes, _, failed := s.verify(ctx, job, outcomes, s.checkHolds)
	return outcomes, errors.Join(err, failed)
}

// checkHolds says why a keep does not hold, if so.
func (s *Session) checkHolds(o Outcome, report *plan.Report) error {
	switch {
	case o.State == v1alpha1.StateSealed:
	case object.Unguardable(o.ObjectReference):
		return fmt.Errorf("%s is marked but not safe: %w", o.ObjectReference, errUnguardable)
	case o.State != v1alpha1.StateGuarded && o.State != v1alpha1.StateOrphaned:
		return fmt.Errorf("%s is marked, but the keep does not hold yet.%s", o.ObjectReference, firstNotice(report))
	case !s.guard.Enforced() && o.State == v1alpha1.StateGuarded:
		return fmt.Errorf("%s is marked but not safe: only the guard can hold it, and that is not enforced. Run: keeper install.%s",
			o.ObjectReference, firstNotice(report))
	}
	return nil
}
