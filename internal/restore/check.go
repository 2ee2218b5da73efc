package restore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/trashcan"
)

// plan is what a check has found.
type plan struct {
	// claim is the one to make.
	claim          *corev1.PersistentVolumeClaim
	needsNamespace bool
	// namesake is the claim that has to make way, or nil.
	namesake *corev1.PersistentVolumeClaim
	// namesakeIsKept is true if the guard refuses its deletion.
	namesakeIsKept bool
	// pods are those that hold the namesake.
	pods []*corev1.Pod
}

var dryRun = []string{metav1.DryRunAll}

// check finds all that could refuse a restore. It writes nothing, unless the claim has its volume already.
func (s *Session) check(ctx context.Context, j *job, asked Request) error {
	j.plan, j.Notes, j.Volume, j.ReplacedVolume = plan{}, nil, j.volume.Name, ""
	v := named(s.cluster.Volumes, j.volume.Name)
	if v == nil || v.UID != j.volume.UID || v.Claim != j.volume.Claim {
		return fmt.Errorf("%s has changed meanwhile, so nothing was done", j.volume.Ref())
	}
	j.volume = v
	if done, err := s.checkVolume(j); err != nil {
		return err
	} else if done {
		return s.settle(ctx, j)
	}
	_, pv, err := trashcan.GetVolume(ctx, s.Client, v.Name)
	if err != nil {
		return fmt.Errorf("read %s: %w", v.Ref(), err)
	}
	if err := s.checkNamespace(ctx, j); err != nil {
		return err
	}
	existing, err := s.getClaim(ctx, j.Ref())
	if err != nil {
		return err
	}
	// A claim that names the volume, or that a restore has reserved it for, has been asked for already.
	awaited := existing != nil && wouldBind(existing, pv) && (asked.Replace || existing.Spec.VolumeName == v.Name || s.cluster.HalfRestored(v) && v.Claim == j.Ref())
	switch {
	case existing == nil:
		j.claim = newClaim(s.cluster, j, pv)
	case awaited:
		j.claim = s.claimLike(existing, pv)
	case !asked.Replace:
		return errors.New(describeNamesake(existing) + ". To put the old volume in its place, give --replace, which puts the present one in the trash. To have both, give --as NAME")
	default:
		j.claim, j.namesake = s.claimLike(existing, pv), existing
		if err := s.checkNamesake(ctx, j, pv); err != nil {
			return err
		}
	}
	j.App = trash.NewNote(s.digest(j.claim), &trash.Claim{}, trash.Wait{}).App
	s.addNotes(j, existing != nil)
	return s.tryWrites(ctx, j, !awaited && !j.needsNamespace)
}

// recognize gives a job with no volume that of its claim, if a restore has made the claim. The controller may have finished an earlier run.
func (s *Session) recognize(ctx context.Context, j *job) {
	if !j.noVolume {
		return
	}
	claim, _ := s.getClaim(ctx, j.Ref()) // the job has its error already
	if claim == nil || claim.DeletionTimestamp != nil || ownEntry(claim) < 0 {
		return
	}
	// Under another name, only a restore that has not ended shows that it was this one.
	if j.from == j.Ref() || !isDisowned(claim) {
		if j.volume = named(s.cluster.Volumes, claim.Spec.VolumeName); j.volume != nil {
			j.Error = ""
		}
	}
}

// checkVolume reports whether the volume has its claim already.
func (s *Session) checkVolume(j *job) (done bool, err error) {
	c, v := s.cluster, j.volume
	stage := c.Stage(v)
	claimed := stage == trash.InUse || stage == trash.Restoring && v.ClaimUID != ""
	switch {
	case c.ClaimIsGoing(v):
		return false, errors.New(stillTerminating(v))
	case claimed && v.Claim != j.Ref():
		return false, fmt.Errorf("%s is not in the trash: %s uses it", v.Ref(), v.Claim)
	case stage == trash.Purging, stage == trash.Going, v.Policy == corev1.PersistentVolumeReclaimRecycle && !claimed:
		return false, errors.New(beingWiped(v))
	case claimed:
		return !c.HalfRestored(v) && c.Claims[v.Claim].Pending == nil, nil
	}
	for _, other := range c.Sharing(v) {
		switch c.Stage(other) {
		case trash.Purging, trash.Going:
			return false, fmt.Errorf("%s names the same disk as %s, or a path inside it, and its provisioner is deleting that", other.Ref(), v.Ref())
		case trash.InUse:
			j.Notes = append(j.Notes, fmt.Sprintf("%s uses the same disk, or a path inside it, through the volume %s.", other.Claim, other.Name))
		}
	}
	return false, nil
}

