package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/request"
)

func newKeep(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keep KIND/NAME... | release/NAME...",
		Short: "Keep objects, whatever tries to delete them",
		Long: `Keep objects, whatever tries to delete them.

It marks each object with keeper.dev/keep=true and returns once the keep holds.
Where a chart or Git sets that key, it writes keeper.dev/override=true instead.
For a plain Helm release it needs no controller, but then it has to be run again
after each upgrade.

An app, such as release/NAME or helmrelease/NAME, is kept as a whole, with
what later upgrades add to it. An uninstall then leaves everything running. A
Kustomization, an Application, an ApplicationSet or a GitRepo stands for what it
applies, with the apps that are under it now. If one also installs into other
clusters, the command exits 1 and says what to run on each.

With --for, Keeper's controller ends the keep after that time. It deletes
nothing then, but whatever is still trying to delete the object will succeed.
The flag lengthens an earlier keep, and never shortens one.

A claim that is being deleted cannot stay, so its disk is saved instead: the
volume goes to the trash with no time limit. That takes the right to patch the
volume, or else Keeper's controller. A kept volume in the trash is never purged.`,
		Example: `  # Keep a volume and its password
  keeper keep pvc/data secret/db-auth -n shop --reason "Customer data"

  # Keep all of a release, or only its claims
  keeper keep release/db -n shop
  keeper keep helmrelease/db -n shop --kind pvc

  # Spare a preview environment for three days
  keeper keep release/db -n pr-42 --for 3d`,
	}
	reason := cmd.Flags().String("reason", "", "a note on why, stored as keeper.dev/reason")
	var length lengthOfTime
	cmd.Flags().Var(&length, "for", "end the keep after this time, such as 3d or 12h")
	return e.asChange(cmd, func(ctx context.Context, s *request.Session, targets request.Targets) ([]request.Outcome, error) {
		marking := object.Marking{Reason: *reason}
		if cmd.Flags().Changed("for") {
			if length.value == nil || length.value.Duration <= 0 {
				return nil, errors.New("--for needs a time above zero, such as 3d; leave it out to keep with no limit")
			}
			// The time is stored in whole seconds, and no keep may end early.
			marking.Until = time.Now().Add(length.value.Duration).Add(time.Second).Truncate(time.Second)
		}
		return s.Keep(ctx, targets, marking)
	}, describeKept)
}

func describeKept(o request.Outcome) string {
	if o.Until.IsZero() {
		return describeHowKept(o)
	}
	return fmt.Sprintf("%s This keep ends at %s.", describeHowKept(o), trash.Stamp(o.Until))
}

func describeHowKept(o request.Outcome) string {
	switch {
	case o.Trash != nil && o.Kept:
		return fmt.Sprintf("%s is kept: it stays in the trash, and is not purged. To get it back run: %s", o.ObjectReference, o.Trash.Restore)
	case o.Trash != nil:
		return fmt.Sprintf("%s is being deleted and cannot stay, but its disk is saved, with no time limit. Once the claim has gone, to get it back run: %s",
			o.ObjectReference, o.Trash.Restore)
	case object.Unguardable(o.ObjectReference):
		return fmt.Sprintf("%s is marked. Its kind cannot be guarded, so only the removal of %s can be made to skip it.", o.ObjectReference, o.App.Title())
	case o.State == v1alpha1.StateSealed && !o.App.IsRelease():
		return fmt.Sprintf("%s is kept: the removal of %s skips it.", o.ObjectReference, o.App.Title())
	case o.State == v1alpha1.StateSealed:
		return fmt.Sprintf("%s is kept: an uninstall of release %s skips it.", o.ObjectReference, o.Release)
	case o.State == v1alpha1.StateGuarded:
		return fmt.Sprintf("%s is kept: the guard refuses to delete it.", o.ObjectReference)
	}
	return fmt.Sprintf("%s is kept.", o.ObjectReference)
}

// describeStay is for a volume in the trash that is not kept.
func describeStay(t request.InTrash) string {
	if t.PurgeAt.IsZero() {
		return "It stays in the trash with no time limit. To delete its disk run: " + t.Purge
	}
	return fmt.Sprintf("It is in the trash, and Keeper's controller deletes its disk at %s or later.", trash.Stamp(t.PurgeAt))
}
