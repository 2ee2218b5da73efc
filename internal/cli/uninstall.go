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
}

func newUninstall(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove the guard and the controller",
		Long: `Remove the guard and the controller. It first lists the keeps that will no longer hold.
It stops if it cannot list them all, or if something is waiting to delete one.

It deletes nothing of yours: a CRD or the namespace stays while something is in it.
Tags, seals and Retentions stay for the next installation, unless you give --restore.
Your own marks always stay.

If Helm, Flux, Fleet or Argo CD installed Keeper, remove it there, which leaves it
running, and run this afterwards.`,
		Example: `  # See which keeps would no longer hold
  keeper uninstall --dry-run

  # Remove Keeper, and undo its tags and seals
  keeper uninstall --restore`,
		Args: cobra.NoArgs,
	}
	run := uninstaller{env: e}
	cmd.Flags().BoolVar(&run.removal.Restore, "restore", false, "also undo every tag and seal, and remove the Retentions")
	cmd.Flags().BoolVar(&run.removal.DryRun, "dry-run", false, "say what would change, and change nothing")
	cmd.Flags().BoolVar(&run.force, "force", false, "go on although a kept object may be deleted at once, a kind cannot be listed, or a tool manages the installation")
	timeout := cmd.Flags().Duration("timeout", 5*time.Minute, "how long the whole removal may take")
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
	removal uninstall.Removal
	force   bool
	result  uninstallResult
}

func (u *uninstaller) uninstall(ctx context.Context, out io.Writer) error {
	progress := terminal.NewProgress(u.ErrOut, "Looking for keeps")
	keeps, unread, err := uninstall.Survey(ctx, u.removal.Client, u.removal.Restore, progress)
	progress.Close()
	u.result = uninstallResult{u.removal.DryRun, append([]uninstall.Keep{}, keeps...), append([]string{}, unread...), []uninstall.Step{}}
	if err != nil {
		return err
	}
	u.sayKeeps(out)
	if err := u.stopFor(u.objection(ctx), u.force, u.removal.DryRun); err != nil {
		return err
	}
	u.removal.Did, u.removal.Screen = u.did, u.ErrOut
	if err := u.removal.Run(ctx); err != nil {
		return fmt.Errorf("the removal is not complete, and can be run again: %w", err)
	}
	switch {
	case u.removal.DryRun:
	case u.removal.Restore:
		say(out, "Keeper is removed, and its tags and seals are undone.")
	default:
		say(out, "Keeper is removed. Its tags and seals stay; to undo them, run: keeper uninstall --restore")
	}
	return nil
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
