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
	purpose         trash.Purpose
	// err is nil if it has succeeded.
	err error
	// retryAt is when to try again if the volume is still seen at that version, and since when it has been so.
	retryAt, since time.Time
}

// leftOver is a change that is planned, and not made.
type leftOver struct {
	trash.Change
	// failure is empty if it is only a matter of time.
	failure string
}

// isDue is false while the cache is behind the last write, and for a while after one has failed.
func (w *writer) isDue(v *trash.Volume) bool {
	last := w.last[v.UID]
	return last.resourceVersion != v.ResourceVersion || !time.Now().Before(last.retryAt)
}

func (w *writer) wouldPurge(plan trash.Plan) bool {
	return slices.ContainsFunc(plan.Changes, func(change trash.Change) bool { return change.Purpose == trash.PurposePurge && w.isDue(change.Volume) })
}

// apply makes a purge only if the plan is from fresh reads. It also says when something that is left will be due.
func (w *writer) apply(ctx context.Context, plan trash.Plan, fresh bool) (left []leftOver, retryAt time.Time, err error) {
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	attempts, writes := make([]attempt, len(plan.Changes)), 0
	for i, change := range plan.Changes {
		v, last := change.Volume, w.last[change.Volume.UID]
		if last.resourceVersion != v.ResourceVersion {
			last = attempt{resourceVersion: v.ResourceVersion, err: app.ErrStale}
		}
		if attempts[i] = last; !time.Now().Before(last.retryAt) && writes < mostWrites && (fresh || change.Purpose != trash.PurposePurge) {
			writes++
			group.Go(func() error {
				since := cmp.Or(last.since, time.Now())
				attempts[i] = attempt{v.ResourceVersion, change.Purpose, trashcan.Apply(ctx, w.client, change), time.Now().Add(retryAfter(since)), since}
				return nil
			})
		} else {
			attempts[i].purpose = ""
		}
	}
	_ = group.Wait() // failures are in the attempts

	var next outcome
	w.last = make(map[types.UID]attempt, len(attempts))
	for i, change := range plan.Changes {
		a := attempts[i]
		w.last[change.Volume.UID] = a
		next.dueAt(cmp.Or(a.retryAt, time.Now()))
		switch {
		case a.err == nil && a.purpose != "":
			w.announce(ctx, change)
		case errors.Is(a.err, app.ErrStale):
			left = append(left, leftOver{Change: change})
		case a.err != nil:
			left = append(left, leftOver{change, fmt.Sprintf("%s cannot be changed: %s", change.Volume.Ref(), phrase.Cause(a.err))})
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

func (w *writer) announce(ctx context.Context, change trash.Change) {
	if change.Message == "" {
		return
	}
	v := change.Volume
	log.FromContext(ctx).Info("applied", "action", change.Purpose, "volume", v.Name, "detail", change.Message)
	w.reporter.Event(engine.Event{On: eventTarget(v.Ref(), v.UID), Warning: change.Purpose == trash.PurposeWarn, Reason: string(change.Purpose), Message: change.Message})
}

// eventTarget is for a claim or a volume.
func eventTarget(ref object.Ref, uid types.UID) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: ref.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name, UID: uid},
	}
}
