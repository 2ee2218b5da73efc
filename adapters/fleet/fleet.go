// Package fleet is the adapter for Fleet's agent. The agent takes an early seal
// without a new revision, and does not retry a denied uninstall.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// Agent knows a release of Fleet's by its record alone, so it works with no access upstream.
type Agent struct {
	agents    agents
	upstreams upstreams
	// remoteAgents has as keys the namespaces of the agents whose BundleDeployments a pass has not found in this cluster.
	remoteAgents sync.Map
	// known has as keys the releases whose BundleDeployments a pass has read. A bundle that asks for nothing leaves no other trace.
	known sync.Map
}

// adapterName is how the settings call Fleet, and toolName how people do.
const adapterName, toolName = "fleet", "Fleet"

// Name implements helm.Driver.
func (*Agent) Name() string { return adapterName }

// Names implements app.Adapter.
func (*Agent) Names() object.Names {
	return object.Names{ChartManager: "fleetagent", AppLabels: []string{HashLabel}}
}

// NeedsHistory implements helm.HistoryReader. An older revision may show that a keep was leaked.
func (*Agent) NeedsHistory(newest *helm.Content) bool {
	return newest.ChartAnnotations[BundleIDKey] != ""
}

// Sources implements helm.Driver.
func (*Agent) Sources() []app.Source { return []app.Source{deployments, repos} }

// Parent implements helm.Driver.
func (a *Agent) Parent(ctx context.Context, from app.Reader, release *helm.Release) *helm.Parent {
	if release.Key.Name == object.Unmanaged {
		return explainPurge(ctx, from, release)
	}
	parent := a.parent(ctx, from, release)
	if parent != nil && len(stuckRepos(ctx, from, release.Settings, release.Key.Namespace)) > 0 {
		parent.DeleteNamespaceOption = deleteNamespace
	}
	return parent
}

func (a *Agent) parent(ctx context.Context, from app.Reader, release *helm.Release) *helm.Parent {
	parent := &helm.Parent{
		Parent:     app.Parent{Tool: toolName, OrphanLabels: map[string]string{pruneLabel: "false"}, DeleteCRDsOption: "deleteCRDResources"},
		TakesSeals: true, Uninstall: helm.OneAttempt(release, "turn them off in the chart's values"), Explain: Explain,
		RenderKeep: func(on object.Ref) string {
			return fmt.Sprintf("In Git, make the bundle render the annotation %s on %s/%s", helm.KeepAnnotation, on.Kind, on.Name)
		},
	}
	head := release.Head()
	if head == nil {
		a.known.Delete(release.Key)
	}
	if head == nil || head.Content == nil {
		if !wasFleets(release) {
			return nil
		}
		if parent.Leaving = head == nil; parent.Leaving {
			parent.Successor = successor(ctx, from, release)
		}
		return parent
	}
	chart := head.Content.ChartAnnotations
	if chart[BundleIDKey] == "" {
		return nil
	}
	keepsAll := chart[KeepResourcesKey] == "true"
	if !keepsAll {
		parent.Leaked, parent.LeakRemedy = leaked, "Redeploy with Fleet 0.10.4 or later"
	}
	found, err := a.deployment(ctx, from, release, chart)
	switch {
	case errors.Is(err, errNoAgent):
		parent.Unseen = fmt.Sprintf("BundleDeployment %s cannot be read, because namespace %s has no agent of Fleet with a credential",
			phrase.OneLine(chart[BundleIDKey]), phrase.OneLine(chart[agentNamespaceKey]))
	case err != nil:
		parent.NoteUnreadable("BundleDeployment "+phrase.OneLine(chart[BundleIDKey]), err)
	case found != nil:
		a.known.Store(release.Key, nil)
		describe(ctx, from, parent, *found, release)
	default:
		// The agent may be down for long between a BundleDeployment's end and the uninstall.
		parent.Leaving = app.CacheOf(from) != nil || release.LastParent() != nil
		_, known := a.known.Load(release.Key)
		if awaitsUninstall := chart[agentNamespaceKey] != "" && !keepsAll; awaitsUninstall && parent.Leaving && !known && release.LastParent() == nil {
			parent.Unseen = fmt.Sprintf("BundleDeployment %s was deleted while Keeper was away", phrase.OneLine(chart[BundleIDKey]))
		}
	}
	if keepsAll {
		parent.DeleteCRDs, parent.DeleteNamespaceOption, parent.Uninstall.Never = new(false), "", true
	}
	noteCRDs(parent, release)
	return parent
}

