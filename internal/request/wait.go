package request

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/plan"
)

// A Retention's Ready says nothing of a revision that the controller has not seen. So `keeper wait` looks at the app itself,
// and passes only when the Retention is Ready and agrees with that look.

// NotHeldError is a finding: a keep does not hold. Any other error of Await means that it could not tell.
type NotHeldError struct {
	// Why is a sentence.
	Why string
	// passing is true if waiting may end it.
	passing bool
}

func (e NotHeldError) Error() string { return e.Why }

func notHeldYet(format string, args ...any) error {
	return NotHeldError{Why: fmt.Sprintf(format, args...), passing: true}
}

// Await returns the kept objects of the apps among the targets, and the other targets, once all their keeps hold. It writes nothing.
func (s *Session) Await(ctx context.Context, targets Targets) (held []Outcome, err error) {
	found, err := s.locateAll(ctx, targets)
	switch {
	case err != nil:
		return nil, err
	case found.nothingHere():
		return nil, found.undone("wait")
	case s.guard.Assumed != "" && !s.guard.Installed:
		return nil, errors.New("cannot tell whether Keeper's guard is on: " + s.guard.Assumed)
	case s.guard.Settings.Audit:
		return nil, NotHeldError{Why: app.AuditNotice().Message}
	case !s.guard.Enforced():
		return nil, NotHeldError{Why: "Keeper's guard is not enforced in this cluster. Run: keeper install"}
	}
	jobs, err := s.sort(ctx, found.objects)
	if err != nil {
		return nil, err
	}
	for _, key := range found.apps {
		jobs = addJob(jobs, key)
	}
	// An object of no app may be kept only once its dependent's app has had its turn.
	slices.SortStableFunc(jobs, func(a, b job) int { return slices.Index(found.apps, b.key) - slices.Index(found.apps, a.key) })
	for _, job := range jobs {
		job.tagged = found.onlyTags[job.key]
		kept, err := s.awaitApp(ctx, job)
		if err != nil {
			return held, err
		}
		for _, o := range kept {
			if slices.Contains(found.apps, job.key) || slices.Contains(job.refs, o.ObjectReference) {
				held = append(held, o)
			}
		}
	}
	return held, found.undone("wait")
}

// locateAll waits until each parent under the targets has an app, as a HelmRelease has once Flux begins to install it.
func (s *Session) locateAll(ctx context.Context, targets Targets) (located, error) {
	quiet := *s
	quiet.Warn = func(string) {}
	for last := error(nil); ; {
		found, err := quiet.locate(ctx, targets, true)
		switch {
		case ctx.Err() != nil && last != nil:
			return found, last
		case err != nil || found.leftOut == nil:
			return found, err
		}
		if last = fmt.Errorf("cannot tell what is to be kept of %w", found.leftOut); apierrors.IsForbidden(last) || !pause(ctx) {
			return found, last
		}
	}
}

func (s *Session) awaitApp(ctx context.Context, job job) ([]Outcome, error) {
	e := s.engine(job.all())
	e.Thorough, e.OnlyLooks = true, true
	last := fmt.Errorf("the cluster has not answered in time about %s", job.key.Title())
	for {
		snapshot, err := observe(ctx, e, job.key)
		if ctx.Err() != nil {
			return nil, last
		}
		if err != nil {
			return nil, err
		}
		kept, err := s.held(snapshot, job.refs)
		if finding, _ := errors.AsType[NotHeldError](err); !finding.passing {
			return kept, err
		}
		if last = err; !pause(ctx) {
			return nil, last
		}
	}
}

