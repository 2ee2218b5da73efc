// Package fleet is the adapter for Fleet's agent. The agent takes an early seal
// without a new revision, and does not retry a denied uninstall.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core"
)

// Adapter knows a release of Fleet's by its record alone, so it works with no access upstream.
type Adapter struct {
	agents    agents
	upstreams upstreams
}

const adapterName = "fleet"

// Name implements core.Adapter.
func (*Adapter) Name() string { return adapterName }

// Sources implements core.Adapter.
func (*Adapter) Sources() []core.Source { return []core.Source{deployments, repos} }

// Parent implements core.Adapter.
func (a *Adapter) Parent(ctx context.Context, from core.Reader, release *core.Snapshot) *core.Parent {
	if release.Key.Name == core.NoRelease {
		return explainPurge(ctx, from, release)
	}
	parent := a.parent(ctx, from, release)
	if parent != nil && len(stuckRepos(ctx, from, release.Settings, release.Key.Namespace)) > 0 {
		parent.DeleteNamespace = true
	}
	return parent
}

func (a *Adapter) parent(ctx context.Context, from core.Reader, release *core.Snapshot) *core.Parent {
	parent := &core.Parent{
		Tool: "Fleet", TakesSeals: true, OrphanLabels: map[string]string{pruneLabel: "false"},
		Uninstall: core.Uninstall{Command: helm.UninstallCommand(release), HooksSetting: "turn them off in the chart's values"},
	}
	head := release.Head()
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
		parent.Unasked = unasked
	}
	found, err := a.deployment(ctx, from, release, chart)
	switch {
	case errors.Is(err, errNoAgent):
		parent.Unseen = fmt.Sprintf("BundleDeployment %s is out of sight, because namespace %s has no agent of Fleet with a credential",
			core.OneLine(chart[BundleIDKey]), core.OneLine(chart[agentNamespaceKey]))
	case err != nil:
		parent.NoteUnreadable("BundleDeployment "+core.OneLine(chart[BundleIDKey]), err)
	case found != nil:
		describe(ctx, from, parent, *found, release)
	default:
		// The agent may be down for long between a BundleDeployment's end and the uninstall.
		parent.Leaving = core.CacheOf(from) != nil || release.LastParent() != nil
	}
	if keepsAll {
		parent.DeleteCRDs, parent.DeleteNamespace = new(false), false
	}
	noteCRDs(parent, release)
	return parent
}

// wasFleets is for a release whose record is gone or cannot be read.
func wasFleets(release *core.Snapshot) bool {
	if last := release.LastParent(); last != nil {
		return last.GroupKind() == DeploymentKind
	}
	return slices.ContainsFunc(release.Own(), func(o *core.Object) bool { return o.Labels[HashLabel] != "" })
}

// successor names the release that the BundleDeployment of a removed release drives now, if it is in this cluster.
func successor(ctx context.Context, from core.Reader, release *core.Snapshot) *core.ReleaseKey {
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
	core.Found
	local bool
}

// deployment returns nil if the release's BundleDeployment is gone. So it does in a command, which looks in this cluster only.
func (a *Adapter) deployment(ctx context.Context, from core.Reader, release *core.Snapshot, chart map[string]string) (*sighted, error) {
	name, agentNamespace := chart[BundleIDKey], chart[agentNamespaceKey]
	if agentNamespace == "" {
		return nil, nil // "fleet deploy" has installed it, with no agent
	}
	// A management cluster has one of that name for each cluster. The agent's credential tells which is this one's.
	namespace, err := a.agents.namespace(ctx, from, agentNamespace)
	if err != nil {
		return nil, err
	}
	if namespace != "" {
		found, err := from.Read(ctx, deployments, core.NewRef(DeploymentKind, namespace, name))
		if err != nil {
			return nil, err
		}
		if len(found) > 0 {
			return &sighted{Found: found[0], local: true}, nil
		}
	}
	cache := core.CacheOf(from)
	if cache == nil || namespace != "" && managesItself(ctx, cache, namespace) {
		return nil, nil
	}
	access, err := findAccess(ctx, cache, release.Settings, agentNamespace)
	if err != nil {
		return nil, err
	}
	return a.upstreams.of(access).find(ctx, name, release.Key)
}

// describe takes in the BundleDeployment, unless that has nothing to do with the namespace of the record, which may be forged.
func describe(ctx context.Context, from core.Reader, parent *core.Parent, found sighted, release *core.Snapshot) {
	o, d := found.Object, found.Value.(Deployment)
	applied, revision := d.Applied()
	if release.Key.Namespace != d.Namespace() && release.Key != applied {
		parent.Leaving = true
		return
	}
	parent.Name, parent.Leaving = "BundleDeployment "+o.Ref.Name, o.Deleting || release.Key.Namespace != d.Namespace()
	wishers := []*core.Object{o}
	if found.local {
		parent.Object = o
		if bundle := core.NewRef(BundleKind, o.Labels[BundleNamespaceLabel], o.Labels[BundleNameLabel]); bundle.Name != "" {
			if seen := from.Look(ctx, bundle); seen.Unreadable != "" {
				parent.Unreadable = bundle.String() + " cannot be read: " + seen.Unreadable
			} else if seen.Object != nil {
				wishers = append(wishers, seen.Object)
			}
		}
	}
	parent.Children, parent.ClearLeaks = wish(wishers, core.ChildrenKey), wish(wishers, core.ClearLeaksKey)
	if applied != (core.ReleaseKey{}) && applied != release.Key {
		parent.Leaving, parent.Successor = true, &applied
	}
	options := d.Spec.Options
	// Fleet's controller deletes the Namespace in its own cluster, wherever the release is.
	parent.DeleteNamespace = found.local && options.DeleteNamespace && !options.KeepResources
	// An option counts once the agent has applied it, which it never does on a paused bundle.
	if d.Spec.DeploymentID == d.Status.AppliedDeploymentID && applied == release.Key && revision == release.Head().Revision {
		parent.DeleteCRDs = new(options.DeleteCRDResources && !options.KeepResources)
	}
}

func wish(objects []*core.Object, key string) string {
	var values []string
	for _, o := range objects {
		values = append(values, o.Wish(key))
	}
	return strings.Join(slices.DeleteFunc(values, func(value string) bool { return value == "" }), ",")
}
