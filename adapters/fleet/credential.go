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

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

var errNoCredential = errors.New("there is no such Secret")

// credential is a kubeconfig for the upstream cluster, and the namespace there that has this cluster's BundleDeployments.
type credential struct {
	kubeconfig *api.Config
	namespace  string
}

func agentSecret(agentNamespace string) object.Ref {
	return object.NewRef(object.SecretKind, agentNamespace, agentName)
}

// namedSecret is the Secret that the settings name. Its name is empty if they name none.
func namedSecret(settings object.Settings) object.Ref {
	namespace, name, _ := strings.Cut(settings.Upstream, "/")
	return object.NewRef(object.SecretKind, namespace, name)
}

// readCredential reads a Secret in the form of the agent's. No error quotes it.
func readCredential(ctx context.Context, from app.Fetcher, ref object.Ref) (credential, error) {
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
	known map[object.Ref]agent
}

type agent struct{ version, namespace string }

// namespace says where the agent in that namespace finds its BundleDeployments; nowhere if it has no Secret.
func (a *agents) namespace(ctx context.Context, from app.Reader, agentNamespace string) (string, error) {
	ref := agentSecret(agentNamespace)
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
	// Resource versions repeat after a restore of etcd.
	if version := string(seen.Object.UID) + "/" + seen.Object.ResourceVersion; a.known[ref].version != version {
		c, err := readCredential(ctx, from, ref)
		if err != nil {
			return "", err
		}
		if a.known == nil {
			a.known = map[object.Ref]agent{}
		}
		a.known[ref] = agent{version, c.namespace}
	}
	return a.known[ref].namespace, nil
}
