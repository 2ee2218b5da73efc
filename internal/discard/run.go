package discard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/request"
)

const (
	manager      = "keeper-discard"
	pollInterval = 200 * time.Millisecond
)

// rehearse tries each deletion and the unkeep as dry runs.
func (p *Plan) rehearse(ctx context.Context) error {
	for _, l := range withAction(p.leftovers, Delete) {
		// The API server checks rights before admission, so a refusal by the guard shows that the user has them.
		if err := p.delete(ctx, l, metav1.DryRunAll); err != nil && !app.IsRefusal(err.Error()) {
			return err
		}
	}
	dry := *p.session
	dry.DryRun = true
	return p.unkeep(ctx, &dry)
}

// Run takes the keeps back, deletes, and waits until the objects have gone. If it fails, it marks the objects
// that were kept and are not deleted. If it is killed, the same request finds the rest.
func (p *Plan) Run(ctx context.Context) error {
	for _, l := range withAction(p.leftovers, Delete) {
		err := p.patch(ctx, l, func(o *object.Object) (object.Patch, error) {
			patch := object.Patch{Object: o, Manager: manager}
			patch.Want(object.Annotation(object.DiscardingKey), noteOf(l.origin))
			return patch, nil
		})
		// What is not kept needs no note to be found again, and no right to patch it.
		if err != nil && (l.kept || !apierrors.IsForbidden(err)) {
			return fmt.Errorf("no keep was taken back and nothing was deleted, because %s cannot be annotated: %w", l.Ref, err)
		}
	}
	if err := p.freeAndDelete(ctx); err != nil {
		return errors.Join(fmt.Errorf("the discard is not complete, and can be run again: %w", err), p.markAgain(ctx))
	}
	return nil
}

func (p *Plan) freeAndDelete(ctx context.Context) error {
	if err := p.unkeep(ctx, p.session); err != nil {
		return err
	}
	going := withAction(p.leftovers, Delete)
	slices.SortStableFunc(going, func(a, b *leftover) int { return cmp.Compare(turn(a.Ref), turn(b.Ref)) })
	// The guard's refusal has hidden any other, such as a webhook's. And it may take the guard a moment to let go.
	for _, l := range going {
		if err := until(ctx, func() (bool, error) {
			err := p.delete(ctx, l, metav1.DryRunAll)
			return err == nil || !app.IsRefusal(err.Error()), err
		}); err != nil {
			return err
		}
	}
	for _, l := range going {
		if err := p.delete(ctx, l); err != nil {
			return err
		}
		l.deleted = true
	}
	return until(ctx, func() (bool, error) { return p.haveGone(ctx, going) })
}

// turn orders the deletions, so that no claim or resource is left without its password or its container.
func turn(ref object.Ref) int {
	switch {
	case isContainer(ref):
		return 2
	case ref.GroupKind() == object.SecretKind:
		return 1
	}
	return 0
}

func (p *Plan) unkeep(ctx context.Context, session *request.Session) error {
	targets := request.Targets{Itself: true, Releases: p.appKeeps}
	for _, l := range withAction(p.leftovers, Delete, FollowClaim) {
		if (l.kept || l.Tagged()) && !l.Deleting {
			targets.Objects = append(targets.Objects, l.Ref)
		}
	}
	if len(targets.Objects) == 0 {
		return nil
	}
	if _, err := session.Unkeep(ctx, targets, false); err != nil {
		return fmt.Errorf("keeper unkeep fails: %w", err)
	}
	return nil
}

// delete takes an object that has gone for deleted, but not one that has been replaced.
func (p *Plan) delete(ctx context.Context, l *leftover, dryRun ...string) error {
	options := l.deleteOptions()
	options.DryRun = dryRun
	switch err := p.session.Client.DeleteByName(ctx, l.Ref, options); {
	case err == nil, apierrors.IsNotFound(err):
		return nil
	case apierrors.IsConflict(err):
		return fmt.Errorf("%s cannot be deleted: %w", l.Ref, errReplaced)
	default:
		return fmt.Errorf("%s cannot be deleted: %w", l.Ref, err)
	}
}

// haveGone is a try for until. Its error names the objects that are still there.
func (p *Plan) haveGone(ctx context.Context, deleted []*leftover) (done bool, waiting error) {
	for _, l := range deleted {
		if l.vanished {
			continue
		}
		switch o, err := p.session.Client.Get(ctx, l.Ref); {
		case apierrors.IsNotFound(err), err == nil && o.UID != l.UID:
			l.vanished = true
		case err != nil:
			return true, fmt.Errorf("see whether %s has gone: %w", l.Ref, err)
		default:
			finalizers := phrase.OneLine(strings.Join(o.Finalizers, ", "))
			waiting = errors.Join(waiting, fmt.Errorf("%s is still being deleted, and waits for %s", l.Ref, cmp.Or(finalizers, "what it holds")))
		}
	}
	return waiting == nil, waiting
}

// until repeats a try until that is done. When time is up, it returns the error of the last whole try.
func until(ctx context.Context, try func() (done bool, err error)) (last error) {
	for {
		done, err := try()
		if ctx.Err() != nil && err != nil {
			return cmp.Or(last, err)
		}
		if last = err; done {
			return err
		}
		select {
		case <-ctx.Done():
			return last
		case <-time.After(pollInterval):
		}
	}
}
