package cli

import (
	"context"
	"errors"
	"fmt"

	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/fanout"
	"keeper.dev/keeper/internal/terminal"
	"keeper.dev/keeper/internal/trashcan"
)

// trashTotals counts the volumes in the trash. It is also part of the JSON.
type trashTotals struct {
	Volumes int   `json:"volumes"`
	Bytes   int64 `json:"bytes"`
}

func (t *trashTotals) add(entries []trashcan.Entry) {
	for _, entry := range entries {
		t.Volumes, t.Bytes = t.Volumes+1, t.Bytes+entry.Bytes
	}
}

func (t trashTotals) String() string {
	if t.Volumes == 0 {
		return "no volumes"
	}
	return fmt.Sprintf("%s (%s)", phrase.Count(t.Volumes, "volume"), roughSize(t.Bytes))
}

// Brief implements fanout.Result.
func (l *trashList) Brief() string {
	var totals trashTotals
	totals.add(l.Volumes)
	return l.within(totals.String())
}

// Notes implements fanout.Noter.
func (l *trashList) Notes() []string { return l.Warnings }

func listTrashOfClusters(f *contextFlags, everywhere bool, format string) error {
	answers, err := askEach(f, !everywhere, func(ctx context.Context, name string, c fanout.Connection) (*trashList, error) {
		list, err := readTrashList(ctx, c, everywhere)
		if err != nil {
			return nil, err
		}
		for i := range list.Volumes {
			fanout.InContext(name, &list.Volumes[i].Detail)
		}
		return list, nil
	})
	if err != nil {
		return err
	}
	table := terminal.Table{Header: append([]string{"CLUSTER"}, trashHeader...)}
	var totals trashTotals
	for _, a := range answers.WithResults() {
		totals.add(a.Result.Volumes)
		for _, entry := range a.Result.Volumes {
			row := trashRow(entry, a.Result.now)
			row.Cells = append([]string{a.Context}, row.Cells...)
			table.Rows = append(table.Rows, row)
		}
	}
	return errors.Join(printAnswers(f.env, format, answers, table, struct {
		fanout.Tally
		trashTotals
	}{answers.Tally(), totals}, totals.String()), answers.Err())
}
