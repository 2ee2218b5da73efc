package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"keeper.dev/keeper/core"
)

var errNoCredential = errors.New("there is no such Secret")

// credential is a kubeconfig for the upstream cluster, and the namespace there that has this cluster's BundleDeployments.
type credential struct {
	kubeconfig *api.Config
	namespace  string
}

// readCredential reads a Secret in the form of the agent's. No error quotes it.
func readCredential(ctx context.Context, from core.Fetcher, ref core.Ref) (credential, error) {
	whole, err := from.Fetch(ctx, ref)
	if whole == nil {
		return credential{}, cmp.Or(err, errNoCredential)
	}
	var secret corev1.Secret
	if runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, &secret) != nil {
		return credential{}, fmt.Errorf("%s is malformed", ref)
	}
	kubeconfig, err := clientcmd.Load(secret.Data["kubeconfig"])
	if err != nil {
		return credential{}, fmt.Errorf("the key kubeconfig of %s is no kubeconfig", ref)
	}
	c := credential{kubeconfig: kubeconfig, namespace: strings.TrimSpace(string(secret.Data["deploymentNamespace"]))}
	if current := kubeconfig.Contexts[kubeconfig.CurrentContext]; current != nil {
		c.namespace = cmp.Or(c.namespace, current.Namespace)
	}
	return c, nil
}

// agents remembers, for each agent's Secret, the namespace that it names. It holds no credential.
type agents struct {
	mu    sync.Mutex
	known map[core.Ref]agent
}

type agent struct{ resourceVersion, namespace string }

// namespace says where the agent in that namespace finds its BundleDeployments; nowhere if it has no Secret.
func (a *agents) namespace(ctx context.Context, from core.Reader, agentNamespace string) (string, error) {
	if agentNamespace == "" {
		return "", nil
	}
	ref := core.NewRef(core.SecretKind, agentNamespace, agentSecret)
	seen := from.Look(ctx, ref)
	if seen.Unreadable != "" {
		return "", errors.New(seen.Unreadable)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if seen.Object == nil {
		delete(a.known, ref)
		return "", nil
	}
	if a.known[ref].resourceVersion != seen.Object.ResourceVersion {
		c, err := readCredential(ctx, from, ref)
		if err != nil {
			return "", err
		}
		if a.known == nil {
			a.known = map[core.Ref]agent{}
		}
		a.known[ref] = agent{seen.Object.ResourceVersion, c.namespace}
	}
	return a.known[ref].namespace, nil
}
