package uninstall

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/install"
	"keeper.dev/keeper/internal/trashcan"
)

// Action is what a Step did.
type Action string

// The actions.
const (
	actionDeleted  Action = "deleted"
	actionRestored Action = "restored"
	actionLeft     Action = "left"
	actionTrashed  Action = "trashed"
	actionPurged   Action = "purged"
	// actionCleared is the removal of the trash's notes.
	actionCleared Action = "cleared"
)

// Step is one thing that a removal did, or in a dry run would do.
type Step struct {
	Action Action `json:"action"`
	object.Ref
	// Because says why the object was left.
	Because string `json:"because,omitempty"`
}

// Removal is one run of `keeper uninstall`.
type Removal struct {
	Client cluster.Cluster
	// Restore also undoes tags and seals, and removes the Retentions.
	Restore bool
	// PurgeTrash deletes the disks in the trash. The caller has to have asked.
	PurgeTrash bool
	DryRun     bool
	// Did is told of each step at once.
	Did func(Step)
	// Screen shows the progress of scans, if it is a terminal.
	Screen io.Writer

	// Left has the volumes that stay in the trash, once Run has removed the hold.
	Left []LeftVolume
	// TrashUnread says why that is not known, in a cluster that had no hold.
	TrashUnread error
}

// Run removes the guard first, which could refuse the rest, and the controller before it restores,
// or that would tag and seal again. It deletes no object of a user's, and no disk but with PurgeTrash.
func (r *Removal) Run(ctx context.Context) error {
	own, err := install.Refs()
	if err != nil {
		return err
	}
	for _, refs := range own {
		slices.Reverse(refs)
	}
	var unguarding, compiled, unconfining []object.Ref
	for _, ref := range own[install.GuardPart] {
		switch ref.Name {
		case guard.HoldName:
		case guard.ConfinementName:
			unconfining = append(unconfining, ref)
		default:
			unguarding = append(unguarding, ref)
		}
	}
	// What the controller has compiled does nothing once its binding is gone.
	for _, name := range guard.KeepingNames() {
		compiled = append(compiled, guard.PolicyRef(name))
	}
	volumes, err := r.openDisks(ctx)
	if err == nil {
		err = volumes.saveKept(ctx)
		// With no hold, the survey's objection to what cannot be listed has covered all that is at stake.
		if !volumes.rules.Exists() && !r.PurgeTrash && trashcan.IsForbidden(err) {
			r.TrashUnread, err = err, nil
		}
	}
	if err != nil {
		return fmt.Errorf("the guard and the trash's admission policy stay, since disks could be lost without them: %w", err)
	}
	// The confinement has to outlast the rights that it narrows.
	if err := r.deleteAll(ctx, slices.Concat(unguarding, own[install.ControllerPart], own[install.RBACPart], compiled, unconfining)); err != nil {
		return err
	}
	if err := r.removeHold(ctx, volumes); err != nil {
		return err
	}
	if err := r.disownPolicies(ctx); err != nil {
		return err
	}
	if r.Restore {
		if err := r.restore(ctx); err != nil {
			return err
		}
	}
	for _, crd := range own[install.CRDPart] {
		if err := r.deleteUnless(ctx, crd, r.inUse); err != nil {
			return err
		}
	}
	return r.deleteUnless(ctx, own[install.NamespacePart][0], r.inhabited)
}

// removeHold needs the controller to have stopped, or that would write its notes again.
func (r *Removal) removeHold(ctx context.Context, volumes *disks) (err error) {
	hold := []object.Ref{guard.BindingRef(guard.HoldName), guard.PolicyRef(guard.HoldName)}
	if r.TrashUnread != nil {
		return r.deleteAll(ctx, hold)
	}
	if r.PurgeTrash {
		if err := volumes.purge(ctx); err != nil {
			return err
		}
	}
	if err := volumes.saveHeld(ctx); err != nil {
		return fmt.Errorf("the trash's admission policy stays, since disks could be lost without it: %w", err)
	}
	if err := r.deleteAll(ctx, hold); err != nil {
		return err
	}
	// A claim may have gone just before the hold did. Kubernetes takes some seconds to try its volume again.
	if err := volumes.saveHeld(ctx); err != nil {
		return err
	}
	if err := volumes.forget(ctx); err != nil {
		return err
	}
	r.Left, err = volumes.left(ctx)
	return err
}

func (r *Removal) deleteAll(ctx context.Context, refs []object.Ref) error {
	for _, ref := range refs {
		if ref == object.Canary {
			if err := r.awaitNoGuard(ctx); err != nil {
				return err
			}
		}
		if err := r.delete(ctx, ref); err != nil {
			return err
		}
	}
	return nil
}

// awaitNoGuard is needed because the API server takes a second to notice that a policy is gone.
func (r *Removal) awaitNoGuard(ctx context.Context) error {
	return until(ctx, func() (pending, failed error) {
		if !r.DryRun && guard.Check(ctx, r.Client) == nil {
			return errors.New("the API server still enforces the guard"), nil
		}
		return nil, nil
	})
}

func (r *Removal) deleteUnless(ctx context.Context, ref object.Ref, needed func(context.Context, object.Ref) (why string, err error)) error {
	why, err := needed(ctx, ref)
	if err != nil {
		return fmt.Errorf("look into %s: %w", ref, err)
	}
	if why != "" {
		r.Did(Step{Action: actionLeft, Ref: ref, Because: why})
		return nil
	}
	return r.delete(ctx, ref)
}

// delete returns once the object is gone, and a Deployment's pods too.
func (r *Removal) delete(ctx context.Context, ref object.Ref) error {
	kind, err := r.Client.Kinds().Lookup(ref.GroupKind())
	if kind == nil {
		return err
	}
	var options metav1.DeleteOptions
	if ref.Kind == "Deployment" {
		options.PropagationPolicy = new(metav1.DeletePropagationForeground)
	}
	var step Step
	err = until(ctx, func() (pending, failed error) {
		o, err := r.Client.Get(ctx, ref)
		if err == nil && install.Foreign(ref, o.Labels) {
			step = Step{Action: actionLeft, Ref: ref, Because: "it lacks Keeper's label"}
			return nil, nil
		}
		if err == nil {
			step = Step{Action: actionDeleted, Ref: ref}
			if !r.DryRun && !o.Deleting {
				err = r.Client.DeleteByName(ctx, ref, options)
			}
		}
		switch {
		case apierrors.IsNotFound(err), err == nil && r.DryRun:
			return nil, nil
		case err != nil:
			return nil, fmt.Errorf("delete %s: %w", ref, err)
		}
		return fmt.Errorf("%s is still being deleted", ref), nil
	})
	if err == nil && step.Action != "" {
		r.Did(step)
	}
	return err
}

// until repeats an attempt for as long as something is pending, and names that if the time runs out.
func until(ctx context.Context, attempt func() (pending, failed error)) error {
	var last error
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		pending, failed := attempt()
		if ctx.Err() != nil {
			return errors.Join(last, ctx.Err())
		}
		if last = pending; pending == nil {
			return failed
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
