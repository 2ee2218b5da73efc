package request

import (
	"context"
	"fmt"
	"time"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
)

// A mark on a volume in the trash stops its purge, whichever namespaces Keeper was installed for.

// InTrash is a volume's stay in the trash.
type InTrash struct {
	Volume string `json:"volume"`
	// PurgeAt is the earliest that the disk is deleted. It is zero if there is no time limit.
	PurgeAt time.Time `json:"purgeAt,omitzero"`
	// Restore and Purge are the commands that end the stay.
	Restore string `json:"restore"`
	Purge   string `json:"purge"`
}

func inTrash(v *trash.Volume, purgeAt time.Time) *InTrash {
	return &InTrash{Volume: v.Name, PurgeAt: purgeAt, Restore: v.RestoreCommand(), Purge: v.PurgeCommand()}
}

// readTrashed returns nil unless Keeper has put the volume in the trash, and it has had no other claim since.
func (s *Session) readTrashed(ctx context.Context, ref object.Ref) (*trash.Volume, error) {
	found, err := s.Client.Live().Read(ctx, trash.Volumes(s.Client.Tools().Vocabulary), ref)
	if len(found) == 0 {
		return nil, err
	}
	if v := found[0].Value.(*trash.Volume); v.Record != nil && v.Record.Claim == v.ClaimUID {
		return v, nil
	}
	return nil, nil
}

// isInTrash is true too for a volume that says so and cannot be read, so that keepInTrash reports that.
func (s *Session) isInTrash(ctx context.Context, o *object.Object) bool {
	if o.Ref.GroupKind() != object.VolumeKind || !o.Has(object.Annotation(trash.RecordKey)) {
		return false
	}
	v, err := s.readTrashed(ctx, o.Ref)
	return v != nil || err != nil
}

// keepInTrash marks a volume, and returns once a fresh reading shows that the mark came before the purge.
func (s *Session) keepInTrash(ctx context.Context, o *object.Object, marking object.Marking) (Outcome, error) {
	v, err := s.checkUnpurged(ctx, o.Ref)
	if err != nil {
		return Outcome{}, err
	}
	var patch object.Patch
	changed, err := s.write(ctx, o.Ref, func(o *object.Object) (_ object.Patch, err error) {
		patch, err = object.MarkPatch(o.Undeleted(), marking)
		return patch, err
	})
	if err == nil && !s.DryRun {
		if v, err = s.checkUnpurged(ctx, o.Ref); err == nil && !v.Kept(s.guard.Settings) {
			err = fmt.Errorf("%s is marked but not safe: the setting --dialects leaves out Keeper's own marks", o.Ref)
		}
	}
	if err != nil {
		return Outcome{}, err
	}
	outcome := newOutcome(object.OwningApp(o), o.Ref, true, changed)
	outcome.Trash, outcome.Until = inTrash(v, time.Time{}), patch.MarksUntil()
	return outcome, nil
}

func (s *Session) checkUnpurged(ctx context.Context, ref object.Ref) (*trash.Volume, error) {
	switch v, err := s.readTrashed(ctx, ref); {
	case err != nil:
		return nil, fmt.Errorf("read %s: %w", ref, err)
	case v == nil:
		return nil, fmt.Errorf("%s has just left the trash; run the command again", ref)
	case v.Policy == trash.Delete && (v.LetGo || !v.Deleting):
		return nil, fmt.Errorf("%s cannot be kept: %w", ref, errTooLate)
	default:
		return v, nil
	}
}

// addTrash says, of each volume in the trash among the outcomes of an unkeep, when its disk goes.
func (s *Session) addTrash(ctx context.Context, outcomes []Outcome) error {
	for i, o := range outcomes {
		if o.GroupKind() != object.VolumeKind {
			continue
		}
		v, err := s.readTrashed(ctx, o.ObjectReference)
		if err != nil {
			return fmt.Errorf("see whether %s is in the trash: %w", o.ObjectReference, err)
		}
		if v != nil {
			outcomes[i].Trash = inTrash(v, v.Record.Due(time.Now()))
		}
	}
	return nil
}
