package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// WhyUnreadable implements app.Watcher. Only an agent with a ClusterRoleBinding counts, or a forged record could make the cluster unready.
func (a *Agent) WhyUnreadable(ctx context.Context, cache app.Reader, settings object.Settings) string {
	if !settings.Reads(adapterName) {
		return ""
	}
	var namespaces []string
	for namespace := range a.remoteAgents.Range {
		namespaces = append(namespaces, namespace.(string))
	}
	slices.Sort(namespaces)
	for _, namespace := range namespaces {
		if bindings, err := cache.Read(ctx, agentBindings, bindingsOf(namespace)); err == nil && len(bindings) == 0 {
			a.remoteAgents.Delete(namespace)
		} else if why := a.whyUnreadable(ctx, cache, settings, namespace); why != "" {
			return "This cluster's BundleDeployments cannot be read from Fleet's management cluster: " + why
		}
	}
	return ""
}

// whyUnreadable takes the way that a pass takes to the BundleDeployments of one agent.
func (a *Agent) whyUnreadable(ctx context.Context, cache app.Reader, settings object.Settings, agentNamespace string) string {
	namespace, err := a.agents.namespace(ctx, cache, agentNamespace)
	if err != nil {
		return phrase.Cause(err)
	}
	if namespace != "" && managesItself(ctx, cache, namespace) {
		return ""
	}
	access, err := findAccess(ctx, cache, settings, agentNamespace)
	if errors.Is(err, errNoAgent) {
		return fmt.Sprintf("the agent's %s is missing", agentSecret(agentNamespace))
	} else if err != nil {
		return err.Error()
	}
	u := a.upstreams.of(access)
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.mirror != nil {
		return ""
	}
	return fmt.Sprintf("with %s, %s", access.secret, steadyCause(u.lost))
}

// steadyCause stays the same while the trouble does, and quotes neither the credential nor the other cluster.
func steadyCause(err error) string {
	if _, answered := errors.AsType[*apierrors.StatusError](err); answered {
		return phrase.Cause(err)
	}
	if _, tried := errors.AsType[*url.Error](err); tried || err == nil {
		return "it cannot be reached"
	}
	return "the watch does not start, for a reason that is in Keeper's log"
}
