package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/terminal"
)

func newList(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the kept objects",
		Long: `List the kept objects by release, with the reason for each and who asked.

It includes what charts keep by themselves. The command only reads, and works
where Keeper is not installed.

-o name prints names for keeper unkeep and kubectl delete. It leaves out
Namespaces and CRDs, which would take all that they hold with them, and a name
that a shell would split or expand. It is refused with -A, where the names would
hit namesakes in other namespaces.`,
		Example: `  # See all that is kept
  keeper list -A

  # Delete what removed releases have left in a namespace
  orphans=$(keeper list --orphaned -n shop -o name)
  keeper unkeep $orphans -n shop && kubectl delete $orphans -n shop`,
		Args: cobra.NoArgs,
	}
	everywhere := addAllNamespaces(cmd)
	orphaned := cmd.Flags().Bool("orphaned", false, "only objects whose release is gone")
	output := newChoice(cmd, "output", "o", "format of the result", "text", "json", "name")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *everywhere && output.value == "name" {
			return errors.New("-o name cannot go with -A: names carry no namespace, so they would hit namesakes. Give -n, or use -o json")
		}
		inv, err := e.survey(cmd, *everywhere)
		if err != nil {
			return err
		}
		kept := slices.DeleteFunc(inv.Kept(), func(k inventory.Kept) bool {
			return *orphaned && !k.ReleaseGone || inv.Namespace != "" && cmp.Or(k.Namespace, core.Home(k.Object).Namespace) != inv.Namespace
		})
		inv.Storage(cmd.Context()).Measure(kept)
		switch {
		case output.value == "json":
			return printJSON(e.Out, struct {
				Objects []inventory.Kept `json:"objects"`
				Unread  []string         `json:"unread"`
			}{append([]inventory.Kept{}, kept...), append([]string{}, inv.Unread...)})
		case len(kept) == 0 && *orphaned:
			say(e.ErrOut, "No kept object in %s has lost its release.", scopeOf(inv))
		case len(kept) == 0:
			say(e.ErrOut, "Nothing is kept in %s.", scopeOf(inv))
		case output.value == "name":
			e.printNames(kept)
		default:
			table := keptTable{screen: terminal.Of(e.Out), now: time.Now(), namespace: inv.Namespace,
				arg: func(ref core.Ref) string { return inv.View.Kinds.Table().Arg(ref.GroupKind()) + "/" + ref.Name }}
			table.print(e.Out, kept)
		}
		if !inv.Installed && slices.ContainsFunc(kept, func(k inventory.Kept) bool { return k.State == inventory.StateUnprotected }) {
			e.warn("Keeper's guard is not installed, so nothing enforces the Unprotected keeps. keeper audit says what to do.")
		}
		e.warnUnread(inv.Unread)
		return nil
	}
	return cmd
}

func (e *env) printNames(kept []inventory.Kept) {
	for _, k := range kept {
		switch kind := k.GroupKind(); {
		case kind == core.NamespaceKind || kind == core.CRDKind:
			if k.Reason != core.ReasonDependency {
				e.warn(fmt.Sprintf("%s is left out, because deleting it would delete all that it holds.", k.ObjectReference))
			}
		case strings.ContainsFunc(k.Name, unsafeUnquoted):
			e.warn(fmt.Sprintf("%s %q is left out, because a shell would split or expand its name.", k.Kind, k.Name))
		default:
			say(e.Out, "%s/%s", strings.ToLower(kind.String()), k.Name)
		}
	}
}

// unsafeUnquoted finds what the name of a role may contain, and $names would turn into other words or into flags.
func unsafeUnquoted(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(" *?[", r) }
