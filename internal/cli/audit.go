package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/audit"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/terminal"
)

func newAudit(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Find keeps that would not hold, and leftovers of removed releases",
		Long: `Find keeps that would not hold, and leftovers of removed releases.

It also names the volumes that nothing protects, and what is stuck in the trash
or because of it. Each finding has a stable code and its fix.

The command only reads, and works where Keeper is not installed. It exits 2 if
it finds a problem, and otherwise 1 if there is anything that it could not read.
Notes do not change the exit code.`,
		Example: `  # Check one namespace, or the whole cluster
  keeper audit -n shop
  keeper audit -A

  # List the leftovers
  keeper audit -A -o json | jq '.findings[] | select(.code == "Leftover")'`,
		Args: cobra.NoArgs,
	}
	everywhere, output := addAllNamespaces(cmd), newOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		inv, err := e.survey(cmd, *everywhere)
		if err != nil {
			return err
		}
		findings := audit.Run(cmd.Context(), inv)
		if output.value == "json" {
			err = printJSON(e.Out, struct {
				Findings []audit.Finding `json:"findings"`
				Unread   []string        `json:"unread"`
			}{append([]audit.Finding{}, findings...), append([]string{}, inv.Unread...)})
		} else {
			printFindings(e.Out, terminal.Of(e.Out), findings)
			say(e.Out, "%s", auditSummary(findings, inv))
		}
		unread := incomplete(inv.Unread)
		if err != nil || countLevel(findings, audit.Problem) == 0 {
			return errors.Join(err, unread)
		}
		if unread != nil {
			e.warn(unread.Error())
		}
		return errFound
	}
	return cmd
}

func printFindings(w io.Writer, screen terminal.Screen, findings []audit.Finding) {
	const indent = "  "
	for _, f := range findings {
		style := map[audit.Level]terminal.Style{audit.Problem: terminal.Alarm, audit.Note: terminal.Yellow}[f.Level]
		fmt.Fprintf(w, "%s %s\n", screen.Paint(style, string(f.Level)+":"), screen.Paint(terminal.Bold, string(f.Code)))
		for _, line := range slices.Concat(screen.Wrap(f.Message, len(indent)), screen.Wrap("Fix: "+f.Fix, len(indent))) {
			say(w, "%s%s", indent, line)
		}
		if f.Command != "" {
			say(w, "%s%s", strings.Repeat(indent, 2), f.Command) // never wrapped, so that it can be pasted
		}
		fmt.Fprintln(w)
	}
}

// auditSummary never counts zero problems in what it has not seen whole.
func auditSummary(findings []audit.Finding, inv *inventory.Inventory) string {
	problems := countLevel(findings, audit.Problem)
	counts := phrase.Count(problems, "problem") + " and " + phrase.Count(countLevel(findings, audit.Note), "note")
	switch {
	case len(inv.Unread) == 0:
		return fmt.Sprintf("%s in %s.", counts, scopeOf(inv))
	case problems > 0:
		return fmt.Sprintf("%s in the part of %s that could be read.", counts, scopeOf(inv))
	}
	return fmt.Sprintf("The audit cannot tell whether %s has problems: part of it could not be read.", scopeOf(inv))
}

func countLevel(findings []audit.Finding, level audit.Level) (n int) {
	for _, f := range findings {
		if f.Level == level {
			n++
		}
	}
	return n
}
