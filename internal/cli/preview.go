package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/internal/preview"
	"keeper.dev/keeper/internal/terminal"
)

func newPreview(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "preview release/NAME | KIND/NAME",
		Short: "Show what a deletion would take with it",
		Long: `Show what a deletion would take with it.

It previews "helm uninstall" for release/NAME and "kubectl delete" for any
object. It follows Helm, Flux, Fleet, Helm operators, owner references,
Namespaces, CRDs and volumes, and prints what would be deleted, what stays and
what would refuse, each with its cause. It tells a disk that goes to the trash
from one that is lost. It only reads, and works where Keeper is not installed.

With --fail-on it exits 2 if this would go:
  data     a claim or a volume, bound or not, even to the trash
  loss     a disk, for good: neither the trash nor its reclaim policy saves it
  marked   an object that is marked to be kept
  any      anything but Helm's records and a parent that is the target
It exits 1 if the answer may lie in what it could not read.`,
		Example: `  # What would "helm uninstall db" take?
  keeper preview release/db -n shop

  # Stop a pipeline before it removes a Kustomization that holds data
  keeper preview kustomization/apps -n flux-system --fail-on data

  # Draw the deletion of a Namespace, for a pull request
  keeper preview namespace/shop -o mermaid`,
	}
	output := newChoice(cmd, "output", "o", "format of the result", "text", "json", "yaml", "mermaid")
	failOn := newChoice(cmd, "fail-on", "", "exit 2 if this would be deleted",
		"none", string(preview.CheckData), string(preview.CheckLoss), string(preview.CheckMarked), string(preview.CheckAny))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("name what to preview, as release/NAME or KIND/NAME")
		}
		typed, err := parseTargets(args)
		if err != nil {
			return err
		}
		if len(typed) > 1 {
			return errors.New("a preview takes one target; run it once for each")
		}
		result, err := e.preview(log.IntoContext(cmd.Context(), logr.Discard()), typed)
		if err != nil {
			return err
		}
		if err := e.printPreview(result.Result, output.value); err != nil {
			return err
		}
		found, err := result.Finds(preview.Check(failOn.value))
		if found {
			say(e.ErrOut, "The check --fail-on %s has failed.", failOn.value)
			return errFound
		}
		return err
	}
	return cmd
}

func (e *env) preview(ctx context.Context, typed []target) (preview.Preview, error) {
	client, err := e.connect()
	if err != nil {
		return preview.Preview{}, err
	}
	targets, err := e.resolve(client, typed)
	if err != nil {
		return preview.Preview{}, err
	}
	progress := terminal.NewProgress(e.ErrOut, "Reading the cluster")
	defer progress.Close()
	if len(targets.Releases) > 0 {
		return preview.OfApp(ctx, client, targets.Releases[0], progress)
	}
	return preview.OfObject(ctx, client, targets.Objects[0], progress)
}

func (e *env) printPreview(result *cascade.Result, format string) (err error) {
	switch format {
	case "json":
		return printJSON(e.Out, result)
	case "yaml":
		var text []byte
		if text, err = yaml.Marshal(result); err == nil {
			_, err = e.Out.Write(text)
		}
	case "mermaid":
		_, err = fmt.Fprint(e.Out, preview.Mermaid(result))
	default:
		_, err = fmt.Fprint(e.Out, preview.Text(result, terminal.Of(e.Out)))
	}
	return err
}
