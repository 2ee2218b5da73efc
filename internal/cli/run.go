package cli

import (
	"errors"
	"os"
	"runtime/debug"

	"github.com/fluxcd/pkg/runtime/logger"
	"github.com/spf13/cobra"

	"keeper.dev/keeper/internal/controller"
	"keeper.dev/keeper/internal/policy"
)

// gcPercent trades a little time at a start for a fifth of the peak memory. At rest there is no garbage.
const gcPercent = 60

func newRun(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the controller",
		Long: `Run the controller, inside a cluster or outside.

It takes the settings that it shares with keeper install from the installed
guard, unless a flag gives them. It is ready only while the guard is enforced and was
made for the same mode, namespaces and dialects.`,
		Example: `  # Run outside the cluster, with no listeners
  keeper run --kubeconfig ~/.kube/config --metrics-addr 0 --health-addr 0`,
		Args: cobra.NoArgs,
	}
	options := controller.Options{Tools: e.tools, Override: addSettingsFlags(cmd, e.tools, allSecrets)}
	var logging logger.Options
	flags := cmd.Flags()
	flags.StringVar(&options.MetricsAddr, "metrics-addr", ":8080", "where to serve /metrics; 0 for nowhere")
	flags.StringVar(&options.HealthAddr, "health-addr", ":9440", "where to serve /healthz and /readyz; 0 for nowhere")
	flags.StringVar(&options.EventsAddr, "events-addr", "", "the address of Flux's notification-controller, to send events there too")
	flags.IntVar(&options.Concurrent, "concurrent", 8, "how many apps to work on at once")
	durationVar(flags, &options.UnreadyAfter, "unready-after", policy.DefaultPatience,
		"how long a problem that may pass, such as a timeout, has to last before Keeper's health or a Ready policy reports it")
	only, except := &words{check: checkNamespace}, &words{check: checkNamespace}
	flags.Var(only, "shard-namespaces", "work only on the apps of these namespaces, under a lease of this shard's own")
	flags.Var(except, "shard-except", "leave the apps of these namespaces to other shards")
	options.LeaderElection.BindFlags(flags)
	logging.BindFlags(flags)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if options.Concurrent < 1 {
			return errors.New("--concurrent must be at least 1")
		}
		config, err := e.config()
		if err != nil {
			return err
		}
		options.Shard = controller.Shard{Only: only.values, Except: except.values}
		logger.SetLogger(logger.NewLogger(logging))
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(gcPercent)
		}
		return controller.Run(cmd.Context(), config, options)
	}
	return cmd
}
