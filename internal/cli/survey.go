package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/fanout"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/suggest"
	"keeper.dev/keeper/internal/terminal"
)

func addAllNamespaces(cmd *cobra.Command) *bool {
	return cmd.Flags().BoolP("all-namespaces", "A", false, "look at the whole cluster")
}

// survey takes the inventory that list and audit start from.
func (e *env) survey(cmd *cobra.Command, everywhere bool) (*inventory.Inventory, error) {
	c, err := e.open()
	if err != nil {
		return nil, err
	}
	progress := terminal.NewProgress(e.ErrOut, "Reading")
	defer progress.Close()
	return takeInventory(log.IntoContext(cmd.Context(), logr.Discard()), c, everywhere, progress)
}

// takeInventory is survey for any connection. The progress bar may be nil.
func takeInventory(ctx context.Context, c fanout.Connection, everywhere bool, progress *terminal.Progress) (*inventory.Inventory, error) {
	if everywhere {
		return inventory.Take(ctx, c.Client, "", progress)
	}
	if err := requireNamespace(ctx, c.Client, c.Namespace); err != nil {
		return nil, err
	}
	return inventory.Take(ctx, c.Client, c.Namespace, progress)
}

// surveyed is what a result says of its own reach. It has those methods of fanout.Result.
type surveyed struct {
	// namespace is empty for the whole cluster.
	namespace string
	unread    []string
}

func surveyedBy(inv *inventory.Inventory) surveyed { return surveyed{inv.Namespace, inv.Unread} }

func (s surveyed) Scope() string     { return s.namespace }
func (s surveyed) Incomplete() error { return incomplete(s.unread) }

// within names the namespace after a sum, since each context may have another.
func (s surveyed) within(sum string) string {
	if s.namespace == "" {
		return sum
	}
	return "in " + s.namespace + ", " + sum
}

// requireNamespace sees that a misspelled namespace does not pass for a clean one. Someone who may not list them cannot be told.
func requireNamespace(ctx context.Context, client cluster.Cluster, namespace string) error {
	ref := object.NewRef(object.NamespaceKind, "", namespace)
	if seen := cluster.LookAt(ctx, client.Live(), ref); seen.Object == nil && seen.Unreadable == "" {
		others, _ := client.Live().List(ctx, object.NamespaceKind, "", metav1.ListOptions{}) // only for a hint
		return fanout.AbsentError{Err: fmt.Errorf("there is no namespace %q%s", namespace, suggest.Hint(namespace, namesOf(others)))}
	}
	return nil
}

func namesOf(objects []*object.Object) []string {
	names := make([]string, len(objects))
	for i, o := range objects {
		names[i] = o.Ref.Name
	}
	return names
}

// incomplete is the error of a command that could not read all that its answer depends on, or nil.
// It keeps it short: a namespace's admin may not list dozens of kinds.
func incomplete(unread []string) error {
	const most = 3
	if len(unread) == 0 {
		return nil
	}
	text := strings.Join(unread[:min(most, len(unread))], "; ")
	if len(unread) > most {
		text += fmt.Sprintf("; and %d more, which -o json lists", len(unread)-most)
	}
	return fmt.Errorf("the result is incomplete. Not read: %s", text)
}

func scopeOf(inv *inventory.Inventory) string {
	if inv.Namespace == "" {
		return "the cluster"
	}
	return "namespace " + inv.Namespace
}
