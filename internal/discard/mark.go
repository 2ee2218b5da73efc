package discard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// markingPatience bounds the marking that follows a failure, which may have been the end of the command's time.
const markingPatience = 10 * time.Second

var errReplaced = errors.New("it is no longer the object that was shown")

// patch writes to the very object that was shown, from fresh reads, unless that has gone or is going.
func (p *Plan) patch(ctx context.Context, l *leftover, plan func(*object.Object) (object.Patch, error)) error {
	for {
		o, err := p.session.Client.Get(ctx, l.Ref)
		switch {
		case apierrors.IsNotFound(err), err == nil && o.Deleting:
			return nil
		case err != nil:
			return err
		case o.UID != l.UID:
			return errReplaced
		}
		patch, err := plan(o)
		if err != nil || patch.Empty() {
			return err
		}
		if _, err := p.session.Client.Patch(ctx, patch, o.ResourceVersion); !errors.Is(err, app.ErrStale) {
			return err
		}
	}
}

// markAgain keeps what a failure has left. Whatever kept it before may have been ended for good, so it takes a mark.
func (p *Plan) markAgain(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), markingPatience)
	defer cancel()
	var marked []object.Ref
	for _, l := range withAction(p.leftovers, Delete, FollowClaim) {
		// A volume or a container comes to be kept again for what depends on it. The Secret of a removed app does not.
		comesBack := !l.keptForItself && (l.action() == FollowClaim || isContainer(l.Ref))
		if !l.kept || comesBack || l.deleted || l.action() == FollowClaim && p.hasDeleted(l.volume.Claim) {
			continue
		}
		failed := p.patch(ctx, l, func(o *object.Object) (object.Patch, error) {
			marked = append(marked, l.Ref)
			return object.MarkPatch(o, object.Marking{Reason: l.Annotations[object.ReasonKey]})
		})
		if failed != nil && !errors.Is(failed, errReplaced) {
			marked = slices.DeleteFunc(marked, func(ref object.Ref) bool { return ref == l.Ref })
			err = errors.Join(err, fmt.Errorf("%s may no longer be kept (%s). To keep it, run: %s", l.Ref, phrase.Cause(failed), app.ObjectCommand("keep", l.Ref)))
		}
	}
	if len(marked) > 0 {
		p.session.Warn(fmt.Sprintf("So that they stay kept meanwhile, these are marked: %s.", phrase.Some(slices.Compact(marked), mostNamed)))
	}
	return err
}

func (p *Plan) hasDeleted(ref object.Ref) bool {
	return slices.ContainsFunc(p.leftovers, func(l *leftover) bool { return l.Ref == ref && l.deleted })
}
