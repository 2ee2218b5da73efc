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

// change is what keep, unkeep and adopt do with the objects.
type change func(context.Context, *request.Session, request.Targets) ([]request.Outcome, error)

// asChange gives a command the flags and the output that keep, unkeep and adopt share.
func (e *env) asChange(cmd *cobra.Command, do change, describe func(request.Outcome) string) *cobra.Command {
	dryRun := cmd.Flags().Bool("dry-run", false, "say what would change, and change nothing")
	timeout := new(time.Duration)
	durationVar(cmd.Flags(), timeout, "timeout", time.Minute, "how long to wait for the change to take effect")
	output := newOutput(cmd)
	chosen := addTargetFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		typed, err := chosen.parse(args)
		if err != nil {
			return err
		}
		client, err := e.connect()
		if err != nil {
			return err
		}
		targets, err := e.resolve(client, typed)
		if err == nil {
			err = chosen.narrow(e, client, &targets)
		}
		if err != nil {
			return err
		}
		targets.OnlyFlags, targets.Flags = typedFlags(cmd, "kind", "selector"), typedFlags(cmd, "reason", "for", "force", "dry-run", "ignore-not-found")
		ctx, cancel := context.WithTimeout(log.IntoContext(cmd.Context(), logr.Discard()), *timeout)
		defer cancel()
		session := &request.Session{Client: client, DryRun: *dryRun, Warn: e.warn, Screen: e.ErrOut}
		if err := session.Open(ctx); err != nil {
			return err
		}
		outcomes, err := do(ctx, session, targets)
		if output.value == "json" {
			return errors.Join(err, printJSON(e.Out, struct {
				DryRun  bool              `json:"dryRun"`
				Objects []request.Outcome `json:"objects"`
			}{*dryRun, append([]request.Outcome{}, outcomes...)}))
		}
		for _, outcome := range outcomes {
			say(e.Out, "%s%s", describe(outcome), dryRunNote(*dryRun))
		}
		if err == nil && len(outcomes) == 0 {
			say(e.Out, "No object is affected.")
		}
		return err
	}
	return cmd
}
