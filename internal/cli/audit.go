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
		Short: "Show which claims are exposed, and find keeps that would not hold",
		Long: `Show which claims are exposed, and find keeps that would not hold.

A claim is exposed if one deletion would lose its disk. The audit counts the claims
that are kept, covered by the trash or exposed, and says what would delete each
exposed one. Then come the findings, each with a stable code and its fix: marks
that a tool ignores, passwords that would be lost, leftovers of removed apps, and
what is stuck in the trash or because of it.

The command only reads, and works where Keeper is not installed. It exits 2 if
it finds a problem, or with --fail-on exposed an exposed claim. Otherwise it
exits 1 if there is anything that it could not read. Notes do not change the
exit code.

--suggest prints, in place of all that, policies that close the findings.`,
		Example: `  # Check one namespace, or the whole cluster
  keeper audit -n shop
  keeper audit -A

  # Write policies that close the findings
  keeper audit -A --suggest > keep-policies.yaml

  # Fail a pipeline if one deletion could lose a disk
  keeper audit -A --fail-on exposed

  # Check every production cluster
  keeper audit -A --contexts 'prod-*'

  # List the leftovers
  keeper audit -A -o json | jq '.findings[] | select(.code == "Leftover")'`,
		Args: cobra.NoArgs,
	}
	everywhere, output := addAllNamespaces(cmd), newOutput(cmd)
	failOn := newChoice(cmd, "fail-on", "", "exit 2 for a problem, or also for an exposed claim", "problem", string(audit.Exposed))
	suggest := cmd.Flags().Bool("suggest", false, "print policies that close the findings, as YAML")
	contexts := e.addContextFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		failOnExposed := failOn.value == string(audit.Exposed)
		switch {
		case *suggest && (cmd.Flags().Changed("output") || cmd.Flags().Changed("fail-on")):
			return errors.New("--suggest prints YAML and makes no check, so it goes with neither --output nor --fail-on")
		case *suggest && contexts.given():
			return errors.New("--suggest prints the policies of one cluster; run it for each, with --context")
		case contexts.given():
			return auditClusters(contexts, *everywhere, failOnExposed, output.value)
		}
		inv, err := e.survey(cmd, *everywhere)
		if err != nil {
			return err
		}
		report := audit.Run(cmd.Context(), inv)
		switch {
		case *suggest:
			return errors.Join(printSuggestion(e.Out, report.Suggest(), inv), incomplete(inv.Unread))
		case output.value == "json":
			if err := printJSON(e.Out, newAuditResult(report, inv)); err != nil {
				return err
			}
		default:
			printAudit(e.Out, terminal.Of(e.Out), report, inv)
		}
		return e.judgeAudit(sumAudits(report), failOnExposed, incomplete(inv.Unread))
	}
	return cmd
}

// auditResult is the command's JSON for one cluster.
type auditResult struct {
	*audit.Report
	Unread []string `json:"unread"`
	// PassedOver is as in keptList.
	PassedOver []string `json:"passedOver,omitempty"`
}

func newAuditResult(report *audit.Report, inv *inventory.Inventory) auditResult {
	return auditResult{report, append([]string{}, inv.Unread...), inv.PassedOver}
}

// judgeAudit gives a finding precedence over what could not be read.
func (e *env) judgeAudit(totals auditTotals, failOnExposed bool, undecided error) error {
	found := totals.Problems > 0
	if failOnExposed {
		found = found || totals.Claims[audit.Exposed].Claims > 0
		if unknown := totals.Claims[audit.Unknown].Claims; unknown > 0 && undecided == nil {
			undecided = fmt.Errorf("for %s it is not known whether the disk is exposed; -o json says why", phrase.Count(unknown, "claim"))
		}
	}
	if !found {
		return undecided
	}
	if undecided != nil {
		e.warn(undecided.Error())
	}
	return errFound
}

func printAudit(w io.Writer, screen terminal.Screen, report *audit.Report, inv *inventory.Inventory) {
	printPicture(w, screen, report.Picture, inv)
	for findings := report.Findings; len(findings) > 0; {
		first := findings[0]
		end := slices.IndexFunc(findings, func(f audit.Finding) bool { return f.Code != first.Code || f.Level != first.Level })
		if end < 0 {
			end = len(findings)
		}
		if first.Level == audit.Note && end > mostNotesShown+2 {
			printFindings(w, screen, findings[:mostNotesShown])
			say(w, "And %d more notes of the code %s, which -o json lists.\n", end-mostNotesShown, first.Code)
		} else {
			printFindings(w, screen, findings[:end])
		}
		findings = findings[end:]
	}
	summary := auditSummary(report.Findings, inv)
	for _, standing := range []audit.Standing{audit.Exposed, audit.Unknown} {
		if total := report.Summary[standing]; total.Claims > 0 {
			summary += fmt.Sprintf(" %s: %s (%s).", phrase.Capitalized(string(standing)), phrase.Count(total.Claims, "claim"), roughSize(total.Bytes))
		}
	}
	say(w, "%s", summary)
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
