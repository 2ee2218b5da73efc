package flux

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/adapters/flux/checkout"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Builds implements app.Builder.
func (Kustomizations) Builds(kind schema.GroupKind) bool { return kind == kustomizationKind }

// Build implements app.Builder.
func (Kustomizations) Build(ctx context.Context, from app.BuildReader, target object.Ref, dir string) (app.Change, error) {
	return checkout.Build(ctx, from, rules{}, target, dir)
}

// rules implements checkout.Rules.
type rules struct{}

func (rules) ReleaseName(hr *helmv2.HelmRelease) string { return wantedRelease(hr).Name }

func (rules) Orphans(k *kustomizev1.Kustomization) bool { return whyNothingGoesWith(k) != "" }

func (rules) Skips(o *object.Object, kustomization object.Ref) bool {
	return whySkipped(o, kustomization) != ""
}

func (rules) Inventory(k *kustomizev1.Kustomization) []object.Ref {
	if k.Status.Inventory == nil {
		return nil
	}
	refs, _ := inventoryOf(k) // the cascade reports one that is malformed
	return refs
}
