// Package reclaim is the controller's part of the trash: it keeps the hold in step with the rules, and makes the writes that core/trash plans.
package reclaim

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/enforce"
	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/metrics"
	"keeper.dev/keeper/internal/policy"
)

const (
	// A round is put off by shortestPause, or by as long as the last one's planning has taken, so that many changes share one.
	shortestPause = 13 * time.Millisecond
	// After a failure the wait grows with the time that the trouble has lasted, within these bounds.
	firstRetry, lastRetry = 250 * time.Millisecond, time.Minute
	// longestSleep bounds a timer, which does not run while the machine is suspended.
	longestSleep = time.Hour
	roundTimeout = 2 * time.Minute
)

// Controller is what a Worker needs of the controller.
type Controller interface {
	engine.Reporter
	Settings() object.Settings
	// FreshSettings asks the API server.
	FreshSettings(ctx context.Context) (object.Settings, error)
}

// Worker looks at all volumes in each round. Its rounds run in one goroutine, and make no request while nothing is due.
type Worker struct {
	// Patience is that with the troubles of a Ready TrashPolicy. It has to be set before Run.
	Patience policy.Patience

	cache      *cluster.Cache
	enforcer   *enforce.Enforcer
	controller Controller
	metrics    *metrics.Trash
	due        chan struct{}

	witness  witness
	vanished vanished
	writer   writer
	// holdWaits says why the hold cannot be given the rules that are wanted. It is nil if it can.
	holdWaits atomic.Pointer[string]
	// caughtUp is set once the hold has been current. Until then it may be that of earlier, narrower settings.
	caughtUp atomic.Bool
	// told says when each waiting claim has last had its event.
	told map[waitingKey]time.Time
}

// New makes no request.
func New(cache *cluster.Cache, enforcer *enforce.Enforcer, controller Controller, gauges *metrics.Trash) *Worker {
	return &Worker{cache: cache, enforcer: enforcer, controller: controller, metrics: gauges, due: make(chan struct{}, 1),
		writer: writer{client: cache, reporter: controller}}
}

// Sources are what the cache has to watch for a Worker, besides the metadata of claims and Namespaces.
func Sources(v *object.Vocabulary) []app.Source {
	return []app.Source{trash.Volumes(v), trash.Claims, trash.Classes, trash.Policies}
}

// Kinds are those without which a Worker cannot work.
func Kinds() []schema.GroupKind {
	return []schema.GroupKind{object.VolumeKind, object.ClaimKind, object.NamespaceKind, trash.Policies.Kind}
}

// Poke asks for a round.
func (w *Worker) Poke() {
	select {
	case w.due <- struct{}{}:
	default:
	}
}

// Saw is told of each change that a watch delivers. It does not block.
func (w *Worker) Saw(old, next *cluster.Entry) {
	e := cmp.Or(next, old)
	switch kind := e.Object.Ref.GroupKind(); {
	case old == nil && e.Digest == nil && trash.MayMakeClaims(kind):
		// It may be what leads from a claim to its app, for the volume's note.
	case !slices.Contains(Kinds(), kind) && kind != trash.Classes.Kind:
		return
	case kind == object.ClaimKind && e.Digest == nil && (next == nil || e.Object.Deleting):
		// A list after an outage does not tell when a deletion was made.
		w.witness.saw(e.Object, old != nil && !old.Object.Deleting && w.cache.Behind(Kinds()) == nil)
	case kind == object.VolumeKind && e.Digest != nil && next == nil:
		w.vanished.add(e.Digest.Value.(*trash.Volume))
	}
	w.Poke()
}

