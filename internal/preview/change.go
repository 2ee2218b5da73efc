package preview

import (
	"context"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/graph"
	"keeper.dev/keeper/internal/terminal"
)

// OfManifests previews what a parent, or an app as cascade.AppRef names it, would delete if it applied these next. The progress bar may be nil.
func OfManifests(ctx context.Context, client cluster.Cluster, target object.Ref, next app.Manifests, progress *terminal.Progress) (Preview, error) {
	reader := newReader(ctx, client, target.Namespace, progress).Broadly()
	target, err := changing(ctx, source{Cluster: client, reader: reader}, target)
	if err != nil {
		return Preview{}, err
	}
	if only := next.Objects; len(only) == 1 && only[0].GroupVersionKind().GroupKind() == target.GroupKind() && only[0].GetName() == target.Name {
		return Preview{}, fmt.Errorf("the input is the manifest of %s itself; -f takes what that applies. To preview a change of its spec, name the app that applies it", target)
	}
	return graph.Ask(ctx, reader, func(g *cascade.Graph) Preview {
		return Preview{Result: g.Apply(g.ForTarget(target, next)), OfChange: true}
	}), ctx.Err()
}

// OfCheckout previews what would be deleted if a folder were the next content of the target's source. The progress bar may be nil.
func OfCheckout(ctx context.Context, client cluster.Cluster, server discovery.ServerVersionInterface, target object.Ref, dir string, progress *terminal.Progress) (Preview, error) {
	for _, builder := range app.Each[app.Builder](client.Tools()) {
		if !builder.Builds(target.GroupKind()) {
			continue
		}
		reader := newReader(ctx, client, target.Namespace, progress).Broadly()
		if _, err := find(ctx, client, reader, target); err != nil {
			return Preview{}, err
		}
		change, err := builder.Build(ctx, source{Cluster: client, server: server}, target, dir)
		if err != nil {
			return Preview{}, err
		}
		return graph.Ask(ctx, reader, func(g *cascade.Graph) Preview {
			return Preview{Result: g.Apply(cascade.Proposal{Target: target, Change: change}), OfChange: true}
		}), ctx.Err()
	}
	return Preview{}, fmt.Errorf("--path takes a Kustomization. For %s, render its next manifests and give them with -f", target)
}

// changing makes sure that the target exists, and returns it or the app that it stands for.
func changing(ctx context.Context, from source, target object.Ref) (object.Ref, error) {
	key := object.AppKey{Namespace: target.Namespace, Name: target.Name}
	if target != cascade.AppRef(key) {
		o, err := find(ctx, from.Cluster, from.reader, target)
		if err != nil || graph.Ask(ctx, from.reader, func(g *cascade.Graph) bool { return g.Changes(target) }) {
			return target, err
		}
		if key, err = from.appOf(ctx, o); err != nil {
			return target, err
		}
	}
	switch a := from.reader.App(ctx, key); {
	case a.Unread != "":
		return target, unreadRecords(key, a.Unread)
	case a.Head() == nil:
		return target, noApp(ctx, from.Live(), key)
	}
	return cascade.AppRef(key), nil
}

// source is the cluster as an app.BuildReader, for which it needs server, and as an app.Asker, for which it needs reader.
type source struct {
	cluster.Cluster
	server discovery.ServerVersionInterface
	reader *graph.Reader
}

func (s source) appOf(ctx context.Context, o *object.Object) (object.AppKey, error) {
	for _, resolver := range app.Each[app.Resolver](s.Tools()) {
		if resolver.StandsForApp(o) {
			return resolver.AppOf(ctx, s, o)
		}
	}
	if s.Tools().GeneratorOf(o) != nil {
		return object.AppKey{}, fmt.Errorf("%s stands for several apps, and -f takes the manifests of one; name that", o.Ref)
	}
	return object.AppKey{}, fmt.Errorf("%s applies no manifests; with -f, name a release, a HelmRelease, a Kustomization, an Application or a Bundle", o.Ref)
}

func (s source) Select(ctx context.Context, kind schema.GroupKind, having labels.Set) ([]*object.Object, error) {
	return s.Live().List(ctx, kind, "", metav1.ListOptions{LabelSelector: having.String()})
}

func (s source) Observe(ctx context.Context, key object.AppKey) (*app.Snapshot, error) {
	a := s.reader.App(ctx, key)
	if a.Unread != "" {
		return nil, errors.New(a.Unread)
	}
	return a.Snapshot, nil
}

func (s source) All(ctx context.Context, of app.Source) ([]app.Found, error) {
	return s.Live().All(ctx, of)
}

func (s source) Served(kind schema.GroupKind) (*app.ServedKind, error) { return s.Kinds().Served(kind) }

func (s source) Capabilities(context.Context) (app.Capabilities, error) {
	version, err := s.server.ServerVersion()
	if err != nil {
		return app.Capabilities{}, fmt.Errorf("ask the cluster for its version: %w", err)
	}
	// As in Helm, a group that does not answer is left out.
	_, lists, err := s.API().ServerGroupsAndResources()
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return app.Capabilities{}, fmt.Errorf("ask the cluster for its kinds: %w", err)
	}
	c := app.Capabilities{Version: version.GitVersion}
	for _, list := range lists {
		c.APIs = append(c.APIs, list.GroupVersion)
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				c.APIs = append(c.APIs, list.GroupVersion+"/"+resource.Kind)
			}
		}
	}
	return c, nil
}
