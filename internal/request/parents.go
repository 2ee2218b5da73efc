package request

import (
	"context"
	"errors"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/adapters/fleet"
	"keeper.dev/keeper/adapters/flux"
	"keeper.dev/keeper/adapters/helmop"
	"keeper.dev/keeper/core/object"
)

func isParent(o *object.Object) bool {
	kind := o.Ref.GroupKind()
	return kind == flux.Kind || kind == fleet.DeploymentKind || kind == fleet.BundleKind || helmop.Drives(o)
}

// drivenBy names the release of a parent.
func (s *Session) drivenBy(ctx context.Context, parent *object.Object) (object.AppKey, error) {
	switch parent.Ref.GroupKind() {
	case flux.Kind:
		return s.ofHelmRelease(ctx, parent.Ref)
	case fleet.DeploymentKind:
		return s.ofDeployments(ctx, parent.Ref, []*object.Object{parent})
	case fleet.BundleKind:
		deployments, err := s.deploymentsOf(ctx, parent.Ref)
		if err != nil {
			return object.AppKey{}, err
		}
		return s.ofDeployments(ctx, parent.Ref, deployments)
	}
	if parent.Ref.Namespace == "" {
		return object.AppKey{}, fmt.Errorf("%s does not say where its release is; name release/%s, with its namespace", parent.Ref, parent.Ref.Name)
	}
	return object.AppKey{Namespace: parent.Ref.Namespace, Name: parent.Ref.Name}, nil
}

func (s *Session) ofHelmRelease(ctx context.Context, ref object.Ref) (object.AppKey, error) {
	var hr helmv2.HelmRelease
	if err := s.fetchInto(ctx, ref, &hr); err != nil {
		return object.AppKey{}, err
	}
	if hr.Spec.KubeConfig != nil {
		return object.AppKey{}, fmt.Errorf("%s installs into another cluster; there, name release/%s", ref, flux.Stored(&hr).Name)
	}
	return flux.Stored(&hr), nil
}

// ofDeployments picks, of the BundleDeployments for several clusters, the one whose release is in this cluster.
func (s *Session) ofDeployments(ctx context.Context, named object.Ref, deployments []*object.Object) (object.AppKey, error) {
	var tried []object.AppKey
	for _, o := range deployments {
		whole, err := s.Client.Fetch(ctx, o.Ref)
		if err != nil {
			return object.AppKey{}, err
		}
		if whole == nil {
			continue
		}
		d, err := fleet.ReadDeployment(whole)
		if err != nil {
			return object.AppKey{}, fmt.Errorf("read %s: %w", o.Ref, err)
		}
		key, _ := d.Applied()
		if key.Name == "" || slices.Contains(tried, key) {
			continue
		}
		tried = append(tried, key)
		snapshot, err := observe(ctx, s.engine(nil), key)
		if err != nil {
			return key, err
		}
		if driver := snapshot.Parent.Object; driver != nil && slices.ContainsFunc(deployments, func(d *object.Object) bool { return d.UID == driver.UID }) {
			return key, nil
		}
	}
	return object.AppKey{}, fmt.Errorf("%s has no release in this cluster. For other clusters, give the bundle the label %s; see docs/fleet.md", named, object.ChildrenKey)
}

// deploymentsOf lists a Bundle's BundleDeployments, one for each cluster that it targets.
func (s *Session) deploymentsOf(ctx context.Context, bundle object.Ref) ([]*object.Object, error) {
	selector := labels.Set{fleet.BundleNameLabel: bundle.Name, fleet.BundleNamespaceLabel: bundle.Namespace}
	return s.Client.Live().List(ctx, fleet.DeploymentKind, "", metav1.ListOptions{LabelSelector: selector.String()})
}

func (s *Session) fetchInto(ctx context.Context, ref object.Ref, into any) error {
	whole, err := s.Client.Fetch(ctx, ref)
	if whole == nil {
		return errors.Join(fmt.Errorf("%s cannot be read", ref), err)
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, into); err != nil {
		return fmt.Errorf("read %s: %w", ref, err)
	}
	return nil
}
