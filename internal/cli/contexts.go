package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/internal/fanout"
	"keeper.dev/keeper/internal/terminal"
)

// contextFlags make a command that only reads ask several clusters.
type contextFlags struct {
	*env
	cmd      *cobra.Command
	patterns []string
	all      bool
	parallel int
	timeout  time.Duration
}

// contextsHelp ends the help of each such command.
const contextsHelp = `

With --contexts or --all-contexts it asks several clusters side by side, and ends
with a row for each that says whether Keeper protects it. It never exits 0 if
one of them does not answer.`

// oneClusterFlags are those of kubectl's flags that would send every context to one server, or one credential to every server.
var oneClusterFlags = []string{
	"server", "cluster", "user", "token", "client-certificate", "client-key", "certificate-authority", "tls-server-name", "insecure-skip-tls-verify",
}

func (e *env) addContextFlags(cmd *cobra.Command) *contextFlags {
	f := &contextFlags{env: e, cmd: cmd}
	cmd.Long += contextsHelp
	cmd.Flags().StringArrayVar(&f.patterns, "contexts", nil, "ask the kubeconfig's contexts with these `names` or globs; separate several with commas")
	cmd.Flags().BoolVar(&f.all, "all-contexts", false, "ask every context of the kubeconfig")
	cmd.Flags().IntVar(&f.parallel, "parallel", fanout.DefaultParallel, "how many contexts to ask at once")
	durationVar(cmd.Flags(), &f.timeout, "context-timeout", fanout.DefaultTimeout, "how long each context has to answer, logging in included")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("contexts", e.completeContexts))
	cmd.PreRunE = func(*cobra.Command, []string) error { return f.validate() }
	return f
}

// given is true if the command is to ask several clusters, even if only one context matches.
func (f *contextFlags) given() bool { return f.all || len(f.patterns) > 0 }

func (f *contextFlags) validate() error {
	changed := f.cmd.Flags().Changed
	switch i := slices.IndexFunc(oneClusterFlags, changed); {
	case !f.given() && (changed("parallel") || changed("context-timeout")):
		return errors.New("--parallel and --context-timeout go only with --contexts or --all-contexts")
	case !f.given():
	case f.all && len(f.patterns) > 0:
		return errors.New("give either --contexts or --all-contexts")
	case f.parallel < 1 || f.timeout <= 0:
		return errors.New("--parallel and --context-timeout have to be more than 0")
	case i >= 0:
		return fmt.Errorf("--%s is about one cluster, so it goes with neither --contexts nor --all-contexts; put it into the kubeconfig", oneClusterFlags[i])
	}
	return nil
}

// choose returns the contexts that were asked for, and the kubeconfig's current one.
func (f *contextFlags) choose() (names []string, current string, err error) {
	config, err := f.flags.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return nil, "", err
	}
	if names = slices.Sorted(maps.Keys(config.Contexts)); len(names) == 0 {
		return nil, "", errors.New("the kubeconfig has no contexts: set KUBECONFIG, or give --kubeconfig")
	}
	if !f.all {
		names, err = fanout.Choose(names, f.patterns)
	}
	return names, config.CurrentContext, err
}

// withGroup connects to the contexts for as long as do takes.
func (f *contextFlags) withGroup(names []string, namespaced bool, do func(*fanout.Group) error) error {
	ctx, cancel := context.WithCancel(log.IntoContext(f.cmd.Context(), logr.Discard()))
	defer cancel()
	progress, plugins := terminal.NewProgress(f.ErrOut, "Asking the clusters"), &fanout.Plugins{Stderr: f.ErrOut}
	defer progress.Close()
	err := do(fanout.NewGroup(ctx, names, fanout.Options{
		Parallel: f.parallel, Timeout: f.timeout, Namespaced: namespaced, Progress: progress,
		Open: func(ctx context.Context, name string) (fanout.Connection, error) {
			return f.inContext(name).openUntil(ctx, plugins)
		},
	}))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// inContext is the environment with another --context. It has those of kubectl's flags that make sense for any cluster.
func (e *env) inContext(name string) *env {
	other, flags := *e, genericclioptions.NewConfigFlags(true)
	flags.Context, flags.KubeConfig, flags.Namespace = &name, e.flags.KubeConfig, e.flags.Namespace
	flags.Timeout, flags.DisableCompression, flags.ProxyURL = e.flags.Timeout, e.flags.DisableCompression, e.flags.ProxyURL
	flags.Impersonate, flags.ImpersonateUID = e.flags.Impersonate, e.flags.ImpersonateUID
	flags.ImpersonateGroup, flags.ImpersonateUserExtra = e.flags.ImpersonateGroup, e.flags.ImpersonateUserExtra
	other.flags = flags
	return &other
}

// askEach puts one question to each context that the flags name.
func askEach[T fanout.Result](f *contextFlags, namespaced bool, question func(context.Context, string, fanout.Connection) (T, error)) (answers fanout.Answers[T], _ error) {
	if f.cmd.Flags().Changed("context") {
		return nil, errors.New("give either --context, for one cluster, or --contexts or --all-contexts")
	}
	names, _, err := f.choose()
	if err != nil {
		return nil, err
	}
	err = f.withGroup(names, namespaced, func(g *fanout.Group) error {
		answers = fanout.Gather(fanout.Ask(g, question))
		return nil
	})
	return answers, err
}

// printAnswers prints the JSON of a command that has asked several clusters, or else its table and the summary. total is for the text.
func printAnswers[T fanout.Result](e *env, format string, answers fanout.Answers[T], table terminal.Table, summary any, total string) error {
	if format == "json" {
		return printJSON(e.Out, struct {
			Summary  any               `json:"summary"`
			Clusters fanout.Answers[T] `json:"clusters"`
		}{summary, answers})
	}
	if len(table.Rows) > 0 {
		table.Print(e.Out)
		fmt.Fprintln(e.Out)
	}
	answers.PrintSummary(e.Out, answers.Total(total, true))
	return nil
}

// explainFlagError also tells whoever gives --contexts to a command that writes what to do instead.
func explainFlagError(cmd *cobra.Command, err error) error {
	if text := err.Error(); strings.HasSuffix(text, "unknown flag: --contexts") || strings.HasSuffix(text, "unknown flag: --all-contexts") {
		return fmt.Errorf("%s works on one cluster; run it for each, with --context. Only list, audit, trash list and preview take several", cmd.CommandPath())
	}
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}