// Ready returns nil if a canary has shown that the API server holds volumes by this controller's settings, or if it is not meant to.
func (w *Worker) Ready() error {
	switch hold, waits := w.enforcer.Hold.State(), w.holdWaits.Load(); {
	case w.controller.Settings().Audit:
		return nil
	case waits != nil:
		return errors.New("the trash's admission policy stays as it is, since the change would let a disk be wiped before its time in the trash is up: " + *waits)
	case hold.Problem != "" && (!hold.Enforced() || hold.Latest().Encode() != hold.Stored().Encode()):
		return errors.New(hold.Problem)
	case hold.Enforced() && (w.caughtUp.Load() || hold.Current()):
		w.caughtUp.Store(true)
		return nil
	}
	return errors.New("the API server does not enforce the trash's admission policy yet")
}

// Run serves until ctx ends.
func (w *Worker) Run(ctx context.Context) {
	var (
		failingSince time.Time
		lastProblem  string
		done         outcome
		err          error
	)
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(shortestPause, done.planning)):
		}
		select {
		case <-w.due:
		default:
		}
		done, err = w.round(ctx)
		if problem := phrase.Cause(err); problem != lastProblem && ctx.Err() == nil {
			if lastProblem = problem; err != nil {
				log.FromContext(ctx).Error(err, "cannot finish the work on the trash")
			}
		}
		wait := longestSleep
		done.dueAt(w.Patience.Due())
		if !done.due.IsZero() {
			wait = min(wait, time.Until(done.due))
		}
		if err == nil {
			failingSince = time.Time{}
		} else {
			failingSince = cmp.Or(failingSince, time.Now())
			wait = min(wait, retryAfter(failingSince))
		}
		select {
		case <-ctx.Done():
			return
		case <-w.due:
		case <-time.After(wait):
		}
	}
}

func retryAfter(failingSince time.Time) time.Duration {
	return min(max(time.Since(failingSince), firstRetry), lastRetry)
}

// outcome is what a round leaves for the next.
type outcome struct {
	// due is when the next is needed although nothing has changed. It is zero if never.
	due      time.Time
	planning time.Duration
}

func (o *outcome) dueAt(times ...time.Time) {
	for _, t := range times {
		if !t.IsZero() && (o.due.IsZero() || t.Before(o.due)) {
			o.due = t
		}
	}
}

func (w *Worker) round(ctx context.Context) (done outcome, err error) {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	hold := w.enforcer.Hold.State()
	if len(hold.InForce) == 0 {
		return done, nil // the enforcer tells once it has read the hold
	}
	began := time.Now()
	seen, err := w.look(ctx, w.cache, hold)
	if err != nil {
		return done, errors.Join(err, w.reportBlind(ctx, err))
	}
	done.planning = min(time.Since(began), time.Second)

	// Whatever could cost a disk is planned again from fresh reads: a purge, and a change of the hold, which may release what it holds now.
	fresh := hold.Stored().Exists() && hold.Latest().Encode() != seen.with.Wanted.Encode() || w.writer.wouldPurge(seen.plan)
	if fresh {
		if seen, err = w.look(ctx, w.cache.Listing(""), hold); err != nil {
			return done, err
		}
	} else if err := w.confirmGone(ctx, &seen); err != nil {
		return done, err
	}

	left, retryAt, err := w.writer.apply(ctx, seen.plan, fresh)
	w.changeHold(seen, hold, left)
	w.tellOfVanished(ctx, seen.Cluster)
	w.metrics.Set(seen.Cluster)
	done.dueAt(seen.plan.Due, retryAt, w.tellWaitingClaims(seen.Cluster))
	return done, errors.Join(err, w.writeStatus(ctx, seen, left))
}

// changeHold asks for the rules that are wanted, unless a volume whose write is still to be made would lose by them.
func (w *Worker) changeHold(seen view, hold enforce.HoldState, left []leftOver) {
	var why *string
	waits := false
	for _, l := range left {
		if l.Urgent && l.Annotations[trash.LetGoKey] == nil && seen.Shortchanges(l.Volume, hold.Stored(), seen.with.Wanted) {
			if waits = true; l.failure != "" {
				why = &l.failure
			}
		}
	}
	if w.holdWaits.Store(why); !waits {
		w.enforcer.Hold.Set(seen.with.Wanted)
	}
}
