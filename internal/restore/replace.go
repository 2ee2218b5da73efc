package restore

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/trashcan"
)

// uninterrupted bounds the few writes that Ctrl-C must not come between.
const uninterrupted = 30 * time.Second

// checkNamesake finds what would refuse the namesake's deletion, or lose its disk.
func (s *Session) checkNamesake(ctx context.Context, j *job, pv *corev1.PersistentVolume) (err error) {
	namesake := j.namesake
	if !sameMode(namesake, pv) {
		return fmt.Errorf("the claim of that name has another volumeMode than %s, so it cannot be replaced. To have both, give --as NAME", j.volume.Ref())
	}
	if lacksAccessMode(namesake, pv) {
		j.Notes = append(j.Notes, fmt.Sprintf("The claim asks for the access modes %v, and the volume has %v.", namesake.Spec.AccessModes, pv.Spec.AccessModes))
	}
	if name := namesake.Spec.VolumeName; name != "" {
		switch v, _, err := trashcan.GetVolume(ctx, s.Client, name); {
		case apierrors.IsNotFound(err), err == nil && v.ClaimUID != namesake.UID:
		case err != nil:
			return fmt.Errorf("read the volume %s: %w", name, err)
		case v.Deleting, v.Policy == corev1.PersistentVolumeReclaimRecycle:
			return fmt.Errorf("the claim of that name has the volume %s, which is being deleted or would be recycled, so its disk might not survive. To have both, give --as NAME", name)
		default:
			j.ReplacedVolume = name
		}
	}
	err = s.Client.DeleteByName(ctx, j.Ref(), metav1.DeleteOptions{DryRun: dryRun})
	switch kept, locked := guard.Refused(err); {
	case locked || kept && s.digest(namesake).LockedBy() != "":
		return errors.New("a locked policy keeps the claim of that name, so it cannot be replaced. Ask whoever administers that policy, or give --as NAME")
	case kept:
		j.namesakeIsKept = true
		if err := s.tryLift(ctx, j); err != nil {
			return fmt.Errorf("the claim of that name is kept, and that cannot be lifted: %w", err)
		}
	case err != nil && !apierrors.IsNotFound(err):
		return fmt.Errorf("the claim of that name cannot be deleted: %w", err)
	}
	j.pods, err = s.podsOn(ctx, j.Ref())
	return err
}

// replace deletes the namesake, with its disk safe and the old volume reserved for whoever makes the claim next.
// If the deletion is refused, it puts both volumes and the keep back.
func (s *Session) replace(ctx context.Context, j *job) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), uninterrupted)
	defer cancel()
	before, err := s.reserve(ctx, j)
	if err != nil {
		return err
	}
	if err = s.saveNamesake(ctx, j); err != nil {
		err = fmt.Errorf("the volume %s of the claim of that name cannot be made safe: %w", j.ReplacedVolume, err)
	} else if err = s.deleteNamesake(ctx, j); err == nil {
		j.Replaced = true
		return nil
	} else if !isRefusal(err) {
		// The deletion may yet go through, so the namesake's disk has to stay safe.
		return fmt.Errorf("it is not known whether the claim of that name was deleted: %w", err)
	} else {
		err = fmt.Errorf("the claim of that name cannot be deleted: %w", err)
	}
	if failed := errors.Join(s.unsaveNamesake(ctx, j), s.unreserve(ctx, j, before)); failed != nil {
		return fmt.Errorf("%w. Not all could be put back: %w", err, failed)
	}
	j.begun, j.Changed = false, false
	return fmt.Errorf("%w. It is as it was, and the old volume stays where it is", err)
}

// isRefusal is true if the API server has answered that it has not done what was asked.
func isRefusal(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && (status.ErrStatus.Code < http.StatusInternalServerError || strings.Contains(err.Error(), "failed calling webhook"))
}

