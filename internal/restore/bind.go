package restore

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/trashcan"
)

// boundByController lets Kubernetes take a volume's claimRef off altogether, which would open the volume to anyone's claim.
const boundByController = "pv.kubernetes.io/bound-by-controller"

// begin makes the volume safe, reserves it for its claim, and deletes a namesake.
func (s *Session) begin(ctx context.Context, j *job) error {
	if ctx.Err() != nil {
		return errors.New("the command has stopped before it began with this claim")
	}
	if j.needsNamespace {
		if err := s.makeNamespace(ctx, j); err != nil {
			return err
		}
	}
	if j.volume.Deleting {
		renewed, err := trashcan.Renew(ctx, s.Client, s.cluster, s.Rules, j.volume)
		if err != nil {
			return err
		}
		j.Notes = append(j.Notes, fmt.Sprintf("The volume %s was deleted too, so its disk has the new one.", j.Volume))
		j.volume, j.Volume, j.claim.Spec.VolumeName = renewed, renewed.Name, renewed.Name
	}
	j.waitsFor = "the claim is not made yet"
	if j.namesake != nil {
		return s.replace(ctx, j)
	}
	_, err := s.reserve(ctx, j)
	return err
}

// change applies what plan makes of a fresh read of a volume, until that does not conflict. An empty change writes nothing.
func (s *Session) change(ctx context.Context, name string, plan func(*trash.Volume) trash.Change) error {
	for {
		v, _, err := trashcan.GetVolume(ctx, s.Client, name)
		if err == nil {
			s.cluster.Now = time.Now()
			if change := plan(v); change.Volume != nil {
				err = trashcan.Apply(ctx, s.Client, change)
			}
		}
		if !errors.Is(err, app.ErrStale) {
			return err
		}
	}
}

// reserve sets the volume aside for the next claim of the job's name, and returns the volume as it was just before.
func (s *Session) reserve(ctx context.Context, j *job) (*corev1.PersistentVolume, error) {
	for {
		v, pv, err := trashcan.GetVolume(ctx, s.Client, j.Volume)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", j.volume.Ref(), err)
		}
		s.cluster.Now = time.Now()
		stage := s.cluster.Stage(v)
		taken := v.ClaimUID != "" && (v.ClaimUID != j.volume.ClaimUID || stage == trash.InUse || stage == trash.Restoring)
		switch {
		case taken && v.UID == j.volume.UID && v.Claim == j.Ref():
			// A claim has taken it already.
		case v.UID != j.volume.UID || v.ClaimUID != j.volume.ClaimUID || v.Claim != j.volume.Claim || v.Deleting:
			return nil, fmt.Errorf("%s has changed meanwhile. Run this again", v.Ref())
		case stage == trash.Purging, stage == trash.Going:
			return nil, errors.New(beingWiped(v))
		case stage == trash.Held:
			// In one write with the claimRef, Kubernetes could see a Released volume whose policy is Delete.
			if err = trashcan.Apply(ctx, s.Client, s.cluster.Rescue(v, s.Rules)); err == nil {
				continue
			}
		default:
			err = s.patch(ctx, trashcan.Address(v.Name), reservation(j, v, v.ResourceVersion))
		}
		switch {
		case err == nil:
			j.begun, j.Changed = true, true
			return pv, nil
		case !errors.Is(err, app.ErrStale) && !apierrors.IsConflict(err):
			return nil, fmt.Errorf("%s cannot be changed: %w", v.Ref(), err)
		}
	}
}

// reservation is the patch that does so. With no resource version it is only for a dry run.
func reservation(j *job, v *trash.Volume, resourceVersion string) fields {
	metadata := fields{"uid": v.UID, "annotations": fields{
		trash.RestoreKey: trash.Restore{Volume: v.UID, From: j.from, Claim: j.claim, WasKept: j.namesakeIsKept || v.Restore().WasKept}.Encode(), boundByController: nil,
	}}
	if resourceVersion != "" {
		metadata["resourceVersion"] = resourceVersion
	}
	return fields{"metadata": metadata, "spec": fields{"claimRef": fields{
		"apiVersion": "v1", "kind": j.claim.Kind, "namespace": j.Namespace, "name": j.Claim, "uid": nil, "resourceVersion": nil,
	}}}
}

// advance takes the next step towards a Bound claim, and does not wait.
func (s *Session) advance(ctx context.Context, j *job) error {
	err := s.step(ctx, j)
	if ctx.Err() != nil || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

func (s *Session) step(ctx context.Context, j *job) error {
	claim, err := s.getClaim(ctx, j.Ref())
	switch {
	case err != nil:
		return err
	case claim != nil && j.namesake != nil && claim.UID == j.namesake.UID:
		return s.awaitNamesake(ctx, j, claim)
	case claim == nil:
		if err := trashcan.Create(ctx, s.Client, claimAddress(j.Ref()), j.claim); isOverQuota(err) && j.namesake != nil {
			j.waitsFor = "a quota still counts the old claim: " + err.Error()
			return nil
		} else if err != nil {
			return fmt.Errorf("the claim cannot be made: %w", err)
		}
		j.waitsFor = "Kubernetes has not bound the claim yet"
		if claim, err = s.getClaim(ctx, j.Ref()); claim == nil {
			return err
		}
	}
	v, pv, err := trashcan.GetVolume(ctx, s.Client, j.Volume)
	switch {
	case err != nil:
		return fmt.Errorf("read %s: %w", j.volume.Ref(), err)
	case v.UID != j.volume.UID || v.Claim != j.Ref():
		j.begun = false
		return fmt.Errorf("something else has taken %s meanwhile", v.Ref())
	case claim.DeletionTimestamp != nil:
		return errors.New("something has deleted the new claim")
	case !wouldBind(claim, pv):
		return errors.New("something else has made the claim first, and it does not take the old volume, as when it asks for more than the " + v.Size().String() +
			" that this has. Pause whatever makes the claim, and give --replace")
	}
	if err := s.disown(ctx, claim); err != nil {
		return fmt.Errorf("leave the claim's fields to its tool: %w", err)
	}
	if claim.Status.Phase != corev1.ClaimBound || v.Phase != corev1.VolumeBound || v.ClaimUID != claim.UID {
		j.waitsFor = "Kubernetes has not bound the claim yet"
		return nil
	}
	return s.finish(ctx, j, claim)
}

// finish gives a Bound volume its own reclaim policy back, unless the controller has been faster.
func (s *Session) finish(ctx context.Context, j *job, claim *corev1.PersistentVolumeClaim) error {
	if err := s.reportReplaced(ctx, j); err != nil {
		return err
	}
	err := s.change(ctx, j.Volume, func(v *trash.Volume) trash.Change {
		switch {
		case v.ClaimUID != claim.UID || v.Phase != corev1.VolumeBound:
		case v.Record != nil && v.Record.Claim != claim.UID && v.Record.Cluster == s.cluster.ID:
			return trash.GiveBack(v, time.Now())
		case v.Record != nil && v.Record.Cluster != s.cluster.ID:
			// Another cluster may have the disk too, so it keeps Retain.
			forget, _ := trash.Forget(v)
			return forget
		case v.Restore().Volume != "":
			return trash.Change{Volume: v, Annotations: map[string]*string{trash.RestoreKey: nil}}
		}
		return trash.Change{}
	})
	if err != nil {
		return fmt.Errorf("the claim is Bound, but %s has not got its own reclaim policy back: %w", j.volume.Ref(), err)
	}
	j.Restored = true
	return nil
}