// settle ends a job whose claim has its volume. A run that was killed may have left it owning the claim's fields.
func (s *Session) settle(ctx context.Context, j *job) error {
	for !s.DryRun {
		claim, err := s.getClaim(ctx, j.Ref())
		if claim != nil {
			err = s.disown(ctx, claim)
		}
		if err == nil {
			break
		} else if !apierrors.IsConflict(err) {
			return err
		}
	}
	for _, v := range candidates(s.cluster) {
		if v.Claim == j.Ref() && v.Restore().ReplacedBy == j.Volume {
			j.Notes = append(j.Notes, "To go back to the volume that this one has replaced run: "+v.RestoreCommand()+" --replace")
		}
	}
	j.Restored = true
	return nil
}

func describeNamesake(claim *corev1.PersistentVolumeClaim) string {
	switch {
	case claim.DeletionTimestamp != nil:
		return "a claim of that name is still terminating"
	case claim.Status.Phase == corev1.ClaimBound:
		return "a claim of that name exists, with the volume " + claim.Spec.VolumeName
	}
	return "a claim of that name exists, and is " + string(claim.Status.Phase)
}

func (s *Session) addNotes(j *job, hasNamesake bool) {
	v := j.volume
	if request := j.claim.Spec.Resources.Requests.Storage(); request.Value() > v.Bytes {
		j.Notes = append(j.Notes, fmt.Sprintf("The claim asks for %s, and the volume has %s.", request, v.Size()))
	}
	if !hasNamesake && len(j.claim.Labels)+len(j.claim.Annotations) == 0 && (j.from != j.Ref() || v.LastNote().Claim == "") {
		j.Notes = append(j.Notes, "It has no labels, and belongs to no app. If a chart is to take it over, first run: "+keeperCommand(j.Ref(), "adopt", "--to", "release/NAME"))
	}
	if j.namesakeIsKept || v.Restore().WasKept || v.KeptClaim || v.Record != nil && v.Record.PurgeAt.IsZero() {
		j.Notes = append(j.Notes, "The claim that it stands for was kept, and this one has no mark. To keep it run: "+keeperCommand(j.Ref(), "keep"))
	}
}

// tryWrites asks the API server whether it would take the change of the volume, and the new claim.
func (s *Session) tryWrites(ctx context.Context, j *job, makesClaim bool) error {
	if err := s.tryPatch(ctx, trashcan.Address(j.volume.Name), reservation(j, j.volume, "")); err != nil {
		return fmt.Errorf("%s cannot be changed: %w", j.volume.Ref(), err)
	}
	if !makesClaim {
		return nil
	}
	trial := j.claim.DeepCopy()
	if j.namesake != nil {
		// Under its own name, this would be a change of the namesake.
		trial.Name = strings.TrimRight(trial.Name[:min(len(trial.Name), 240)], ".-") + "-" + string(j.namesake.UID[:min(len(j.namesake.UID), 8)])
	}
	data, err := json.Marshal(trial)
	if err == nil {
		_, err = s.Client.API().Patch(ctx, claimAddress(object.NewRef(object.ClaimKind, trial.Namespace, trial.Name)), types.ApplyPatchType, data,
			metav1.PatchOptions{DryRun: dryRun, FieldManager: trash.Manager})
	}
	// The namesake's share of a quota is just what the new claim needs.
	if err != nil && (j.namesake == nil || !isOverQuota(err)) {
		return fmt.Errorf("the claim cannot be made: %w", err)
	}
	return nil
}

func isOverQuota(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota")
}
