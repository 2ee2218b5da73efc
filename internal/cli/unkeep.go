package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/internal/request"
)

func newUnkeep(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "unkeep KIND/NAME... | release/NAME... | --all",
		Short: "Take a keep back, so that the object can be deleted",
		Long: `Take a keep back, so that the object can be deleted. It deletes nothing itself.

It removes the object's marks and all that Keeper wrote for them, and warns if
Git will put a mark back. If something else would still keep the object, such as
its chart, it writes keeper.dev/keep=false, or keeper.dev/override=false where
the chart sets that key, and says so. Unless you give --force, it refuses an
object that other kept objects depend on, or that Flux or Argo CD is waiting to
replace by force. It also stops where a deletion that is being retried would
at once take a claim or a volume, by itself or with its Namespace or its owner.

For an app, such as release/NAME, helmrelease/NAME or kustomization/NAME, or for
--all, it takes back the keep of each app and the marks of each object. What a
chart or a policy still asks for stays kept. --all exits 1 if the Namespace then
cannot be deleted; with --force it overrules charts and policies too.`,
		Example: `  # Let a volume go
  keeper unkeep pvc/data -n shop
  kubectl delete pvc/data -n shop

  # Let a whole namespace go
  keeper unkeep --all -n preview-42`,
	}
	force := cmd.Flags().Bool("force", false, "also free what kept objects depend on or a tool is waiting to delete; with --all, overrule charts and policies")
	cmd.Flags().Bool("all", false, "take back every keep in the namespace")
	mayBeAbsent := cmd.Flags().Bool("ignore-not-found", false, "pass over an object, an app or a namespace that does not exist")
	return e.asChange(cmd, func(ctx context.Context, s *request.Session, targets request.Targets) ([]request.Outcome, error) {
		targets.MayBeAbsent = *mayBeAbsent
		return s.Unkeep(ctx, targets, *force)
	}, describeUnkept)
}

func describeUnkept(o request.Outcome) string {
	if o.Trash != nil && !o.Kept {
		return describeKeep(o) + " " + describeStay(*o.Trash)
	}
	if o.Leftover {
		return describeKeep(o) + " " + app.LeftoverNote
	}
	return describeKeep(o)
}

func describeKeep(o request.Outcome) string {
	switch {
	case o.Kept:
		return fmt.Sprintf("%s is still kept, because %s.", o.ObjectReference, cmp.Or(o.KeptBecause, "another kept object depends on it"))
	case o.Overruled != "":
		return fmt.Sprintf("%s is no longer kept. It now says %s=false, because %s.", o.ObjectReference, o.OverruledBy, o.Overruled)
	case o.MarkedAgainBy != "":
		return fmt.Sprintf("%s is free only until %s puts its mark back.", o.ObjectReference, o.MarkedAgainBy)
	case o.Changed:
		return fmt.Sprintf("%s is no longer kept.", o.ObjectReference)
	}
	return fmt.Sprintf("%s is not kept.", o.ObjectReference)
}
