package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/discard"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/internal/terminal"
)

// discardResult is the command's JSON.
type discardResult struct {
	DryRun   bool              `json:"dryRun"`
	Objects  []discard.Outcome `json:"objects"`
	Previews []*cascade.Result `json:"previews"`
}

type discarder struct {
	*env
	asked                   discard.Request
	everywhere, yes, dryRun bool
	timeout                 time.Duration
}

func newDiscard(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "discard release/NAME... | KIND/NAME... | --orphaned",
		Short: "Delete what a removed app has left",
		Long: `Delete what a removed app has left. It shows what the deletions would take, asks,
takes the keeps back, and deletes with your own rights.

release/NAME, helmrelease/NAME, kustomization/NAME or application/NAME stands for
all that this removed app has left, kept or not. --orphaned stands for what
keeper list --orphaned shows.

It refuses what an app applies, a pod uses or a locked policy keeps, what you may
not delete, and what it cannot judge. Nothing changes then. --orphaned leaves out
what is in use or locked, and goes on. A Namespace or a CRD goes only if it holds
nothing else. A volume is never deleted itself: it follows its claim, by its
reclaim policy.

If it is interrupted, run it again.`,
		Example: `  # Delete what "helm uninstall db" has left, after a question
  keeper discard release/db -n shop

  # See what all removed apps have left, and change nothing
  keeper discard --orphaned -A --dry-run

  # Delete one claim from a script
  keeper discard pvc/old-data -n shop --yes`,
	}
	d := discarder{env: e}
	everywhere := addAllNamespaces(cmd)
	cmd.Flags().BoolVar(&d.asked.Orphaned, "orphaned", false, "the kept objects whose app is gone and that nothing uses")
	cmd.Flags().BoolVar(&d.asked.IgnoreNotFound, "ignore-not-found", false, "do not fail for a name of which nothing is left")
	cmd.Flags().BoolVarP(&d.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&d.dryRun, "dry-run", false, "say what would change, and change nothing")
	durationVar(cmd.Flags(), &d.timeout, "timeout", 2*time.Minute, "how long to wait for the objects to go")
	output := newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		d.everywhere = *everywhere
		ctx := log.IntoContext(cmd.Context(), logr.Discard())
		plan, err := d.prepare(ctx, args)
		if err != nil {
			return err
		}
		if output.value != "json" {
			return d.carryOut(ctx, plan, e.Out)
		}
		// The preview still has to come before the question.
		err = d.carryOut(ctx, plan, e.ErrOut)
		return errors.Join(err, printJSON(e.Out, discardResult{d.dryRun, plan.Outcomes(), append([]*cascade.Result{}, plan.Previews...)}))
	}
	return cmd
}

func (d *discarder) parse(args []string) ([]target, error) {
	switch {
	case d.timeout <= 0:
		return nil, errors.New("--timeout has to be more than 0")
	case d.asked.Orphaned && len(args) > 0:
		return nil, errors.New("--orphaned stands for what all removed apps have left, so give either that or names")
	case d.asked.Orphaned && d.everywhere && *d.flags.Namespace != "":
		return nil, errors.New("-A would reach beyond the namespace that -n names, so give only one of them")
	case d.asked.Orphaned:
		return nil, nil
	case len(args) == 0:
		return nil, errors.New("name what to discard, as release/NAME or KIND/NAME, or give --orphaned")
	case d.everywhere:
		return nil, errors.New("-A goes only with --orphaned, since other namespaces may have objects of the same name. Give the namespace with -n")
	}
	return parseTargets(args)
}

func (d *discarder) prepare(ctx context.Context, args []string) (*discard.Plan, error) {
	typed, err := d.parse(args)
	if err != nil {
		return nil, err
	}
	client, err := d.connect()
	if err != nil {
		return nil, err
	}
	targets, err := d.resolve(client, typed)
	if err != nil {
		return nil, err
	}
	d.asked.Releases, d.asked.Objects = targets.Releases, targets.Objects
	if !d.everywhere {
		if d.asked.Namespace, err = d.namespace(); err != nil {
			return nil, err
		}
		// A named app may have left objects outside a Namespace that has gone.
		if d.asked.Orphaned && !d.asked.IgnoreNotFound {
			if err := requireNamespace(ctx, client, d.asked.Namespace); err != nil {
				return nil, err
			}
		}
	}
	// The unkeep is rehearsed, so it has each warning more than once.
	warned := map[string]bool{}
	session := &request.Session{Client: client, Screen: d.ErrOut, Warn: func(message string) {
		if !warned[message] {
			warned[message] = true
			d.warn(message)
		}
	}}
	if err := session.Open(ctx); err != nil {
		return nil, err
	}
	return discard.Prepare(ctx, session, d.asked)
}

func (d *discarder) carryOut(ctx context.Context, plan *discard.Plan, out io.Writer) error {
	if plan.Deletions() > 0 {
		fmt.Fprintln(out, plan.Text(terminal.Of(out)))
	}
	for _, o := range plan.Outcomes() {
		if o.Action == discard.Stay {
			say(out, "%s stays, because %s.", o.Ref, o.Because)
		}
	}
	count := phrase.Count(plan.Deletions(), "object")
	switch {
	case plan.Deletions() == 0 && d.asked.Namespace != "":
		say(out, "There is nothing to discard in namespace %s.", d.asked.Namespace)
		return nil
	case plan.Deletions() == 0:
		say(out, "There is nothing to discard.")
		return nil
	case d.dryRun:
		say(out, "%s would be discarded. Nothing has changed.", count)
		return nil
	case !d.yes:
		if err := d.confirm(ctx, "Discard "+count+", with all that is shown above?"); err != nil {
			return err
		}
		if err := plan.Recheck(ctx); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, d.timeout)
	defer cancel()
	err := plan.Run(ctx)
	for _, o := range plan.Outcomes() {
		if o.Deleted {
			say(out, "%s is deleted.", o.Ref)
		}
	}
	return err
}
