package request

import (
	"context"
	"fmt"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

// NewOwner is the release that is to take objects over. It need not exist yet.
type NewOwner struct {
	// Release has the namespace that it installs into.
	Release object.AppKey
	// Parent, if set, asks for the release in its spec. Adopt then finds the name.
	Parent *object.Ref
}

// findNewOwner returns the release that the next install will make, and its parent, if one was named.
func (s *Session) findNewOwner(ctx context.Context, to NewOwner) (key object.AppKey, parent *object.Object, err error) {
	if to.Parent == nil {
		return to.Release, nil, nil
	}
	if key, ok := s.ownRecord(*to.Parent); ok {
		return key, cluster.LookAt(ctx, s.Client.Live(), *to.Parent).Object, nil
	}
	if parent, err = s.find(ctx, *to.Parent); err != nil {
		return key, nil, err
	}
	for _, adopter := range app.Each[helm.Adopter](s.Client.Tools()) {
		if adopter.StandsForApp(parent) {
			key, err = adopter.NextRelease(ctx, asker{s}, parent)
			return key, parent, err
		}
	}
	return key, nil, fmt.Errorf("%s drives no app; give --to release/NAME, or a HelmRelease, a Kustomization, an Application, a Bundle or a BundleDeployment", parent.Ref)
}
