package reclaim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/trashcan"
)

const (
	// mostWrites bounds a round, so that a held volume does not wait behind the notes of all the others.
	mostWrites     = 200
	parallelWrites = 8
)

// writer applies plans, and remembers how the last write to each volume has ended.
type writer struct {
	client   cluster.Cluster
	reporter engine.Reporter
	last     map[types.UID]attempt
}

// attempt is a write to one version of a volume.
type attempt struct {
	resourceVersion string
	// err is nil if it has succeeded.
	err error
	// retryAt is when to try again if the volume is still seen at that version, and since when it has been so.
	retryAt, since time.Time
}

// leftOver is a change that is planned, and not made.
type leftOver struct {
	*trash.Change
	// failure is empty if it is only a matter of time.
	failure string
}

// isDue is false while the cache is behind the last write, and for a while after one has failed.
func (w *writer) isDue(v *trash.Volume) bool {
	last := w.last[v.UID]
	return last.resourceVersion != v.ResourceVersion || !time.Now().Before(last.retryAt)
}

// canWait is for one plan. It passes as many notes as a round can write.
func (w *writer) canWait() func(*trash.Volume) bool {
	due := 0
	return func(v *trash.Volume) bool {
		if !w.isDue(v) {
			return true
		}
		due++
		return due > mostWrites
	}
}

func (w *writer) wouldPurge(plan trash.Plan) bool {
	return slices.ContainsFunc(plan.Changes, func(change trash.Change) bool { return change.Purpose == trash.PurposePurge && w.isDue(change.Volume) })
}

// apply makes a purge only if the plan is from fresh reads. It also says when something that is left will be due.
func (w *writer) apply(ctx context.Context, plan trash.Plan, fresh bool) (left []leftOver, retryAt time.Time, err error) {
	made := w.write(ctx, plan, fresh)
	var next outcome
	earlier := w.last
	w.last = map[types.UID]attempt{}
	for i := range plan.Changes {
		change := &plan.Changes[i]
		v := change.Volume
		a := earlier[v.UID]
		if made[i] != nil {
			a = *made[i]
		}
		if a.resourceVersion != v.ResourceVersion {
			a = attempt{err: app.ErrStale, retryAt: time.Now()} // its turn has not come
		} else {
			w.last[v.UID] = a
		}
		switch next.dueAt(a.retryAt); {
		case a.err == nil && made[i] != nil:
			w.announce(ctx, *change)
		case errors.Is(a.err, app.ErrStale):
			left = append(left, leftOver{Change: change})
		case a.err != nil:
			left = append(left, leftOver{change, fmt.Sprintf("%s cannot be changed: %s", v.Ref(), phrase.Cause(a.err))})
			err = cmp.Or(err, errors.New(left[len(left)-1].failure))
		}
	}
	for _, patch := range plan.Claims {
		if _, failed := w.client.Patch(ctx, patch, patch.Object.ResourceVersion); failed != nil && !errors.Is(failed, app.ErrStale) {
			err = cmp.Or(err, fmt.Errorf("%s cannot be changed: %s", patch.Object.Ref, phrase.Cause(failed)))
		}
	}
	return left, next.due, err
}

// write makes the changes that are due, up to a round's limit. It returns the attempts by the changes' places in the plan.
func (w *writer) write(ctx context.Context, plan trash.Plan, fresh bool) map[int]*attempt {
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	made := map[int]*attempt{}
	for i, change := range plan.Changes {
		v := change.Volume
		if len(made) == mostWrites || !w.isDue(v) || change.Annotations == nil || change.Purpose == trash.PurposePurge && !fresh {
			continue
		}
		a := &attempt{resourceVersion: v.ResourceVersion, since: time.Now()}
		if last := w.last[v.UID]; last.resourceVersion == v.ResourceVersion {
			a.since = last.since
		}
		made[i] = a
		group.Go(func() error {
			a.err = trashcan.Apply(ctx, w.client, change)
			a.retryAt = time.Now().Add(retryAfter(a.since))
			return nil
		})
	}
	_ = group.Wait() // failures are in the attempts
	return made
}

func (w *writer) announce(ctx context.Context, change trash.Change) {
	if change.Message == "" {
		return
	}
	v := change.Volume
	log.FromContext(ctx).Info("applied", "action", change.Purpose, "volume", v.Name, "detail", change.Message)
	note := v.LastNote()
	event := engine.Event{On: eventTarget(v.Ref(), v.UID), Warning: change.Purpose == trash.PurposeWarn, Reason: string(change.Purpose), Message: change.Message}
	event.AlertAs = engine.EventTarget(w.client, cmp.Or(change.Note, &note).Parent)
	if change.Purpose == trash.PurposeTrash {
		event.Saved, event.SavedFrom = 1, engine.SavedFromClaim
	}
	w.reporter.Event(event)
}

// eventTarget is for a claim or a volume.
func eventTarget(ref object.Ref, uid types.UID) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: ref.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name, UID: uid},
	}
}
