package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/audit"
	"keeper.dev/keeper/internal/fanout"
	"keeper.dev/keeper/internal/terminal"
)

// auditTotals counts findings and claims. It is also part of the JSON.
type auditTotals struct {
	Problems int                            `json:"problems"`
	Notes    int                            `json:"notes"`
	Claims   map[audit.Standing]audit.Total `json:"claims"`
}

func sumAudits(reports ...*audit.Report) auditTotals {
	t := auditTotals{Claims: map[audit.Standing]audit.Total{}}
	for _, report := range reports {
		t.Problems += countLevel(report.Findings, audit.Problem)
		t.Notes += countLevel(report.Findings, audit.Note)
		for standing, total := range report.Summary {
			t.Claims[standing] = audit.Total{Claims: t.Claims[standing].Claims + total.Claims, Bytes: t.Claims[standing].Bytes + total.Bytes}
		}
	}
	return t
}

func (t auditTotals) String() string {
	text := phrase.Count(t.Problems, "problem") + ", " + phrase.Count(t.Notes, "note")
	for _, standing := range audit.Standings() {
		if total := t.Claims[standing]; total.Claims > 0 {
			text += fmt.Sprintf(", %s (%s) %s", phrase.Count(total.Claims, "claim"), roughSize(total.Bytes), standing)
		}
	}
	return text
}

// auditInCluster is one cluster's audit.
type auditInCluster struct {
	auditResult
	surveyed `json:"-"`
}

// Brief implements fanout.Result.
func (a *auditInCluster) Brief() string { return a.within(sumAudits(a.Report).String()) }

func auditClusters(f *contextFlags, everywhere, failOnExposed bool, format string) error {
	answers, err := askEach(f, !everywhere, func(ctx context.Context, name string, c fanout.Connection) (*auditInCluster, error) {
		inv, err := takeInventory(ctx, c, everywhere, nil)
		if err != nil {
			return nil, err
		}
		whole := audit.Run(ctx, inv)
		report := &audit.Report{Picture: whole.Picture, Findings: whole.Findings} // without all that was read for it
		for i := range report.Findings {
			finding := &report.Findings[i]
			fanout.InContext(name, &finding.Message, &finding.Fix, &finding.Command)
		}
		return &auditInCluster{newAuditResult(report, inv), surveyedBy(inv)}, nil
	})
	if err != nil {
		return err
	}
	table := terminal.Table{Header: []string{"CLUSTER", "LEVEL", "CODE", "ABOUT"}}
	var reports []*audit.Report
	for _, a := range answers.WithResults() {
		reports, table.Rows = append(reports, a.Result.Report), append(table.Rows, auditRows(a.Context, a.Result)...)
	}
	totals := sumAudits(reports...)
	if err := printAnswers(f.env, format, answers, table, struct {
		fanout.Tally
		auditTotals
	}{answers.Tally(), totals}, totals.String()); err != nil {
		return err
	}
	return f.judgeAudit(totals, failOnExposed, errors.Join(answers.Err(), answers.Incomplete()))
}

// auditRows has every problem, the largest exposed claims, and one row for the notes of each code.
func auditRows(cluster string, result *auditInCluster) (rows []terminal.Row) {
	var codes []audit.Code
	notes := map[audit.Code][]string{}
	for _, f := range result.Findings {
		about := f.Release
		if f.Object != nil {
			about = f.Object.String()
		}
		if f.Level == audit.Problem {
			rows = append(rows, terminal.Row{
				Cells: []string{cluster, string(f.Level), string(f.Code), about}, Style: terminal.Alarm, Asides: []string{f.Message, "Fix: " + f.Fix}, Command: f.Command,
			})
			continue
		}
		if notes[f.Code] == nil {
			codes = append(codes, f.Code)
		}
		notes[f.Code] = append(notes[f.Code], cmp.Or(about, f.Message))
	}
	// The exposed claims come first.
	exposed := result.Claims[:result.Summary[audit.Exposed].Claims]
	for i, claim := range exposed {
		if i == mostClaimsShown {
			rows = append(rows, terminal.Row{Cells: []string{cluster, string(audit.Exposed), "", "and " + amount(exposed[i:]) + " more, which -o json lists"}})
			break
		}
		rows = append(rows, terminal.Row{
			Cells:  []string{cluster, string(audit.Exposed), "", claim.String() + ", " + roughSize(claim.Bytes)},
			Asides: describeThreats(claim.Threats, len(result.Unread) == 0),
		})
	}
	for _, code := range codes {
		rows = append(rows, terminal.Row{Cells: []string{cluster, string(audit.Note), string(code), phrase.Some(notes[code], 1)}})
	}
	return rows
}
