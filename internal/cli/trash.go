package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/fanout"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/suggest"
	"keeper.dev/keeper/internal/trashcan"
)

func newTrash(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trash",
		Short: "List, restore or purge the volumes of deleted claims",
		Long: `List, restore or purge the volumes of deleted claims.

Once Keeper is installed, the disk of a deleted claim waits in the trash: by
default for as long as it had lived, at least an hour and at most seven days.
These commands use your own rights, and need no controller.`,
		Example: `  # See what was deleted, and get one claim back
  keeper trash list -n shop
  keeper trash restore pvc/db-data -n shop`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("keeper trash takes list, restore or purge, and not %q%s", args[0], suggest.Hint(args[0], []string{"list", "restore", "purge"}))
			}
			return cmd.Help()
		},
	}
	cmd.AddCommand(newTrashList(e), newTrashRestore(e), newTrashPurge(e))
	return cmd
}

// trashSession is what the three commands start from.
type trashSession struct {
	client cluster.Cluster
	guard  object.Guard
	// rules are zero if there is no hold.
	rules     trash.Rules
	namespace string
}

// openTrash also returns a context that logs nothing.
func (e *env) openTrash(cmd *cobra.Command) (context.Context, trashSession, error) {
	ctx := log.IntoContext(cmd.Context(), logr.Discard())
	c, err := e.open()
	if err != nil {
		return ctx, trashSession{}, err
	}
	s, err := newTrashSession(ctx, c)
	return ctx, s, err
}

func newTrashSession(ctx context.Context, c fanout.Connection) (s trashSession, err error) {
	s.client, s.namespace = c.Client, c.Namespace
	// An installation lets everyone read both, so a refusal means that there is none.
	if s.guard, err = guard.Read(ctx, s.client.Live()); err != nil && !apierrors.IsForbidden(err) {
		return s, err
	}
	if s.rules, err = guard.ReadHold(ctx, s.client); err != nil && !apierrors.IsForbidden(err) {
		return s, err
	}
	return s, nil
}

// askAnAdmin explains a refused read of the trash.
func askAnAdmin(err error, needs string) error {
	if trashcan.IsForbidden(err) {
		return fmt.Errorf("the trash is made of PersistentVolumes, which belong to no namespace, and this takes the right to %s. "+
			"Ask an administrator of the cluster to run the same command (%w)", needs, err)
	}
	return err
}

const rightsToChangeTrash = "change them, and to list claims and Namespaces in the whole cluster"

func checkTimeout(timeout time.Duration) error {
	if timeout <= 0 {
		return errors.New("--timeout has to be more than 0")
	}
	return nil
}

// parseTrashTargets is parseTargets for the names of claims, volumes and apps, which have no capitals.
func parseTrashTargets(args []string, all bool, forms string) ([]target, error) {
	switch {
	case all && len(args) > 0:
		return nil, errors.New("give either --all or names")
	case all:
		return nil, nil
	case len(args) == 0:
		return nil, fmt.Errorf("name %s, or give --all. To see the trash run: keeper trash list -A", forms)
	}
	targets, err := parseTargets(args)
	for i := range targets {
		targets[i].name = strings.ToLower(targets[i].name)
	}
	return targets, err
}

// suggestTrash offers the claims that the namespace has lost, and their volumes.
func suggestTrash(ctx context.Context, client cluster.Cluster, namespace string, _ []string, _ string) (words []string) {
	if c, err := trashcan.ReadNamespace(ctx, client, object.Settings{}, namespace); err == nil {
		for _, entry := range trashcan.Entries(c, namespace) {
			words = append(words, "pvc/"+entry.Claim, "pv/"+entry.Volume)
		}
	}
	return words
}