// wasFleets is for a release whose record is gone or cannot be read.
func wasFleets(release *helm.Release) bool {
	if last := release.LastParent(); last != nil {
		return last.GroupKind() == DeploymentKind
	}
	return slices.ContainsFunc(release.Own(), func(o *object.Object) bool { return o.Labels[HashLabel] != "" })
}

// successor names the release that the BundleDeployment of a removed release drives now, if it is in this cluster.
func successor(ctx context.Context, from app.Reader, release *helm.Release) *object.AppKey {
	last := release.LastParent()
	if last == nil {
		return nil
	}
	found, _ := from.Read(ctx, deployments, *last) // it serves only a warning
	if len(found) == 0 {
		return nil
	}
	if applied, _ := found[0].Value.(Deployment).Applied(); applied.Name != "" && applied != release.Key {
		return &applied
	}
	return nil
}

// sighted is a BundleDeployment, and whether it is in this cluster.
type sighted struct {
	app.Found
	local bool
}

// deployment returns nil if the release's BundleDeployment is gone. So it does in a command, which looks in this cluster only.
func (a *Agent) deployment(ctx context.Context, from app.Reader, release *helm.Release, chart map[string]string) (*sighted, error) {
	name, agentNamespace := chart[BundleIDKey], chart[agentNamespaceKey]
	if agentNamespace == "" {
		return nil, nil // "fleet deploy" has installed it, with no agent
	}
	// A management cluster has one of that name for each cluster. The agent's credential tells which is this one's.
	namespace, err := a.agents.namespace(ctx, from, agentNamespace)
	if err != nil {
		a.remoteAgents.Store(agentNamespace, nil)
		return nil, err
	}
	if namespace != "" {
		found, err := from.Read(ctx, deployments, object.NewRef(DeploymentKind, namespace, name))
		if err != nil {
			return nil, err
		}
		if len(found) > 0 {
			return &sighted{Found: found[0], local: true}, nil
		}
	}
	cache := app.CacheOf(from)
	if cache == nil || namespace != "" && managesItself(ctx, cache, namespace) {
		return nil, nil
	}
	a.remoteAgents.Store(agentNamespace, nil)
	access, err := findAccess(ctx, cache, release.Settings, agentNamespace)
	if err != nil {
		return nil, err
	}
	return a.upstreams.of(access).find(ctx, name, release.Key)
}

// describe takes in the BundleDeployment, unless that has nothing to do with the namespace of the record, which may be forged.
func describe(ctx context.Context, from app.Reader, parent *helm.Parent, found sighted, release *helm.Release) {
	o, d := found.Object, found.Value.(Deployment)
	applied, revision := d.Applied()
	if release.Key.Namespace != d.Namespace() && release.Key != applied {
		parent.Leaving = true
		return
	}
	parent.Name, parent.Leaving = "BundleDeployment "+o.Ref.Name, o.Deleting || release.Key.Namespace != d.Namespace()
	askers := []*object.Object{o}
	if found.local {
		parent.Object = o
		if bundle := object.NewRef(BundleKind, o.Labels[BundleNamespaceLabel], o.Labels[BundleNameLabel]); bundle.Name != "" {
			if seen := from.Look(ctx, bundle); seen.Unreadable != "" {
				parent.Unreadable = bundle.String() + " cannot be read: " + seen.Unreadable
			} else if seen.Object != nil {
				askers = append(askers, seen.Object)
			}
		}
	}
	parent.Children, parent.ClearLeaks = requestOf(askers, object.ChildrenKey), requestOf(askers, object.ClearLeaksKey)
	if applied != (object.AppKey{}) && applied != release.Key {
		parent.Leaving, parent.Successor = true, &applied
	}
	options := d.Spec.Options
	// Fleet's controller deletes the Namespace in its own cluster, wherever the release is.
	if found.local && options.DeleteNamespace && !options.KeepResources {
		parent.DeleteNamespaceOption = deleteNamespace
	}
	// An option counts once the agent has applied it, which it never does on a paused bundle.
	if d.Spec.DeploymentID == d.Status.AppliedDeploymentID && applied == release.Key && revision == release.Head().Revision {
		parent.DeleteCRDs = new(options.DeleteCRDResources && !options.KeepResources)
	}
}

func requestOf(objects []*object.Object, key string) string {
	var values []string
	for _, o := range objects {
		values = append(values, o.Request(key))
	}
	return strings.Join(slices.DeleteFunc(values, func(value string) bool { return value == "" }), ",")
}
