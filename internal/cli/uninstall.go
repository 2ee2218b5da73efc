package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/install"
	"keeper.dev/keeper/internal/terminal"
	"keeper.dev/keeper/internal/uninstall"
)

// uninstallResult is the command's JSON.
type uninstallResult struct {
	DryRun bool `json:"dryRun"`
	// Keeps are those that no longer hold.
	Keeps  []uninstall.Keep `json:"keeps"`
	Unread []string         `json:"unread"`
	Steps  []uninstall.Step `json:"steps"`
	// Trash has the volumes that stay in the trash.
	Trash []uninstall.LeftVolume `json:"trash"`
}

func newUninstall(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove the guard and the controller",
		Long: `Remove the guard and the controller. It first lists the keeps that will no longer hold.
It stops if it cannot list them all, or if something is waiting to delete one.

It deletes nothing of yours: a CRD or the namespace stays while something is in it.
Keeper's annotations on kept objects, its edits of Helm's records and its Retentions
stay for the next installation, unless you give --restore. Your own marks always stay.

Volumes that are waiting to enter the trash do so first. All that is in the trash
stays, and is listed; nothing purges it any more. Before you tear a cluster down,
give --purge-trash, which deletes those disks and waits until they are gone.

If Helm, Flux, Fleet or Argo CD installed Keeper, remove it there, which leaves it
running, and run this afterwards.`,
		Example: `  # See which keeps would no longer hold
  keeper uninstall --dry-run

  # Remove Keeper, and undo what it wrote on objects and in Helm's records
  keeper uninstall --restore

  # Remove Keeper from a cluster that is about to go, and leave no disk behind
  keeper uninstall --purge-trash --yes`,
		Args: cobra.NoArgs,
	}
	run := uninstaller{env: e}
	cmd.Flags().BoolVar(&run.removal.Restore, "restore", false, "also remove Keeper's annotations, its edits of Helm's records and the Retentions")
	cmd.Flags().BoolVar(&run.removal.PurgeTrash, "purge-trash", false, "also delete every disk that is held or in the trash, and wait for the provisioner")
	cmd.Flags().BoolVarP(&run.yes, "yes", "y", false, "with --purge-trash, do not ask")
	cmd.Flags().BoolVar(&run.removal.DryRun, "dry-run", false, "say what would change, and change nothing")
	cmd.Flags().BoolVar(&run.force, "force", false, "go on although a kept object may be deleted at once, a kind cannot be listed, a volume cannot be purged, or a tool manages the installation")
	timeout := new(time.Duration)
	durationVar(cmd.Flags(), timeout, "timeout", 5*time.Minute, "how long the whole removal may take")
	output := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if run.removal.Client, err = e.connect(); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), *timeout)
		defer cancel()
		if output.value != "json" {
			return run.uninstall(ctx, e.Out)
		}
		// The list of keeps still has to come before the changes.
		err = run.uninstall(ctx, e.ErrOut)
		return errors.Join(err, printJSON(e.Out, run.result))
	}
	return cmd
}

type uninstaller struct {
	*env
	removal    uninstall.Removal
	force, yes bool
	result     uninstallResult
}

func (u *uninstaller) uninstall(ctx context.Context, out io.Writer) error {
	progress := terminal.NewProgress(u.ErrOut, "Looking for keeps")
	keeps, unread, err := uninstall.Survey(ctx, u.removal.Client, u.removal.Restore, progress)
	progress.Close()
	u.result = uninstallResult{u.removal.DryRun, append([]uninstall.Keep{}, keeps...), append([]string{}, unread...), []uninstall.Step{}, []uninstall.LeftVolume{}}
	if err != nil {
		return err
	}
	u.sayKeeps(out)
	if err := u.stopFor(u.objection(ctx), u.force, u.removal.DryRun); err != nil {
		return err
	}
	if u.removal.PurgeTrash {
		if err := u.askToPurge(ctx, out); err != nil {
			return err
		}
	}
	u.removal.Did, u.removal.Screen = u.did, u.ErrOut
	err = u.removal.Run(ctx)
	if unread := u.removal.TrashUnread; unread != nil {
		u.warn("cannot tell what is still in the trash: " + unread.Error())
	}
	if u.result.Trash = append(u.result.Trash, u.removal.Left...); len(u.result.Trash) > 0 {
		sayVolumes(out, "Without Keeper, these volumes stay in the trash until you restore or purge them, which needs no installation:", u.result.Trash)
	}
	if err != nil {
		return fmt.Errorf("the removal is not complete, and can be run again: %w", err)
	}
	switch {
	case u.removal.DryRun:
	case u.removal.Restore:
		say(out, "Keeper is removed, and so are its annotations and its edits of Helm's records.")
	default:
		say(out, "Keeper is removed. Its annotations and its edits of Helm's records stay; to undo them, run: keeper uninstall --restore")
	}
	// A teardown must not take this for an empty trash.
	if left := len(u.result.Trash); left > 0 && u.removal.PurgeTrash && !u.removal.DryRun {
		return fmt.Errorf("the trash still has %s", phrase.Count(left, "volume"))
	}
	return nil
}

