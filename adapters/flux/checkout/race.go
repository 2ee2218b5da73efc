package checkout

import (
	"cmp"
	"context"
	"errors"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/object"
)

// withRace adds what a Kustomization may prune if it sees the commit before its own next manifest, or its next variables, are applied.
// A new revision wakes all Kustomizations of a source at once.
func (b *builder) withRace(ctx context.Context, next *state, ref object.Ref, final outcome) outcome {
	live := b.cluster.kustomizations[ref]
	if !live.Spec.Prune || live.Spec.Suspend || b.waitsFor(live, next.appliers[ref]) {
		return final
	}
	early, err := b.kustomization(ctx, b.cluster.now(), ref)
	if err != nil {
		return final
	}
	applied, kept := refsOf(early.Objects), refsOf(final.Objects)
	dropped := slices.DeleteFunc(b.rules.Inventory(live), func(ref object.Ref) bool { return applied[ref] })
	if _, fails := errors.AsType[failsError](final.err); fails && len(dropped) > 0 {
		return outcome{Manifests: early}
	}
	for _, ref := range dropped {
		if kept[ref] {
			final.Racing = append(final.Racing, ref)
		}
	}
	return final
}

// withChartRace adds what a HelmRelease may drop if its chart, which is in the checkout, reaches it before its next values do.
func (b *builder) withChartRace(ctx context.Context, ref object.Ref, final outcome) outcome {
	if early, err := b.release(ctx, b.cluster.now(), ref); err == nil {
		if _, fails := errors.AsType[failsError](final.err); fails {
			return outcome{Manifests: early}
		}
		applied := refsOf(early.Objects)
		for _, u := range final.Objects {
			if !applied[refOf(u)] {
				final.Racing = append(final.Racing, refOf(u))
			}
		}
	}
	return final
}

// waitsFor reports whether a Kustomization applies a revision only after the other one has.
func (b *builder) waitsFor(ks *kustomizev1.Kustomization, other object.Ref) bool {
	seen := map[object.Ref]bool{}
	for waiting := []*kustomizev1.Kustomization{ks}; len(waiting) > 0; waiting = waiting[1:] {
		for _, dependency := range waiting[0].Spec.DependsOn {
			ref := kustomizationRef(cmp.Or(dependency.Namespace, waiting[0].Namespace), dependency.Name)
			// Flux compares revisions only between Kustomizations of one source.
			if first := b.cluster.kustomizations[ref]; first != nil && !seen[ref] && sourceOf(first) == sourceOf(ks) {
				seen[ref], waiting = true, append(waiting, first)
			}
		}
	}
	return seen[other]
}

func refsOf(objects []*unstructured.Unstructured) map[object.Ref]bool {
	refs := map[object.Ref]bool{}
	for _, u := range objects {
		refs[refOf(u)] = true
	}
	return refs
}