// saveNamesake puts the namesake's volume in the trash, or only notes what it makes way for if its owner retains it.
func (s *Session) saveNamesake(ctx context.Context, j *job) error {
	if j.ReplacedVolume == "" {
		return nil
	}
	var changed error
	err := s.change(ctx, j.ReplacedVolume, func(v *trash.Volume) trash.Change {
		if v.Deleting || v.ClaimUID != j.namesake.UID {
			changed = errors.New("it has changed meanwhile")
			return trash.Change{}
		}
		return s.makeWay(j, v)
	})
	if errors.Is(err, cluster.ErrNoEffect) {
		// An earlier run has written the same, unless something undoes the write.
		if v, _, _ := trashcan.GetVolume(ctx, s.Client, j.ReplacedVolume); v != nil && v.Policy == trash.Retain {
			return nil
		}
	}
	return errors.Join(err, changed)
}

// makeWay gives the namesake's volume its time from now, and at least the default, also where there is no trash. That of a kept one gets no limit.
func (s *Session) makeWay(j *job, v *trash.Volume) trash.Change {
	change := trash.Change{Volume: v, Annotations: map[string]*string{}}
	if v.Policy == trash.Delete || v.Record != nil {
		o := s.digest(j.namesake)
		wait, _ := s.Rules.WaitFor(s.cluster.Vocabulary, v, o, s.cluster.Metadata(namespaceRef(j.Namespace)))
		wait.Default = wait.Default || wait.None()
		until := wait.Until(v, s.cluster.Now)
		if v.KeptClaim || j.namesakeIsKept {
			until = time.Time{}
		}
		change = s.cluster.Trash(v, trash.NewNote(o, trash.ReadClaim(j.namesake), wait), until)
	}
	change.Annotations[trash.RestoreKey] = trash.Restore{Volume: v.UID, ReplacedBy: j.Volume}.Encode()
	return change
}

// unsaveNamesake takes the volume of a namesake that is staying out of the trash again.
func (s *Session) unsaveNamesake(ctx context.Context, j *job) error {
	claim, err := s.getClaim(ctx, j.Ref())
	if j.ReplacedVolume == "" || claim == nil || claim.UID != j.namesake.UID || claim.DeletionTimestamp != nil {
		return err
	}
	// The hold refuses Delete for as long as there is a record, so that goes first.
	hadRecord := false
	err = s.change(ctx, j.ReplacedVolume, func(v *trash.Volume) trash.Change {
		if v.Restore().ReplacedBy == "" {
			return trash.Change{}
		}
		forget, _ := trash.Forget(v)
		hadRecord = v.Record != nil
		return forget
	})
	if err != nil || !hadRecord {
		return err
	}
	return s.change(ctx, j.ReplacedVolume, func(v *trash.Volume) trash.Change {
		if v.ClaimUID != claim.UID || v.Phase != corev1.VolumeBound || v.Policy == trash.Delete {
			return trash.Change{}
		}
		return trash.Change{Volume: v, Policy: trash.Delete}
	})
}

// unreserve gives the old volume the claimRef back that it had before.
func (s *Session) unreserve(ctx context.Context, j *job, before *corev1.PersistentVolume) error {
	was := before.Spec.ClaimRef
	if was == nil || was.UID == "" {
		return nil
	}
	for {
		v, _, err := trashcan.GetVolume(ctx, s.Client, j.Volume)
		if err != nil || v.ClaimUID != "" {
			return err
		}
		if err := s.patch(ctx, trashcan.Address(v.Name), fields{
			"metadata": fields{"resourceVersion": v.ResourceVersion, "annotations": fields{trash.RestoreKey: nil}}, "spec": fields{"claimRef": was},
		}); !apierrors.IsConflict(err) {
			return err
		}
	}
}

