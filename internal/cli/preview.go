package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/preview"
	"keeper.dev/keeper/internal/terminal"
)

func newPreview(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "preview release/NAME | KIND/NAME",
		Short: "Show what a deletion or a change would take with it",
		Long: `Show what a deletion or a change would take with it.

It previews "helm uninstall" for release/NAME and "kubectl delete" for any
object. With -f it previews an app's next manifests instead, and with --path
the next commit of a repository that Flux applies.

It follows Helm, Flux, Argo CD, Fleet, Helm operators, owner references,
Namespaces, CRDs and volumes, and prints what would be deleted, what stays and
what would refuse, each with its cause. It tells a disk that goes to the trash
from one that is lost. It only reads, and works where Keeper is not installed.

With --fail-on it exits 2 if it finds one of these:
  data       a claim or a volume goes, bound or not, even to the trash
  loss       a disk goes for good: no trash and no reclaim policy saves it
  marked     an object goes that is marked to be kept
  unmounted  a claim stays, but its app would start without it
  unkept     a keep or a policy is taken away
  refused    a deletion is refused, or a tool would be left failing
  any        anything is deleted, unmounted or unkept; Helm's records do not count,
             nor does a target that only drives an app, such as a HelmRelease
It exits 1 if the answer may lie in what it could not read, build or predict.

With --contexts or --all-contexts it previews the target in each cluster that has
it. What a GitRepo, a Bundle, a HelmRelease, a Kustomization or an Application
removes in other clusters, it follows into those contexts; such a target may also
be in the current context. --context takes the target from that context alone.`,
		Example: `  # What would "helm uninstall db" take?
  keeper preview release/db -n shop

  # What would this "helm upgrade" take?
  helm template db ./chart -n shop --is-upgrade --dry-run=server |
    keeper preview release/db -n shop -f -

  # Review a checkout, for a comment on its pull request
  keeper preview kustomization/flux-system -n flux-system --path . -o markdown --fail-on data,unmounted,unkept

  # What would deleting this GitRepo destroy on each cluster?
  keeper preview gitrepo/shop -n fleet-default --all-contexts

  # Draw the deletion of a Namespace
  keeper preview namespace/shop -o mermaid`,
	}
	output := newChoice(cmd, "output", "o", "format of the result", "text", "json", "yaml", "mermaid", "markdown")
	failOn := newChecks(cmd)
	files := cmd.Flags().StringArrayP("filename", "f", nil, "`file` with the target's next manifests, or - for stdin; may be repeated")
	dir := cmd.Flags().String("path", "", "`folder` with the next content of the target's repository, from its root")
	mayBeAbsent := cmd.Flags().Bool("ignore-not-found", false, "exit 0, with a warning and no result, if the target does not exist")
	contexts := e.addContextFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New("name what to preview, as release/NAME or KIND/NAME")
		}
		typed, err := parseTargets(args)
		switch {
		case err != nil:
			return err
		case len(typed) > 1:
			return errors.New("a preview takes one target; run it once for each")
		case cmd.Flags().Changed("path") && len(*files) > 0:
			return errors.New("give either -f or --path")
		case cmd.Flags().Changed("path") && *dir == "":
			return errors.New("--path needs the folder of a checkout")
		}
		next, err := preview.ReadManifests(e.tools, e.In, *files)
		if err != nil {
			return err
		}
		asked := previewRequest{typed[0], next, *dir, *mayBeAbsent}
		if contexts.given() {
			return previewClusters(contexts, asked, output.value, failOn.chosen)
		}
		result, err := e.preview(log.IntoContext(cmd.Context(), logr.Discard()), asked)
		if asked.ignores(err) {
			e.warn(err.Error())
			return nil
		} else if err != nil {
			return err
		}
		if err := e.printPreview(result, output.value); err != nil {
			return err
		}
		return e.check(result, failOn.chosen)
	}
	return cmd
}

// checks is the flag --fail-on. It takes a list, and may be repeated.
type checks struct {
	choice
	chosen []preview.Check
}

func newChecks(cmd *cobra.Command) *checks {
	c := &checks{choice: choice{allowed: append([]string{object.None}, phrase.Names(preview.Checks())...)}}
	cmd.Flags().Var(c, "fail-on", "exit 2 if one of these is found; separate several with commas")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("fail-on", cobra.FixedCompletions(c.allowed, cobra.ShellCompDirectiveNoFileComp)))
	return c
}

func (c *checks) String() string {
	return cmp.Or(strings.Join(phrase.Names(c.chosen), ","), object.None)
}

func (c *checks) Set(typed string) error {
	list := strings.Fields(strings.ReplaceAll(typed, ",", " "))
	if len(list) == 0 {
		return c.choice.Set(typed)
	}
	for _, word := range list {
		if err := c.choice.Set(word); err != nil {
			return err
		}
		if c.chosen = append(c.chosen, preview.Check(c.value)); c.value == object.None && len(list) == 1 {
			c.chosen = nil
		}
	}
	return nil
}

// checkable is the preview of one cluster, or of several.
type checkable interface {
	Finds(preview.Check) (bool, error)
}

// check gives a finding precedence over a check that cannot tell.
func (e *env) check(result checkable, chosen []preview.Check) (undecided error) {
	var failed []preview.Check
	for _, check := range chosen {
		found, err := result.Finds(check)
		if undecided = cmp.Or(undecided, err); found {
			failed = append(failed, check)
		}
	}
	if len(failed) == 0 {
		return undecided
	}
	say(e.ErrOut, "The check --fail-on %s has failed.", strings.Join(phrase.Names(failed), ","))
	return errFound
}

func (e *env) preview(ctx context.Context, asked previewRequest) (preview.Preview, error) {
	c, err := e.open()
	if err != nil {
		return preview.Preview{}, err
	}
	target, err := asked.resolve(c)
	if err != nil {
		return preview.Preview{}, err
	}
	progress := terminal.NewProgress(e.ErrOut, "Reading the cluster")
	defer progress.Close()
	return asked.preview(ctx, c, target, progress)
}

func (e *env) printPreview(result preview.Preview, format string) (err error) {
	switch format {
	case "json":
		return printJSON(e.Out, result.Result)
	case "yaml":
		return printYAML(e.Out, result.Result)
	case "mermaid":
		_, err = fmt.Fprint(e.Out, preview.Mermaid(result.Result))
	case "markdown":
		_, err = fmt.Fprint(e.Out, preview.Markdown(result))
	default:
		_, err = fmt.Fprint(e.Out, preview.Text(result.Result, terminal.Of(e.Out)))
	}
	return err
}
