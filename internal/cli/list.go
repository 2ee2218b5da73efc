package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/terminal"
)

func newList(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the kept objects",
		Long: `List the kept objects by app, with the reason for each and who asked.
STATE is one of:

  Guarded      the API server refuses to delete it
  Sealed       the removal of its app skips it; with Keeper installed, also guarded
  Orphaned     no longer part of its app
  Spared       its chart makes an uninstall skip it, but nothing guards it
  Unprotected  someone asks for the keep, but Keeper does not enforce it here
  Unguarded    Kubernetes lets nothing refuse the deletion of its kind
  Pending      Keeper has yet to act
  Unknown      it could not be read

It includes what charts keep by themselves. The command only reads, and works
where Keeper is not installed. It exits 1 if there is anything that it could not
read.

--orphaned shows what removed apps have left, less what another tool
applies, what pods use, and what those depend on. keeper discard deletes it.

-o name prints names for keeper unkeep and kubectl delete. It leaves out
Namespaces and CRDs, which would take all that they hold with them, and a name
that a shell would split or expand. It is refused with -A, since the names carry
no namespace.`,
		Example: `  # See all that is kept
  keeper list -A

  # See what removed apps have left in a namespace
  keeper list --orphaned -n shop

  # See which clusters are protected, and what each keeps
  keeper list -A --all-contexts`,
		Args: cobra.NoArgs,
	}
	everywhere := addAllNamespaces(cmd)
	orphaned := cmd.Flags().Bool("orphaned", false, "only objects whose app is gone and that nothing uses")
	output := newChoice(cmd, "output", "o", "format of the result", "text", "json", "name")
	contexts := e.addContextFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if contexts.given() {
			return listClusters(contexts, *everywhere, *orphaned, output.value)
		}
		if *everywhere && output.value == "name" {
			return errors.New("-o name cannot go with -A: names carry no namespace, and another may have objects of the same name. Give -n, or use -o json")
		}
		inv, err := e.survey(cmd, *everywhere)
		if err != nil {
			return err
		}
		kept := keptIn(cmd.Context(), inv)
		if *orphaned {
			e.tellOfUses(kept)
			kept = onlyOrphans(kept)
		}
		unread := incomplete(inv.Unread)
		switch {
		case output.value == "json":
			return errors.Join(unread, printJSON(e.Out, newKeptList(kept, inv)))
		case len(kept) == 0 && unread != nil:
		case len(kept) == 0 && *orphaned:
			say(e.ErrOut, "No kept object in %s is orphaned.", scopeOf(inv))
		case len(kept) == 0 && len(inv.PassedOver) > 0:
			say(e.ErrOut, "Nothing that you may list is kept in %s.", scopeOf(inv))
		case len(kept) == 0:
			say(e.ErrOut, "Nothing is kept in %s.", scopeOf(inv))
		case output.value == "name":
			e.printNames(kept)
		default:
			newKeptTable(inv, terminal.Of(e.Out)).print(e.Out, kept)
		}
		if !inv.Guard.Bound && slices.ContainsFunc(kept, func(k inventory.Kept) bool { return k.State == inventory.StateUnprotected }) {
			e.warn("Keeper's guard is not installed, so nothing enforces the Unprotected keeps. keeper audit says what to do.")
		}
		return unread
	}
	return cmd
}

// keptList is the command's JSON for one cluster.
type keptList struct {
	Objects []inventory.Kept `json:"objects"`
	Unread  []string         `json:"unread"`
	// PassedOver has what could not be listed either, and does not bear on the result.
	PassedOver []string `json:"passedOver,omitempty"`
}

func newKeptList(kept []inventory.Kept, inv *inventory.Inventory) keptList {
	return keptList{append([]inventory.Kept{}, kept...), append([]string{}, inv.Unread...), inv.PassedOver}
}

// keptIn lists the kept objects of the inventory's namespace, with their sizes and their uses.
func keptIn(ctx context.Context, inv *inventory.Inventory) []inventory.Kept {
	kept := slices.DeleteFunc(inv.Kept(), func(k inventory.Kept) bool {
		return inv.Namespace != "" && cmp.Or(k.Namespace, object.OwningApp(k.Object).Namespace) != inv.Namespace
	})
	storage := inv.Storage(ctx)
	storage.Measure(kept)
	inv.MarkUsed(ctx, kept, storage)
	inv.PassOverUnrelated()
	return kept
}

// tellOfUses names the objects that have lost their release, and are still needed.
func (e *env) tellOfUses(kept []inventory.Kept) {
	for _, k := range kept {
		if k.InUse != "" {
			say(e.ErrOut, "%s is left out, because %s.", k.ObjectReference, k.InUse)
		}
	}
}

func onlyOrphans(kept []inventory.Kept) []inventory.Kept {
	return slices.DeleteFunc(kept, func(k inventory.Kept) bool { return !k.Orphaned() })
}

func (e *env) printNames(kept []inventory.Kept) {
	for _, k := range kept {
		switch kind := k.GroupKind(); {
		case kind == object.NamespaceKind || kind == object.CRDKind:
			if k.Reason != app.ReasonDependency {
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
