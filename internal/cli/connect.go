package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/fanout"
	"keeper.dev/keeper/internal/version"
)

// refuseEmptyPlace stops a script whose variable is not set. kubectl's flags would take the current namespace or context in its place.
func refuseEmptyPlace(cmd *cobra.Command, _ []string) error {
	for _, name := range []string{"namespace", "context"} {
		if flag := cmd.Root().PersistentFlags().Lookup(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return fmt.Errorf("--%[1]s is empty; leave it out to use your current %[1]s", name)
		}
	}
	return nil
}

func (e *env) config() (*rest.Config, error) {
	config, err := e.flags.ToRESTConfig()
	// With nothing configured, kubectl's flags fall back to a port on localhost.
	if clientcmd.IsEmptyConfig(err) || err == nil && config.Host == clientcmd.ClusterDefaults.Server && *e.flags.APIServer == "" {
		return nil, errors.New("no cluster is configured: set KUBECONFIG, or give --kubeconfig or --context")
	}
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.UserAgent = "keeper/" + version.Get()
	config.QPS = -1 // the API server's own fairness rules pace requests
	config.WarningHandler = rest.NoWarnings{}
	return config, nil
}

func (e *env) connect() (cluster.Cluster, error) {
	config, err := e.config()
	if err != nil {
		return nil, err
	}
	return cluster.Connect(config, e.tools)
}

// open is connect, for the commands that can also ask several clusters.
func (e *env) open() (c fanout.Connection, err error) {
	if c.Config, err = e.config(); err != nil {
		return c, err
	}
	if c.Client, err = cluster.Connect(c.Config, e.tools); err != nil {
		return c, err
	}
	c.Namespace, err = e.namespace()
	return c, err
}

// openUntil is open for one of several clusters, which must not hang beyond the end of ctx.
func (e *env) openUntil(ctx context.Context, plugins *fanout.Plugins) (c fanout.Connection, err error) {
	kubeconfig, err := e.flags.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return c, err
	}
	// In a pod, client-go would let the pod's own cluster stand in for one that is missing.
	if named := kubeconfig.Contexts[*e.flags.Context]; named != nil && (kubeconfig.Clusters[named.Cluster] == nil || kubeconfig.Clusters[named.Cluster].Server == "") {
		return c, fmt.Errorf("the kubeconfig has no server for its cluster %q", named.Cluster)
	}
	config, err := e.config()
	if err != nil {
		return c, err
	}
	if c, err = fanout.Connect(ctx, config, e.tools, plugins); err != nil {
		return c, err
	}
	c.Namespace, err = e.namespace()
	return c, err
}

func (e *env) namespace() (string, error) {
	namespace, _, err := e.flags.ToRawKubeConfigLoader().Namespace()
	return strings.ToLower(strings.TrimSpace(namespace)), err
}
