package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/request"
)

func newUnkeep(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "unkeep KIND/NAME...",
		Short: "Take a keep back, so that the object can be deleted",
		Long: `Take a keep back, so that the object can be deleted. It deletes nothing itself.

It removes the object's marks and all that Keeper wrote for them. If something
else would still keep the object, such as its chart, it writes
keeper.dev/keep=false and says so.`,
		Example: `  # Let a volume go
  keeper unkeep pvc/data -n shop
  kubectl delete pvc/data -n shop`,
	}
	return e.asChange(cmd, func(ctx context.Context, s *request.Session, refs []core.Ref) ([]request.Outcome, error) {
		return s.Unkeep(ctx, refs)
	}, describeUnkept)
}

func describeUnkept(o request.Outcome) string {
	switch {
	case o.Overruled != "":
		return fmt.Sprintf("%s is no longer kept. It now says %s=false, because %s.", o.ObjectReference, core.KeepKey, o.Overruled)
	case o.Changed:
		return fmt.Sprintf("%s is no longer kept.", o.ObjectReference)
	}
	return fmt.Sprintf("%s is not kept.", o.ObjectReference)
}
