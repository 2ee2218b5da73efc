package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/internal/restore"
)

func newTrashRestore(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore pvc/NAME... | pv/NAME... | release/NAME | --all",
		Short: "Make a deleted claim again, bound to its old disk",
		Long: `Make a deleted claim again, bound to its old disk, and wait until it is Bound.
The claim gets the labels and the ownership that let its tool take it over at the
next install, but no marks. Its Namespace is made if that has gone too.

It works on any volume that keeper trash list shows, with nothing installed.
release/NAME, helmrelease/NAME, kustomization/NAME or application/NAME stands for
the claims of an app, and --all for those of the namespace. It restores those
that it can, and exits 1 if there are others.

If a claim of that name exists, --replace deletes it and puts its volume in the
trash, even if it is kept, unless a locked policy keeps it. The command first
names the pods that use it, and changes nothing until you stop them.

If it is interrupted, run it again.`,
		Example: `  # Get a claim back, and install its app again
  keeper trash restore pvc/db-data -n shop
  helm install db ./chart -n shop

  # Get back all claims of a deleted Namespace
  keeper trash restore --all -n shop

  # Git has already made an empty claim of that name
  keeper trash restore pvc/db-data -n shop --replace

  # A rename has left the app on an empty claim
  keeper trash restore pvc/db-data -n shop --as orders-data --replace`,
		ValidArgsFunction: e.completer(suggestTrash),
	}
	var asked restore.Request
	as, volume := nameFlag("pvc/"), nameFlag("pv/")
	namespace := &checked[string]{kind: "string", parse: func(name string) (string, error) { return name, checkNamespace(name) }}
	cmd.Flags().BoolVar(&asked.All, "all", false, "all claims that the namespace has lost")
	cmd.Flags().Var(as, "as", "another name for the claim; here it is not kubectl's flag for another user")
	cmd.Flags().Var(namespace, "to-namespace", "another namespace for the claims")
	cmd.Flags().Var(volume, "volume", "which volume, if several have had that claim's name")
	cmd.Flags().BoolVar(&asked.Replace, "replace", false, "delete a claim that has the name now, and put its volume in the trash")
	dryRun := cmd.Flags().Bool("dry-run", false, "say what would change, and change nothing")
	timeout := new(time.Duration)
	durationVar(cmd.Flags(), timeout, "timeout", 5*time.Minute, "how long to wait for pods to stop and for the claims to be Bound")
	output := newOutput(cmd)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("to-namespace", e.completer(suggestNamespaces)))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		typed, err := parseTrashTargets(args, asked.All, "what to restore, as pvc/NAME, pv/NAME or release/NAME")
		if err = errors.Join(err, checkTimeout(*timeout)); err != nil {
			return err
		}
		ctx, s, err := e.openTrash(cmd)
		if err != nil {
			return err
		}
		asked.Namespace, asked.As, asked.ToNamespace, asked.Volume = s.namespace, as.value, namespace.value, volume.value
		if err := addRestoreTargets(&asked, s.client, typed); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, *timeout)
		defer cancel()
		session := restore.Session{Client: s.client, Settings: s.guard.Settings, Rules: s.rules, DryRun: *dryRun, Say: func(text string) { say(e.ErrOut, "%s", text) }}
		outcomes, err := session.Restore(ctx, asked)
		err = errors.Join(askAnAdmin(err, rightsToChangeTrash), undoneRestores(ctx, cmd, s, asked.Apps))
		if output.value == "json" {
			return errors.Join(err, printJSON(e.Out, struct {
				DryRun bool              `json:"dryRun"`
				Claims []restore.Outcome `json:"claims"`
			}{*dryRun, append([]restore.Outcome{}, outcomes...)}))
		}
		e.printRestored(outcomes, *dryRun)
		return err
	}
	return cmd
}

// undoneRestores fails if one of the apps is a parent that installs into other clusters, each of which has a trash of its own.
func undoneRestores(ctx context.Context, cmd *cobra.Command, s trashSession, apps []restore.App) error {
	targets := request.Targets{Flags: typedFlags(cmd, "replace", "dry-run")}
	for _, a := range apps {
		if a.Kind.Group != "" {
			targets.Objects = append(targets.Objects, object.NewRef(a.Kind, s.namespace, a.Name))
		}
	}
	return (&request.Session{Client: s.client}).Undone(ctx, "trash restore", targets)
}

// nameFlag takes the name of a claim or a volume, with or without its kind.
func nameFlag(kind string) *checked[string] {
	return &checked[string]{kind: "string", parse: func(typed string) (string, error) {
		name := strings.TrimPrefix(typed, kind)
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return "", errors.New("it must be the NAME of a " + kind + "NAME, made of letters, digits, dashes and dots")
		}
		return name, nil
	}}
}

func addRestoreTargets(asked *restore.Request, client cluster.Cluster, typed []target) error {
	for _, t := range typed {
		if t.isRelease() {
			asked.Apps = append(asked.Apps, restore.App{Kind: schema.GroupKind{Kind: object.ReleaseKind}, Name: t.name})
			continue
		}
		switch kind, err := client.Kinds().Resolve(t.kind); {
		case err != nil:
			return fmt.Errorf("%w. Name claims as pvc/NAME, or give --all", err)
		case kind.GroupKind == object.ClaimKind:
			asked.Claims = append(asked.Claims, t.name)
		case kind.GroupKind == object.VolumeKind:
			asked.Volumes = append(asked.Volumes, t.name)
		case kind.GroupKind == object.NamespaceKind && len(typed) == 1:
			asked.All, asked.Namespace = true, t.name
		case !strings.Contains(kind.Group, ".") || strings.HasSuffix(kind.Group, ".k8s.io"):
			return fmt.Errorf("the trash has only volumes, and no %s. Name claims as pvc/NAME, or an app as release/NAME", kind.Kind)
		default:
			asked.Apps = append(asked.Apps, restore.App{Kind: kind.GroupKind, Name: t.name})
		}
	}
	if asked.Volume != "" && (len(typed) != 1 || len(asked.Claims) != 1) {
		return errors.New("--volume picks the volume of one claim, so name just that, as pvc/NAME")
	}
	return nil
}

func (e *env) printRestored(outcomes []restore.Outcome, dryRun bool) {
	is, made := "is", map[string]bool{}
	if dryRun {
		is = "would be"
	}
	for _, o := range outcomes {
		if o.CreatedNamespace && !made[o.Namespace] {
			made[o.Namespace] = true
			say(e.Out, "Namespace %s %s made again, with none of its labels.", o.Namespace, is)
		}
		switch {
		case !o.Restored:
			continue
		case !o.Changed:
			say(e.Out, "%s is already bound to the volume %s.", o.Ref(), o.Volume)
		case o.Replaced:
			say(e.Out, "%s %s replaced, and bound to the restored volume %s.", o.Ref(), is, o.Volume)
		default:
			say(e.Out, "%s %s restored, and bound to the volume %s.", o.Ref(), is, o.Volume)
		}
		if dryRun && o.ReplacedVolume != "" {
			say(e.Out, "  The volume that it has now, %s, would go to the trash, unless its owner retains it.", o.ReplacedVolume)
		}
		for _, note := range o.Notes {
			say(e.Out, "  %s", note)
		}
	}
	if dryRun && len(outcomes) > 0 {
		say(e.Out, "Nothing has changed (dry run).")
	}
}
