package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/fanout"
	"keeper.dev/keeper/internal/terminal"
	"keeper.dev/keeper/internal/trashcan"
)

func newTrashList(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the volumes whose claims have gone",
		Long: `List the volumes whose claims have gone, by the namespace that the claim was in.
That Namespace need not exist. STATE is one of:

  Trashed    in the trash, until the time under PURGE
  Held       waiting for Keeper's controller to put it in the trash or let it go
  Restoring  a restore has begun, and is not finished
  Purging    its provisioner is deleting the disk
  Retained   its owner has set Retain, so Keeper never purges it
  InUse      goes to the trash once its claim has gone

It takes the right to list PersistentVolumes, and the claims of the namespace.`,
		Example: `  # See what a namespace has lost
  keeper trash list -n shop

  # See the whole trash
  keeper trash list -A

  # See that of every cluster
  keeper trash list -A --all-contexts`,
		Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions,
	}
	everywhere := addAllNamespaces(cmd)
	output := newOutput(cmd)
	contexts := e.addContextFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if contexts.given() {
			return listTrashOfClusters(contexts, *everywhere, output.value)
		}
		c, err := e.open()
		if err != nil {
			return err
		}
		list, err := readTrashList(log.IntoContext(cmd.Context(), logr.Discard()), c, *everywhere)
		switch {
		case err != nil:
			return err
		case output.value == "json":
			return printJSON(e.Out, list)
		case len(list.Volumes) > 0:
			printEntries(e.Out, list.Volumes, *everywhere, list.now)
		default:
			say(e.ErrOut, "%s", emptyTrash(list.namespace, list.elsewhere))
		}
		for _, warning := range list.Warnings {
			e.warn(warning)
		}
		return nil
	}
	return cmd
}

// trashList is the command's JSON for one cluster.
type trashList struct {
	Volumes  []trashcan.Entry `json:"volumes"`
	Warnings []string         `json:"warnings"`
	surveyed `json:"-"`

	// elsewhere counts the volumes of all namespaces, if the user can tell them.
	elsewhere int
	now       time.Time
}

func readTrashList(ctx context.Context, connection fanout.Connection, everywhere bool) (*trashList, error) {
	s, err := newTrashSession(ctx, connection)
	if err != nil {
		return nil, err
	}
	if everywhere {
		s.namespace = ""
	}
	c, elsewhere, err := s.readToList(ctx)
	if err != nil {
		return nil, err
	}
	entries := trashcan.Entries(c, s.namespace)
	return &trashList{
		Volumes: entries, Warnings: append([]string{}, s.warnings(ctx, entries)...), surveyed: surveyed{namespace: s.namespace}, elsewhere: elsewhere, now: c.Now,
	}, nil
}

// emptyTrash takes the number of volumes that other namespaces have there.
func emptyTrash(namespace string, elsewhere int) string {
	switch {
	case namespace == "":
		return "The trash is empty."
	case elsewhere > 0:
		return fmt.Sprintf("The trash has nothing of namespace %s, and %s of others. For those, give -A.", namespace, phrase.Count(elsewhere, "volume"))
	}
	return "The trash has nothing of namespace " + namespace + "."
}

// readToList reads as much as the user may. It also counts the entries of all namespaces, if it can tell them.
func (s trashSession) readToList(ctx context.Context) (*trash.Cluster, int, error) {
	c, err := trashcan.Read(ctx, s.client.Listing(""), s.guard.Settings)
	switch {
	case err == nil:
		return c, len(trashcan.Entries(c, "")), nil
	case !trashcan.IsForbidden(err):
		return nil, 0, err
	case s.namespace == "":
		return nil, 0, errors.Join(askAnAdmin(err, "list them, and claims and Namespaces in the whole cluster"), errors.New("-n NAMESPACE takes less"))
	}
	c, err = trashcan.ReadNamespace(ctx, s.client, s.guard.Settings, s.namespace)
	return c, 0, askAnAdmin(err, "list them, and the claims of namespace "+s.namespace)
}

// warnings say why a claim that is deleted now would not reach the trash, or why the trash does not move.
func (s trashSession) warnings(ctx context.Context, entries []trashcan.Entry) (warnings []string) {
	const lost = ", so a claim that is deleted now loses its disk"
	settings := s.guard.Settings
	switch {
	case !s.guard.Installed && !s.rules.On:
		return []string{"Keeper is not installed" + lost + ", and nothing is purged by itself."}
	case settings.Audit:
		return []string{"Keeper is in audit mode" + lost + ", and nothing is purged by itself."}
	case !s.rules.On:
		return []string{"Keeper's controller has not turned the trash on" + lost + ". See that it runs."}
	case s.namespace != "" && !settings.CoversNamespace(s.namespace):
		warnings = append(warnings, "Keeper leaves namespace "+s.namespace+" out"+lost+".")
	case !s.rules.Default && !slices.ContainsFunc(s.rules.Policies, trash.Policy.GivesTime):
		warnings = append(warnings, "The trash is off (--trash=false)"+lost+".")
	case !s.rules.Default:
		warnings = append(warnings, "The trash is off (--trash=false), except where a TrashPolicy gives time.")
	}
	switch lapsed, _ := trashcan.LeaseHasLapsed(ctx, s.client); { // few users may read that, and the list is right without
	case lapsed:
		warnings = append(warnings, "Keeper's controller does not seem to run. Meanwhile the disks of deleted claims are held, and nothing is purged by itself.")
	case slices.ContainsFunc(entries, func(entry trashcan.Entry) bool { return entry.State == trash.Held }):
		warnings = append(warnings, "A volume is Held only for a moment, unless Keeper's controller is not running. It can be restored or purged all the same.")
	}
	return warnings
}

var trashHeader = []string{"NAMESPACE", "CLAIM", "APP", "SIZE", "STATE", "DELETED", "PURGE", "VOLUME"}

// printEntries prints a table, with each entry's detail under its row.
func printEntries(w io.Writer, entries []trashcan.Entry, withNamespace bool, now time.Time) {
	first := 1
	if withNamespace {
		first = 0
	}
	table := terminal.Table{Header: trashHeader[first:]}
	for _, entry := range entries {
		row := trashRow(entry, now)
		row.Cells = row.Cells[first:]
		table.Rows = append(table.Rows, row)
	}
	table.Print(w)
}

func trashRow(entry trashcan.Entry, now time.Time) terminal.Row {
	var deleted, purge string
	if !entry.DeletedAt.IsZero() {
		deleted = duration.HumanDuration(max(0, now.Sub(entry.DeletedAt))) + " ago"
	}
	switch {
	case entry.PurgeAt.After(now):
		purge = "in " + duration.HumanDuration(entry.PurgeAt.Sub(now))
	case !entry.PurgeAt.IsZero():
		purge = "due"
	case entry.State == trash.Trashed, entry.State == trash.Retained:
		purge = "never"
	}
	app := phrase.OneLine(strings.Replace(entry.App, " "+entry.Namespace+"/", "/", 1))
	row := terminal.Row{Cells: []string{entry.Namespace, entry.Claim, app, entry.Size, string(entry.State), deleted, purge, entry.Volume}}
	if entry.Detail != "" {
		row.Asides = []string{entry.Detail}
	}
	return row
}
