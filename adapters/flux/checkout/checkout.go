// Package checkout tells what Flux would apply if a directory were the next content of one of its sources.
// It follows source-controller 1.9, kustomize-controller 1.9 and helm-controller 1.6.
//
// The directory may come from a stranger's pull request. It is only read, nothing in it is run, and only charts are fetched.
// Errors of kustomize, Helm and YAML parsers can quote secrets, so their text is never passed on.
package checkout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Rules is what the rest of the adapter knows of Flux.
type Rules interface {
	// ReleaseName is the name of the release that the spec asks for.
	ReleaseName(*helmv2.HelmRelease) string
	Inventory(*kustomizev1.Kustomization) []object.Ref
	// Orphans reports whether the Kustomization's deletion leaves its inventory.
	Orphans(*kustomizev1.Kustomization) bool
	// Skips reports whether that Kustomization's prune passes the object by.
	Skips(o *object.Object, kustomization object.Ref) bool
}

// builder is one run of Build.
type builder struct {
	rules     Rules
	cluster   *cluster
	directory *directory
	// origin is what the target's source fetches, and so what the directory stands for.
	origin origin
	// scratch is a temporary folder, for the programs that work only with files.
	scratch string
	helm    *helm

	artifacts memo[string, *artifact]
	// built has the manifests of parents, by all that they are made from.
	built memo[string, app.Manifests]
}

// Build implements app.Builder for a Kustomization.
func Build(ctx context.Context, from app.BuildReader, rules Rules, target object.Ref, dir string) (app.Change, error) {
	b := &builder{rules: rules}
	var err error
	if b.directory, err = openDirectory(dir); err != nil {
		return nil, err
	}
	defer b.directory.close()
	if b.cluster, err = readCluster(ctx, from); err != nil {
		return nil, err
	}
	ks := b.cluster.kustomizations[target]
	if ks == nil {
		return nil, fmt.Errorf("%s does not exist", target)
	}
	own, err := b.cluster.now().source(ctx, sourceOf(ks))
	if err != nil {
		return nil, fmt.Errorf("read the source of %s: %w", target, err)
	}
	b.origin, b.cluster.fetched = own.origin(), own.Status.Artifact.LastUpdateTime.Time
	if err := b.checkRoot(ks); err != nil {
		return nil, err
	}
	if b.scratch, err = os.MkdirTemp("", "keeper-"); err != nil {
		return nil, fmt.Errorf("make a temporary folder: %w", err)
	}
	defer os.RemoveAll(b.scratch) //nolint:errcheck // the result holds all the same
	b.helm = newHelm(ctx, from, b.scratch)

	outcomes, next, err := b.settle(ctx)
	if err != nil {
		return nil, err
	}
	if err := b.checkPath(ctx, next, target); err != nil {
		return nil, err
	}
	change, err := b.change(ctx, outcomes, next)
	if manifests, built := change[target]; built {
		manifests.Assumes = b.cluster.assumption()
		change[target] = manifests
	}
	return change, err
}

// settle builds in rounds, as the cluster would: what one parent applies may add or change others, their sources and their variables.
// A round builds only what has new inputs. Charts are slow, so they wait for a round in which no Kustomization has changed anything.
func (b *builder) settle(ctx context.Context) (outcomes, *state, error) {
	now := b.cluster.now()
	var kustomizations, releases outcomes
	for range maxRounds {
		kustomizations = now.buildEach(ctx, kustomizev1.KustomizationKind, b.kustomization, kustomizations)
		next := b.after(kustomizations.and(releases))
		if next.equal(now) {
			releases = now.buildEach(ctx, helmv2.HelmReleaseKind, b.release, releases)
			next = b.after(kustomizations.and(releases))
		}
		if err := errors.Join(ctx.Err(), next.checkSize()); err != nil {
			return nil, nil, err
		}
		if next.equal(now) {
			return kustomizations.and(releases), next, nil
		}
		now = next
	}
	return nil, nil, fmt.Errorf("the Kustomizations still change each other after %d rounds; see whether two of them apply the same one, or one applies copies of itself", maxRounds)
}

// buildEach builds the parents of a kind, side by side.
func (s *state) buildEach(ctx context.Context, kind string, build func(context.Context, *state, object.Ref) (app.Manifests, error), before outcomes) outcomes {
	parents := s.parentsOf(kind)
	found := make([]outcome, len(parents))
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for i, ref := range parents {
		group.Go(func() error {
			found[i].Manifests, found[i].err = build(ctx, s, ref)
			if u, _ := s.get(ctx, ref); u != nil {
				spec := object.Mapping(u.Object).Child("spec")
				found[i].prunes, found[i].remote = spec["prune"] == true, spec["kubeConfig"] != nil
			}
			return nil
		})
	}
	_ = group.Wait() // each error is in its outcome
	all := outcomes{}
	for i, o := range found {
		if o.applied = o.Objects; o.err != nil {
			o.applied = before[parents[i]].applied
		}
		if !errors.Is(o.err, errUnaffected) {
			all[parents[i]] = o
		}
	}
	return all
}

// change makes the result. It returns the first error of a parent that is to stay.
func (b *builder) change(ctx context.Context, all outcomes, next *state) (app.Change, error) {
	change := app.Change{}
	for _, ref := range all.parents() {
		o, live := all[ref], b.cluster.kustomizations[ref]
		switch {
		case next.pruned[ref]:
			// It may still see the commit. That matters only if it does not take its objects along anyway.
			if o.err != nil || live == nil || !b.rules.Orphans(live) {
				continue
			}
		case live != nil:
			o = b.withRace(ctx, next, ref, o)
		case b.cluster.parents[ref] != nil:
			o = b.withChartRace(ctx, ref, o)
		}
		m, err := o.manifests()
		if err != nil {
			return nil, fmt.Errorf("build %s: %w", ref, err)
		}
		m.Objects = withoutSecretData(m.Objects)
		change[ref] = m
	}
	return change, nil
}

func withoutSecretData(objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	objects = slices.Clone(objects)
	for i, u := range objects {
		if refOf(u).GroupKind() == object.SecretKind {
			objects[i] = &unstructured.Unstructured{Object: maps.Clone(u.Object)}
			maps.DeleteFunc(objects[i].Object, func(field string, _ any) bool {
				return !slices.Contains([]string{"apiVersion", "kind", "metadata", "type"}, field)
			})
		}
	}
	return objects
}