// askToPurge returns nil if the disks in the trash may be deleted.
func (u *uninstaller) askToPurge(ctx context.Context, out io.Writer) error {
	plan, err := u.removal.PlanPurge(ctx)
	if err != nil {
		return fmt.Errorf("%w what is in the trash: %w. Nothing has changed", errCannotTell, err)
	}
	if len(plan.Going()) == 0 {
		say(out, "There is no disk to delete.")
	} else {
		say(out, "These disks will be deleted for good:")
	}
	var objection error
	for _, v := range plan.Volumes {
		if v.Left == "" {
			say(out, "  pv/%s (%s), of %s", v.Volume, v.Size, object.NewRef(object.ClaimKind, v.Namespace, v.Claim))
		} else {
			objection = errors.Join(objection, fmt.Errorf("pv/%s cannot be purged, because %s", v.Volume, v.Left))
		}
	}
	if objection != nil {
		objection = fmt.Errorf("%w\nSettle that first", objection)
	}
	if err := u.stopFor(objection, u.force, u.removal.DryRun); err != nil || u.yes || u.removal.DryRun {
		return err
	}
	return u.confirm(ctx, "Remove Keeper, and delete every disk that is held or in the trash by then?")
}

func sayVolumes(out io.Writer, heading string, volumes []uninstall.LeftVolume) {
	say(out, "%s", heading)
	for _, v := range volumes {
		say(out, "  pv/%s (%s), of %s\n    to get it back:     %s\n    to delete its disk: %s", v.Volume, v.Size, v.Claim, v.Restore, v.Purge)
	}
}

func (u *uninstaller) sayKeeps(out io.Writer) {
	switch {
	case len(u.result.Keeps) > 0:
		say(out, "Without Keeper, these keeps no longer hold:")
	case len(u.result.Unread) > 0:
		say(out, "No kept object is among what could be read.")
	default:
		say(out, "No kept object was found.")
	}
	for _, keep := range u.result.Keeps {
		if keep.Deleter == "" {
			say(out, "  %s (%s)", keep.Ref, keep.KeptBy)
		} else {
			say(out, "  %s (%s), which %s may delete at once", keep.Ref, keep.KeptBy, keep.Deleter)
		}
	}
	for _, unread := range u.result.Unread {
		u.warn("could not look for keeps on " + unread)
	}
}

func (u *uninstaller) objection(ctx context.Context) error {
	if len(u.result.Unread) > 0 {
		return fmt.Errorf("%w which keeps would end, or whether something waits to delete one. Run this as someone who can list everything", errCannotTell)
	}
	keeps := u.result.Keeps
	if i := slices.IndexFunc(keeps, func(keep uninstall.Keep) bool { return keep.Deleter != "" }); i >= 0 {
		return fmt.Errorf("%s may delete %s at once. %s first", keeps[i].Deleter, keeps[i].Ref, cmp.Or(keeps[i].Remedy, "Let Keeper's controller settle that"))
	}
	if err := install.Unmanaged(ctx, u.removal.Client); err != nil {
		return fmt.Errorf("%w. Remove it there first", err)
	}
	return nil
}

func (u *uninstaller) did(step uninstall.Step) {
	u.result.Steps = append(u.result.Steps, step)
	because := ""
	if step.Because != "" {
		because = ", because " + step.Because
	}
	say(u.ErrOut, "%s %s%s%s", step.Action, step.Ref, because, dryRunNote(u.removal.DryRun))
}