// held lists what one look shows kept, or says why that does not hold.
func (s *Session) held(snapshot *app.Snapshot, named []object.Ref) (kept []Outcome, err error) {
	title, fresh := phrase.Capitalized(snapshot.Key.Title()), plan.New(snapshot)
	if snapshot.Busy() || snapshot.Removing() {
		return nil, notHeldYet("%s is %s.", title, snapshot.Head().Status)
	}
	if fresh.Ignored && len(snapshot.Memory().Kept) > 0 {
		return nil, NotHeldError{Why: app.NotCoveredNotice(snapshot.Key.Title()).Message}
	} else if fresh.Ignored {
		s.Warn(app.NotCoveredNotice(snapshot.Key.Title()).Message)
	} else if err := hiddenRequests(snapshot); err != nil {
		return nil, err
	}
	if fresh.Report != nil {
		if err := agrees(snapshot, fresh.Report); err != nil {
			return nil, err
		}
		for _, o := range slices.DeleteFunc(fresh.Report.Objects, func(o v1alpha1.ObjectStatus) bool { return !plan.Keeps(o) }) {
			outcome := newOutcome(snapshot.Key, o.ObjectReference, true, false)
			if outcome.State = o.State; o.Until != nil {
				outcome.Until = o.Until.UTC()
			}
			kept = append(kept, outcome)
		}
	}
	for _, ref := range named {
		switch o := snapshot.Objects[ref].Object; {
		case o == nil || !s.guard.Keeps(o):
			return nil, NotHeldError{Why: fmt.Sprintf("%s is not kept. To keep it, run: %s", ref, app.ObjectCommand("keep", ref))}
		case fresh.Report.State(ref) == "": // another app keeps it, as a dependency
			outcome := newOutcome(snapshot.Key, ref, true, false)
			outcome.State = v1alpha1.StateGuarded
			kept = append(kept, outcome)
		}
	}
	return kept, nil
}

// hiddenRequests names something unread that may ask for a keep. What only a kept object brings along, the Retention vouches for.
func hiddenRequests(snapshot *app.Snapshot) error {
	for _, unread := range snapshot.Unread {
		broughtAlong := unread.Kind == object.VolumeKind || unread.Kind == object.NamespaceKind || unread.Kind == object.CRDKind
		if !broughtAlong || slices.ContainsFunc(snapshot.Content().Entries, func(e app.Entry) bool { return e.Ref.GroupKind() == unread.Kind }) {
			return fmt.Errorf("cannot tell what is to be kept of %s: %s", snapshot.Key.Title(), unread)
		}
	}
	return nil
}

// agrees returns nil if the Retention is Ready, and says of each kept object what the fresh report does.
func agrees(snapshot *app.Snapshot, fresh *plan.Report) error {
	objects, r := slices.Concat(fresh.Objects, fresh.Dependencies), snapshot.Retention
	if len(fresh.Notices) > 0 && fresh.Notices[0].Level == app.Stalled && len(objects) == 0 {
		return notHeldYet("%s", fresh.Notices[0].Message)
	}
	if r == nil && len(objects) == 0 {
		return nil
	}
	behind := notHeldYet("Keeper's controller has not caught up with %s. See that it runs: %s",
		snapshot.Key.Title(), phrase.Command("kubectl", "get", "pods", "-n", object.Namespace))
	if r == nil || r.Status.ObservedGeneration != r.Generation || r.Status.Revision != fresh.Revision {
		return behind
	}
	if ready := apimeta.FindStatusCondition(r.Status.Conditions, meta.ReadyCondition); ready == nil {
		return behind
	} else if !apimeta.IsStatusConditionTrue(r.Status.Conditions, meta.ReadyCondition) {
		return NotHeldError{Why: ready.Message, passing: true}
	}
	reported := map[object.Ref]v1alpha1.State{}
	for _, o := range slices.Concat(r.Status.Objects, r.Status.Dependencies) {
		reported[o.ObjectReference] = o.State
	}
	// A status lists only so many objects, and counts them all.
	if r.Status.Kept < fresh.Kept() || slices.ContainsFunc(objects, func(o v1alpha1.ObjectStatus) bool {
		state, listed := reported[o.ObjectReference]
		return o.State == v1alpha1.StatePending || listed && o.State != v1alpha1.StateUnknown && state != o.State
	}) {
		return behind
	}
	return nil
}
