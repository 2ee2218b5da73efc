package cli

import (
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/internal/request"
)

func newWait(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "wait release/NAME... | KIND/NAME...",
		Short: "Wait until all that is to be kept of an app is kept",
		Long: `Wait until all that is to be kept of an app is kept. It is the check to run after
a deploy, and it writes nothing.

It looks at the app as it is now, and passes once Keeper's controller has acted
on that very revision and every keep holds. An app of which nothing is to be kept
passes at once. An object that you name has to be kept. A parent, such as
helmrelease/NAME or kustomization/NAME, stands for what it has applied so far.

It exits 2 if a keep does not hold in time, or if Keeper's guard is off. It
exits 1 if it cannot tell.`,
		Example: `  # After helm upgrade --install
  keeper wait release/db -n shop

  # Also insist that one claim is among what is kept
  keeper wait release/db pvc/db-data -n shop`,
	}
	timeout := new(time.Duration)
	durationVar(cmd.Flags(), timeout, "timeout", time.Minute, "how long to wait")
	output := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		typed, err := parseTargets(args)
		if err != nil {
			return err
		}
		client, err := e.connect()
		if err != nil {
			return err
		}
		targets, err := e.resolve(client, typed)
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(log.IntoContext(cmd.Context(), logr.Discard()), *timeout)
		defer cancel()
		session := &request.Session{Client: client, Warn: e.warn}
		if err := session.Open(ctx); err != nil {
			return err
		}
		held, err := session.Await(ctx, targets)
		if finding, found := errors.AsType[request.NotHeldError](err); found {
			say(e.ErrOut, "%s", finding.Why)
			return errFound
		} else if err != nil {
			return err
		}
		if output.value == "json" {
			return printJSON(e.Out, struct {
				Objects []request.Outcome `json:"objects"`
			}{append([]request.Outcome{}, held...)})
		}
		for _, outcome := range held {
			say(e.Out, "%s", describeKept(outcome))
		}
		if len(held) == 0 {
			say(e.Out, "Keeper has nothing to keep there.")
		}
		return nil
	}
	return cmd
}
