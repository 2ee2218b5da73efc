package cli

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/version"
)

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

func (e *env) connect() (*cluster.Client, error) {
	config, err := e.config()
	if err != nil {
		return nil, err
	}
	return cluster.Connect(config)
}

func (e *env) namespace() (string, error) {
	namespace, _, err := e.flags.ToRawKubeConfigLoader().Namespace()
	return strings.ToLower(strings.TrimSpace(namespace)), err
}

// target is one argument, before its kind has been looked up.
type target struct{ kind, name string }

// parseTargets takes "KIND/NAME ..." and, as kubectl does, "KIND NAME ...".
func parseTargets(args []string) ([]target, error) {
	if len(args) == 0 {
		return nil, errors.New("name at least one object, as KIND/NAME")
	}
	var targets []target
	shared := ""
	for i, arg := range args {
		kind, name, hasKind := strings.Cut(arg, "/")
		switch {
		case i == 0 && !hasKind && len(args) > 1:
			shared = arg
			continue
		case shared != "" && !hasKind:
			kind, name = shared, arg
		case shared != "":
			return nil, fmt.Errorf("%q follows the kind %q, so it must be a plain name", arg, shared)
		}
		t := target{strings.TrimSpace(kind), strings.TrimSpace(name)}
		if t.kind == "" || t.name == "" || strings.Contains(t.name, "/") {
			return nil, fmt.Errorf("%q is not KIND/NAME, such as pvc/data; give the namespace with -n", arg)
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// resolve turns targets into objects' names.
func (e *env) resolve(client *cluster.Client, targets []target) ([]core.Ref, error) {
	namespace, err := e.namespace()
	if err != nil {
		return nil, err
	}
	var refs []core.Ref
	for _, t := range targets {
		kind, err := client.Kinds.Table().Resolve(t.kind)
		if err != nil {
			return nil, err
		}
		ref := core.NewRef(kind.GroupKind, "", t.name)
		if kind.Namespaced {
			ref.Namespace = namespace
		}
		refs = append(refs, ref)
	}
	return refs, nil
}
