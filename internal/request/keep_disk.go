package request

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/trashcan"
)

// A claim whose deletion has begun cannot be kept. This file saves its disk instead.

var errTooLate = errors.New("its provisioner is already free to delete the disk")

// byFate sets apart the claims that cannot stay, and the volumes in the trash.
func (s *Session) byFate(ctx context.Context, objects []*object.Object) (going, trashed, staying []*object.Object) {
	for _, o := range objects {
		switch {
		case o.IsClaim() && (o.Deleting || s.isTerminating(ctx, o.Ref.Namespace)):
			going = append(going, o)
		case s.isInTrash(ctx, o):
			trashed = append(trashed, o)
		default:
			staying = append(staying, o)
		}
	}
	return going, trashed, staying
}

// isTerminating is false if this user may not know.
func (s *Session) isTerminating(ctx context.Context, name string) bool {
	namespace, err := s.Client.Get(ctx, object.NewRef(object.NamespaceKind, "", name))
	return err == nil && namespace.Deleting
}

func (s *Session) keepDisks(ctx context.Context, going, trashed []*object.Object, marking object.Marking) (done []Outcome, err error) {
	for _, o := range slices.Concat(going, trashed) {
		keep := s.keepInTrash
		if o.IsClaim() {
			keep = s.saveDisk
		}
		outcome, failed := keep(ctx, o, marking)
		if err = errors.Join(err, failed); failed == nil {
			done = append(done, outcome)
		}
	}
	return done, err
}

// saveDisk returns once the claim's volume is known to stay, with no time limit.
func (s *Session) saveDisk(ctx context.Context, claim *object.Object, marking object.Marking) (Outcome, error) {
	v, changed, err := s.trashDirectly(ctx, claim, marking.Reason)
	if trashcan.IsForbidden(err) {
		refusal := err
		if v, changed, err = s.trashByController(ctx, claim, marking.Reason); err != nil {
			err = fmt.Errorf("%w. Someone who may change volumes can save it with the same command, but for you: %s", err, phrase.Cause(refusal))
		}
	}
	if err != nil {
		return Outcome{}, fmt.Errorf("%s is being deleted, and its disk is not known to be saved: %w", claim.Ref, err)
	}
	outcome := newOutcome(object.OwningApp(claim), claim.Ref, false, changed)
	outcome.Trash = inTrash(v, time.Time{})
	return outcome, nil
}

// trashDirectly writes to the volume until a fresh reading shows that its disk is safe. It needs nothing installed.
func (s *Session) trashDirectly(ctx context.Context, claim *object.Object, reason string) (v *trash.Volume, changed bool, err error) {
	for {
		c, err := trashcan.Read(ctx, s.Client.Listing(""), s.guard.Settings)
		if err != nil {
			return nil, changed, err
		}
		i := slices.IndexFunc(c.Volumes, func(v *trash.Volume) bool { return v.ClaimUID == claim.UID })
		if i < 0 {
			return nil, changed, errors.New("no volume is bound to it")
		}
		v = c.Volumes[i]
		if err := s.checkSavable(ctx, c, v); err != nil {
			return nil, changed, err
		}
		if r := v.Record; r == nil && v.Policy == trash.Retain || r != nil && r.Claim == claim.UID && r.PurgeAt.IsZero() && (v.Policy == trash.Retain || v.Deleting) {
			s.tellGuard(ctx, claim)
			return v, changed, nil
		}
		if s.DryRun {
			return v, true, nil
		}
		note, _ := v.Note()
		if live := c.Claims[claim.Ref]; live != nil && live.UID == claim.UID {
			note = trash.NewNote(claim, live, trash.Wait{})
		}
		change := c.Trash(v, note, time.Time{})
		if reason != "" {
			change.Annotations[object.ReasonKey] = &reason
		}
		if err := trashcan.Apply(ctx, s.Client, change); err == nil {
			changed = true
		} else if !errors.Is(err, app.ErrStale) {
			return nil, changed, err
		}
	}
}

// checkSavable says why the trash cannot take a volume, if so.
func (s *Session) checkSavable(ctx context.Context, c *trash.Cluster, v *trash.Volume) error {
	switch stage := c.Stage(v); {
	case stage == trash.Going, stage == trash.Purging:
		return errTooLate
	case v.Policy != trash.Delete && v.Policy != trash.Retain:
		return fmt.Errorf("%s has the reclaim policy %s; set that to Retain", v.Ref(), v.Policy)
	case !v.Deleting:
		return nil
	}
	// With Retain such a volume vanishes, so only the hold can make it last.
	if rules, err := guard.ReadHold(ctx, s.Client); err != nil || rules.Exists() && v.Policy == trash.Delete {
		return err
	}
	return fmt.Errorf("%s is being deleted too. Save its manifest and set its reclaim policy to Retain, and then the disk stays", v.Ref())
}

// tellGuard lets the teardown of the claim's Namespace go on, as the controller would.
func (s *Session) tellGuard(ctx context.Context, claim *object.Object) {
	if s.DryRun || claim.Deleting || !s.guard.Enforced() {
		return
	}
	for {
		o := cluster.LookAt(ctx, s.Client.Live(), claim.Ref).Object
		if o == nil || o.UID != claim.UID || o.Annotations[trash.SavedKey] == string(o.UID) {
			return
		}
		patch := object.Patch{Object: o, Manager: trash.Manager}
		patch.Set(object.Annotation(trash.SavedKey), string(o.UID))
		if _, err := s.Client.Patch(ctx, patch, o.ResourceVersion); !errors.Is(err, app.ErrStale) {
			if err != nil {
				s.Warn(fmt.Sprintf("Namespace %s may wait for Keeper's controller, since %s cannot be changed: %s.", o.Ref.Namespace, o.Ref, phrase.Cause(err)))
			}
			return
		}
	}
}

// trashByController marks the claim, and waits until the controller says on it that the disk is safe.
func (s *Session) trashByController(ctx context.Context, claim *object.Object, reason string) (_ *trash.Volume, changed bool, err error) {
	if !s.guard.Installed {
		return nil, false, errors.New("this cluster has no Keeper to do it")
	}
	found, err := s.Client.Live().Read(ctx, trash.Claims, claim.Ref)
	if err != nil {
		return nil, false, err
	}
	if len(found) == 0 || found[0].Value.(*trash.Claim).Volume == "" {
		return nil, false, errors.New("it has gone, or has no volume")
	}
	v := &trash.Volume{Name: found[0].Value.(*trash.Claim).Volume, Claim: claim.Ref}
	errGone := errors.New("it has gone before Keeper's controller confirmed that; see: keeper trash list")
	changed, err = s.write(ctx, claim.Ref, func(o *object.Object) (object.Patch, error) {
		if o.UID != claim.UID {
			return object.Patch{}, errGone
		}
		patch, err := s.mark(o.Undeleted(), object.Marking{Reason: reason})
		if !patch.Empty() {
			patch.Want(object.Annotation(trash.SavedKey), "") // it is from a keep that has been taken back
		}
		return patch, err
	})
	for err == nil && !s.DryRun {
		switch seen := cluster.LookAt(ctx, s.Client.Live(), claim.Ref); {
		case seen.Unreadable != "":
		case seen.Object == nil || seen.Object.UID != claim.UID:
			return nil, changed, errGone
		case seen.Object.Annotations[trash.SavedKey] == string(claim.UID):
			return v, changed, nil
		}
		if !pause(ctx) {
			err = errors.New("it is marked, but Keeper's controller has not answered. Leave its pods running until it has")
		}
	}
	return v, changed, err
}
