package cli

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/duration"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/fanout"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/terminal"
)

// keptTotals counts kept objects. It is also part of the JSON.
type keptTotals struct {
	Objects     int `json:"objects"`
	Unprotected int `json:"unprotected"`
	Saved       int `json:"saved"`
	// Bytes is the size of the claims among them.
	Bytes int64 `json:"bytes"`
}

func (t *keptTotals) add(kept []inventory.Kept) {
	for _, k := range kept {
		t.Objects++
		if k.State == inventory.StateUnprotected {
			t.Unprotected++
		}
		if k.Saved != nil {
			t.Saved++
		}
		if size, err := resource.ParseQuantity(k.Size); err == nil && k.GroupKind() == object.ClaimKind {
			t.Bytes += size.Value()
		}
	}
}

func (t keptTotals) String() string {
	text := phrase.Count(t.Objects, "kept object")
	if t.Bytes > 0 {
		text += " (" + roughSize(t.Bytes) + ")"
	}
	if t.Saved > 0 {
		text += fmt.Sprintf(", %d saved from a deletion", t.Saved)
	}
	if t.Unprotected > 0 {
		text += fmt.Sprintf(", %d unprotected", t.Unprotected)
	}
	return text
}

// keptInCluster is a keptList with its rows in place of its inventory, of which there may be dozens.
type keptInCluster struct {
	keptList
	surveyed `json:"-"`
	rows     []terminal.Row
}

// Brief implements fanout.Result.
func (k *keptInCluster) Brief() string {
	var totals keptTotals
	totals.add(k.Objects)
	return k.within(totals.String())
}

func listClusters(f *contextFlags, everywhere, orphaned bool, format string) error {
	if format == "name" {
		return errors.New("-o name cannot go with --contexts or --all-contexts: names carry no cluster, and another may have objects of the same name. Use -o json")
	}
	answers, err := askEach(f, !everywhere, func(ctx context.Context, name string, c fanout.Connection) (*keptInCluster, error) {
		inv, err := takeInventory(ctx, c, everywhere, nil)
		if err != nil {
			return nil, err
		}
		kept := keptIn(ctx, inv)
		if orphaned {
			kept = onlyOrphans(kept)
		}
		result, table := &keptInCluster{keptList: newKeptList(kept, inv), surveyed: surveyedBy(inv)}, newKeptTable(inv, terminal.Screen{})
		for i, k := range result.Objects {
			result.rows = append(result.rows, table.clusterRow(name, k))
			result.Objects[i].Of = nil
		}
		return result, nil
	})
	if err != nil {
		return err
	}
	table := terminal.Table{Header: []string{"CLUSTER", "NAMESPACE", "OBJECT", "APP", "STATE", "SAVED", "SIZE", "REASON", "ASKED BY"}}
	var totals keptTotals
	for _, a := range answers.WithResults() {
		table.Rows = append(table.Rows, a.Result.rows...)
		totals.add(a.Result.Objects)
	}
	return errors.Join(printAnswers(f.env, format, answers, table, struct {
		fanout.Tally
		keptTotals
	}{answers.Tally(), totals}, totals.String()), answers.Err(), answers.Incomplete())
}

// clusterRow has all that a heading would say, so that a row can be found with grep.
func (t keptTable) clusterRow(cluster string, k inventory.Kept) terminal.Row {
	app, saved := k.Parent, ""
	if k.Of != nil {
		kind, name := k.Of.Key.Split()
		if app = kind + "/" + name; k.ReleaseGone {
			app += " (gone)"
		}
	}
	if k.Saved != nil {
		saved = duration.HumanDuration(max(0, t.now.Sub(k.Saved.At.Time))) + " ago"
	}
	row := terminal.Row{
		Cells:  []string{cluster, k.Namespace, t.arg(k.ObjectReference), phrase.OneLine(app), string(k.State), saved, k.Size, k.Reason, asker(k)},
		Asides: t.asides(k),
	}
	if k.State == inventory.StateUnprotected {
		row.Style = terminal.Alarm
	}
	return row
}