// deleteNamesake lifts a keep only for the moment of the deletion. The exemption goes with the claim, or is taken off again: after a kill, by the controller.
func (s *Session) deleteNamesake(ctx context.Context, j *job) (err error) {
	only := &metav1.Preconditions{UID: &j.namesake.UID}
	if j.namesakeIsKept {
		defer func() {
			if err != nil {
				err = errors.Join(err, s.unlift(ctx, j))
			}
		}()
		if err := s.patch(ctx, claimAddress(j.Ref()), lift(j.namesake)); err != nil {
			return err
		}
	}
	if j.ReplacedVolume == "" {
		// It may have got a volume since the check, and nothing has made that safe.
		now, err := s.getClaim(ctx, j.Ref())
		if now == nil {
			return err
		}
		if only.ResourceVersion = &now.ResourceVersion; now.Spec.VolumeName != j.namesake.Spec.VolumeName {
			return apierrors.NewConflict(claimAddress(j.Ref()).Resource.GroupResource(), j.Claim, errors.New("it has got a volume meanwhile"))
		}
	}
	if err := s.Client.DeleteByName(ctx, j.Ref(), metav1.DeleteOptions{Preconditions: only}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// lift is the patch with which a claim says no to Keeper, whatever else it says.
func lift(claim *corev1.PersistentVolumeClaim) fields {
	return override(claim, new("false"), new(trash.Lift(claim, time.Now().Add(2*uninterrupted))))
}

func override(claim *corev1.PersistentVolumeClaim, value, lifted *string) fields {
	return fields{"metadata": fields{"uid": claim.UID, "annotations": fields{object.OverrideKey: value, trash.LiftedKey: lifted}}}
}

func (s *Session) tryLift(ctx context.Context, j *job) error {
	return s.tryPatch(ctx, claimAddress(j.Ref()), lift(j.namesake))
}

func (s *Session) unlift(ctx context.Context, j *job) error {
	// The deletion may have used up the time.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), uninterrupted)
	defer cancel()
	var before *string
	if value, ok := j.namesake.Annotations[object.OverrideKey]; ok {
		before = &value
	}
	if err := s.patch(ctx, claimAddress(j.Ref()), override(j.namesake, before, nil)); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("the claim may be left with %s=false, and so not kept. To keep it run: %s (%w)", object.OverrideKey, keeperCommand(j.Ref(), "keep"), err)
	}
	return nil
}

// awaitNamesake says what holds a namesake that is terminating, whenever that changes.
func (s *Session) awaitNamesake(ctx context.Context, j *job, namesake *corev1.PersistentVolumeClaim) error {
	pods, err := s.podsOn(ctx, j.Ref())
	if err != nil {
		return err
	}
	waitsFor := "the claim of that name is terminating, with the finalizers " + phrase.Some(namesake.Finalizers, 3)
	if len(pods) > 0 {
		waitsFor = "the claim of that name is terminating, and these pods still use it: " + podNames(pods)
		if waitsFor != j.waitsFor {
			s.Say(fmt.Sprintf("%s is terminating. Waiting for these pods to stop: %s.", j.Ref(), podNames(pods)))
		}
	}
	j.waitsFor = waitsFor
	return nil
}

// reportReplaced counts the time of the namesake's volume from now, since pods may have used it long after the deletion, and says where it is.
func (s *Session) reportReplaced(ctx context.Context, j *job) error {
	if j.ReplacedVolume == "" {
		return nil
	}
	err := s.change(ctx, j.ReplacedVolume, func(v *trash.Volume) trash.Change {
		if v.Record == nil || v.ClaimUID != j.namesake.UID || v.Policy != trash.Retain {
			return trash.Change{}
		}
		return s.makeWay(j, v)
	})
	if err != nil && !errors.Is(err, cluster.ErrNoEffect) && !apierrors.IsNotFound(err) {
		return fmt.Errorf("the volume %s cannot be changed: %w", j.ReplacedVolume, err)
	}
	v, _, err := trashcan.GetVolume(ctx, s.Client, j.ReplacedVolume)
	var where string
	switch {
	case apierrors.IsNotFound(err):
		where = "has been removed meanwhile."
	case err != nil:
		return fmt.Errorf("read the volume %s: %w", j.ReplacedVolume, err)
	case v.Record == nil:
		where = "stays, with the reclaim policy " + string(v.Policy) + "."
	case v.Record.PurgeAt.IsZero() || v.Kept(s.Settings):
		where = "is in the trash with no time limit."
	case !s.Rules.On:
		where = "is in the trash, which no Keeper empties here. To delete its disk run: " + v.PurgeCommand()
	default:
		where = "is in the trash until " + trash.Stamp(v.Record.PurgeAt) + "."
	}
	j.Notes = append([]string{"The volume that it had, " + j.ReplacedVolume + ", " + where}, j.Notes...)
	return nil
}
