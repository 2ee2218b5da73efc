package uninstall

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/trashcan"
)

// Without the hold, Kubernetes wipes every disk that it held. This file puts those in the trash first, where they need no Keeper.

// disks is the part of a removal that is about volumes.
type disks struct {
	*Removal
	// guard and rules are as they were when the removal began.
	guard object.Guard
	rules trash.Rules
	// pretended has, by name, what a dry run would have done to volumes by now.
	pretended map[string]Action
}

func (d *disks) pretend(step Step) {
	if d.DryRun {
		d.pretended[step.Name] = step.Action
	}
}

func (r *Removal) openDisks(ctx context.Context) (d *disks, err error) {
	d = &disks{Removal: r, pretended: map[string]Action{}}
	if d.guard, err = guard.Read(ctx, r.Client.Live()); err != nil && !errors.Is(err, guard.ErrDamaged) {
		return nil, err
	}
	d.rules, err = guard.ReadHold(ctx, r.Client)
	return d, err
}

func (d *disks) read(ctx context.Context) (*trash.Cluster, error) {
	return trashcan.Read(ctx, d.Client.Listing(""), d.guard.Settings)
}

// saveKept is for the volumes of kept claims that cannot stay. The guard may be all that holds such a claim.
func (d *disks) saveKept(ctx context.Context) error {
	return d.save(ctx, func(c *trash.Cluster, v *trash.Volume) func() error {
		if v.Policy != trash.Delete || v.Record != nil {
			return nil
		}
		claim := d.keptClaim(ctx, c, v)
		if claim == nil {
			return nil
		}
		change := c.Trash(v, trash.NewNote(claim, c.Claims[v.Claim], trash.Wait{}), time.Time{})
		if !d.rules.Exists() {
			change.Policy = trash.Retain // with no hold, that is all that saves the disk of a volume which was itself deleted
		}
		return func() error { return trashcan.Apply(ctx, d.Client, change) }
	})
}

// saveHeld is for the volumes that the hold has, and those that it would have once their claim's deletion ends.
func (d *disks) saveHeld(ctx context.Context) error {
	return d.save(ctx, func(c *trash.Cluster, v *trash.Volume) func() error {
		switch stage, going := c.Stage(v), c.ClaimIsGoing(v); {
		case !d.rules.Holds(c.Settings, v), stage != trash.Held && stage != trash.Trashed && !going:
			return nil
		case v.Deleting && going:
			return func() error { return fmt.Errorf("%s was deleted, and %w: %s", v.Ref(), errClaimNotGone, v.Claim) }
		case v.Deleting:
			return func() error {
				_, err := trashcan.Renew(ctx, d.Client, c, d.rules, v)
				return err
			}
		}
		return func() error { return trashcan.Apply(ctx, d.Client, c.Rescue(v, d.rules)) }
	})
}

var errClaimNotGone = errors.New("can get a new object only once its claim has gone")

// save makes the writes that plan returns, until a fresh reading needs none.
func (d *disks) save(ctx context.Context, plan func(*trash.Cluster, *trash.Volume) func() error) error {
	return until(ctx, func() (pending, failed error) {
		c, err := d.read(ctx)
		if err != nil {
			return nil, err
		}
		for _, v := range c.Volumes {
			write := plan(c, v)
			if write == nil || d.pretended[v.Name] != "" {
				continue
			}
			if !d.DryRun {
				pending, err = fmt.Errorf("%s is not in the trash yet", v.Ref()), write()
			}
			switch step := (Step{Action: actionTrashed, Ref: v.Ref()}); {
			case err == nil:
				d.pretend(step)
				d.Did(step)
			case errors.Is(err, errClaimNotGone):
				pending = err
			case !errors.Is(err, app.ErrStale):
				failed = errors.Join(failed, fmt.Errorf("put %s in the trash: %s", v.Ref(), phrase.Cause(err)))
			}
		}
		if failed != nil {
			return nil, failed
		}
		return pending, nil
	})
}

// keptClaim returns the volume's claim if that is kept and cannot stay.
func (d *disks) keptClaim(ctx context.Context, c *trash.Cluster, v *trash.Volume) *object.Object {
	if !c.ClaimIsGoing(v) {
		return nil
	}
	if claim := c.Metadata(v.Claim); claim != nil && claim.UID == v.ClaimUID && (v.KeptClaim || d.keeps(ctx, claim)) {
		return claim
	}
	return nil
}

// keeps is for a claim that is going. If it has no mark and no tag, only the API server knows whether a policy or the register holds it.
func (d *disks) keeps(ctx context.Context, claim *object.Object) bool {
	switch settings := d.guard.Settings; {
	case !d.guard.Enforced():
		return false
	case settings.Covers(claim) && settings.KeptForItself(claim):
		return true
	case claim.Deleting:
		return false
	}
	err := d.Client.DeleteByName(ctx, claim.Ref, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
	return err != nil && !apierrors.IsNotFound(err)
}

// forget removes the trash's annotations from all but the volumes in the trash, until a fresh reading finds none. The hold has to be gone.
func (d *disks) forget(ctx context.Context) error {
	return until(ctx, func() (pending, failed error) {
		c, err := d.read(ctx)
		if err != nil {
			return nil, err
		}
		claims, err := d.Client.Live().List(ctx, object.ClaimKind, "", metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("list claims: %w", err)
		}
		write := func(ref object.Ref, do func() error) {
			var err error
			if !d.DryRun {
				pending, err = errors.New("the trash's notes keep coming back: stop every `keeper run` outside the cluster"), do()
			}
			if err == nil {
				d.Did(Step{Action: actionCleared, Ref: ref})
			} else if !errors.Is(err, app.ErrStale) {
				failed = errors.Join(failed, fmt.Errorf("remove the trash's notes from %s: %s", ref, phrase.Cause(err)))
			}
		}
		for _, v := range c.Volumes {
			if change, written := trash.Forget(v); written && v.Record == nil && d.pretended[v.Name] == "" {
				write(v.Ref(), func() error { return trashcan.Apply(ctx, d.Client, change) })
			}
		}
		for _, claim := range claims {
			patch := object.Patch{Object: claim, Manager: trash.Manager}
			if patch.Want(object.Annotation(trash.SavedKey), ""); !patch.Empty() {
				write(claim.Ref, func() error {
					_, err := d.Client.Patch(ctx, patch, claim.ResourceVersion)
					return err
				})
			}
		}
		if failed != nil {
			return nil, failed
		}
		return pending, nil
	})
}
