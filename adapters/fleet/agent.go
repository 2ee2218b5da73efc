package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// A record names the namespace of its agent, but whoever can write a Secret can forge a record and
// put a kubeconfig beside it. Only an administrator can bind a cluster role, as Fleet does for its
// agent. So Keeper uses a kubeconfig only where such a binding has the agent's service account.

var bindingKind = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}

var agentBindings = app.Source{Kind: bindingKind, Digest: func(u *unstructured.Unstructured) (app.Digest, error) {
	return app.Digest{Concerns: boundAgents(u)}, nil
}}

// bindingsOf is the name under which the bindings of the agent in a namespace are read.
func bindingsOf(agentNamespace string) object.Ref {
	return object.NewRef(bindingKind, agentNamespace, agentName)
}

func boundAgents(whole *unstructured.Unstructured) (refs []object.Ref) {
	var binding rbacv1.ClusterRoleBinding
	if whole == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, &binding) != nil {
		return nil
	}
	for _, subject := range binding.Subjects {
		if subject.Kind == rbacv1.ServiceAccountKind && subject.Name == agentName {
			refs = append(refs, bindingsOf(subject.Namespace))
		}
	}
	return refs
}

var errNoAgent = errors.New("no agent is registered there")

// access is a Secret with a kubeconfig for the upstream cluster, and why it is trusted.
type access struct {
	secret object.Ref
	// binding shows that the Secret is an agent's. It is empty for the Secret that the settings name.
	binding object.Ref
}

// findAccess prefers the Secret that the settings name, if that exists, to the agent's own.
func findAccess(ctx context.Context, cache app.Reader, settings object.Settings, agentNamespace string) (access, error) {
	if named := namedSecret(settings); named.Name != "" {
		if seen := cache.Look(ctx, named); seen.Object != nil || seen.Unreadable != "" {
			return access{secret: named}, nil
		}
	}
	secret := agentSecret(agentNamespace)
	bindings, err := cache.Read(ctx, agentBindings, bindingsOf(agentNamespace))
	if err != nil {
		return access{}, fmt.Errorf("%s cannot be read: %s", bindingKind.Kind, phrase.Cause(err))
	}
	if len(bindings) == 0 || cache.Look(ctx, secret).Object == nil {
		return access{}, errNoAgent
	}
	return access{secret: secret, binding: bindings[0].Object.Ref}, nil
}

// trusted asks afresh whether the Secret may still be used.
func (a access) trusted(ctx context.Context, from app.Fetcher, settings object.Settings) (bool, error) {
	if !settings.Reads(adapterName) {
		return false, nil
	}
	if a.binding.Name == "" {
		return a.secret == namedSecret(settings), nil
	}
	binding, err := from.Fetch(ctx, a.binding)
	return slices.Contains(boundAgents(binding), bindingsOf(a.secret.Namespace)), err
}

// managesItself reports whether the namespace in which an agent finds its BundleDeployments is in this cluster.
func managesItself(ctx context.Context, from app.Reader, deploymentNamespace string) bool {
	return from.Look(ctx, object.NewRef(object.CRDKind, "", deploymentResource.GroupResource().String())).Object != nil &&
		from.Look(ctx, object.NewRef(object.NamespaceKind, "", deploymentNamespace)).Object != nil
}
