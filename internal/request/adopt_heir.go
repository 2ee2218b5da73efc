package request

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"keeper.dev/keeper/adapters/fleet"
	"keeper.dev/keeper/adapters/flux"
	"keeper.dev/keeper/core/object"
)

// Heir is the release that is to take objects over. It need not exist yet.
type Heir struct {
	// Release has the namespace that it installs into.
	Release object.AppKey
	// Parent, if set, asks for the release in its spec. Adopt then finds the name.
	Parent *object.Ref
}

// findHeir returns the release that the heir's next install will make, and its parent, if one was named.
func (s *Session) findHeir(ctx context.Context, heir Heir) (key object.AppKey, parent *object.Object, err error) {
	if heir.Parent == nil {
		return heir.Release, nil, nil
	}
	if parent, err = s.find(ctx, *heir.Parent); err != nil {
		return key, nil, err
	}
	switch ref := parent.Ref; {
	case !isParent(parent):
		err = fmt.Errorf("%s drives no Helm release; give --to release/NAME, or a HelmRelease, a Bundle or a BundleDeployment", ref)
	case ref.GroupKind() == flux.Kind:
		key, err = s.wantedByFlux(ctx, ref)
	case ref.GroupKind() == fleet.DeploymentKind:
		key, err = s.wantedByFleet(ctx, ref)
	case ref.GroupKind() == fleet.BundleKind:
		key, err = s.wantedByBundle(ctx, ref)
	default:
		key, err = s.drivenBy(ctx, parent)
	}
	return key, parent, err
}

func (s *Session) wantedByFlux(ctx context.Context, ref object.Ref) (object.AppKey, error) {
	var hr helmv2.HelmRelease
	if err := s.fetchInto(ctx, ref, &hr); err != nil {
		return object.AppKey{}, err
	}
	key := object.AppKey{Namespace: hr.GetReleaseNamespace(), Name: flux.Release(&hr).Name}
	if hr.Spec.KubeConfig != nil {
		return key, fmt.Errorf("%s installs into another cluster; there, give --to release/%s --to-namespace %s", ref, key.Name, key.Namespace)
	}
	return key, nil
}

func (s *Session) wantedByFleet(ctx context.Context, ref object.Ref) (object.AppKey, error) {
	var d fleet.Deployment
	if err := s.fetchInto(ctx, ref, &d); err != nil {
		return object.AppKey{}, err
	}
	named := d.Spec.Options.Helm.ReleaseName
	key := object.AppKey{Namespace: d.Namespace(), Name: cmp.Or(named, ref.Name)}
	if named == "" && (len(ref.Name) > MaxReleaseName || strings.Contains(ref.Name, ".") || strings.Contains(ref.Name, "--")) {
		return key, fmt.Errorf("the name of %s is no release's, so Fleet changes it; set helm.releaseName, or give --to release/NAME", ref)
	}
	return key, nil
}

// MaxReleaseName is the longest name that Helm takes.
const MaxReleaseName = 53

func (s *Session) wantedByBundle(ctx context.Context, ref object.Ref) (key object.AppKey, err error) {
	deployments, err := s.deploymentsOf(ctx, ref)
	if err != nil {
		return key, err
	}
	for i, deployment := range deployments {
		wanted, err := s.wantedByFleet(ctx, deployment.Ref)
		if err != nil {
			return key, err
		}
		if i > 0 && wanted != key {
			return key, fmt.Errorf("%s installs release %s on one cluster and %s on another; give --to release/NAME", ref, key, wanted)
		}
		key = wanted
	}
	if len(deployments) == 0 {
		return key, fmt.Errorf("%s targets no cluster yet; give --to release/NAME", ref)
	}
	return key, nil
}
