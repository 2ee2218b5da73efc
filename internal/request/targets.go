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
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/suggest"
)

// Targets is what a person has named.
type Targets struct {
	Objects  []core.Ref
	Releases []core.ReleaseKey
	// Itself makes a parent stand for itself, and not for its release.
	Itself bool
	// Only narrows releases and a Namespace to some of their objects. Empty means all.
	Only []v1alpha1.ObjectSelector
	// Namespace, if set, stands for all that is kept in it.
	Namespace string
}

// located is Targets, found.
type located struct {
	objects, parents []*core.Object
	releases         []core.ReleaseKey
	only             []v1alpha1.ObjectSelector
	filter           core.Rule
}

func (s *Session) locate(ctx context.Context, t Targets) (located, error) {
	l := located{only: t.Only}
	if len(l.only) == 0 {
		l.only = []v1alpha1.ObjectSelector{{}}
	}
	var problems []error
	if l.filter, problems = core.NewRule(v1alpha1.KeepPolicySpec{Keep: l.only}, s.Client.Kinds.Table().ResolveKind); len(problems) > 0 {
		return l, problems[0]
	}
	objects, err := s.findAll(ctx, t.Objects)
	if err != nil {
		return l, err
	}
	for _, o := range objects {
		if t.Itself || !isParent(o) {
			l.objects = append(l.objects, o)
			continue
		}
		key, err := s.drivenBy(ctx, o)
		if err != nil {
			return l, err
		}
		l.parents, t.Releases = append(l.parents, o), append(slices.Clip(t.Releases), key)
	}
	for _, key := range t.Releases {
		if err := s.checkRelease(ctx, key); err != nil {
			return l, err
		}
		if !slices.Contains(l.releases, key) {
			l.releases = append(l.releases, key)
		}
	}
	if len(t.Only) > 0 && len(l.objects) > 0 {
		return l, fmt.Errorf("--kind and --selector choose among the objects of a release, and %s is none", l.objects[0].Ref)
	}
	return l, nil
}

func (s *Session) checkRelease(ctx context.Context, key core.ReleaseKey) error {
	all, err := s.search(ctx, core.ReleaseKey{Namespace: key.Namespace})
	if err != nil || slices.Contains(all, key) {
		return err
	}
	var names []string
	for _, other := range all {
		names = append(names, other.Name)
	}
	return fmt.Errorf("there is no release %s%s", key, suggest.Hint(key.Name, names))
}

func isParent(o *core.Object) bool {
	kind := o.Ref.GroupKind()
	return kind == flux.Kind || kind == fleet.DeploymentKind || kind == fleet.BundleKind || helmop.Drives(o)
}

// drivenBy names the release of a parent.
func (s *Session) drivenBy(ctx context.Context, parent *core.Object) (core.ReleaseKey, error) {
	switch parent.Ref.GroupKind() {
	case flux.Kind:
		return s.ofHelmRelease(ctx, parent.Ref)
	case fleet.DeploymentKind:
		return s.ofDeployments(ctx, parent.Ref, []*core.Object{parent})
	case fleet.BundleKind:
		selector := labels.Set{fleet.BundleNameLabel: parent.Ref.Name, fleet.BundleNamespaceLabel: parent.Ref.Namespace}
		deployments, err := s.Client.Live().List(ctx, fleet.DeploymentKind, "", metav1.ListOptions{LabelSelector: selector.String()})
		if err != nil {
			return core.ReleaseKey{}, err
		}
		return s.ofDeployments(ctx, parent.Ref, deployments)
	}
	if parent.Ref.Namespace == "" {
		return core.ReleaseKey{}, fmt.Errorf("%s does not say where its release is; name release/%s, with its namespace", parent.Ref, parent.Ref.Name)
	}
	return core.ReleaseKey{Namespace: parent.Ref.Namespace, Name: parent.Ref.Name}, nil
}

func (s *Session) ofHelmRelease(ctx context.Context, ref core.Ref) (core.ReleaseKey, error) {
	whole, err := s.Client.Fetch(ctx, ref)
	if whole == nil {
		return core.ReleaseKey{}, errors.Join(fmt.Errorf("%s cannot be read", ref), err)
	}
	var hr helmv2.HelmRelease
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, &hr); err != nil {
		return core.ReleaseKey{}, fmt.Errorf("read %s: %w", ref, err)
	}
	if hr.Spec.KubeConfig != nil {
		return core.ReleaseKey{}, fmt.Errorf("%s installs into another cluster; there, name release/%s", ref, flux.Stored(&hr).Name)
	}
	return flux.Stored(&hr), nil
}

// ofDeployments picks, of the BundleDeployments for several clusters, the one whose release is in this cluster.
func (s *Session) ofDeployments(ctx context.Context, named core.Ref, deployments []*core.Object) (core.ReleaseKey, error) {
	var tried []core.ReleaseKey
	for _, o := range deployments {
		whole, err := s.Client.Fetch(ctx, o.Ref)
		if err != nil {
			return core.ReleaseKey{}, err
		}
		if whole == nil {
			continue
		}
		d, err := fleet.ReadDeployment(whole)
		if err != nil {
			return core.ReleaseKey{}, fmt.Errorf("read %s: %w", o.Ref, err)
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
		if driver := snapshot.Parent.Object; driver != nil && slices.ContainsFunc(deployments, func(d *core.Object) bool { return d.UID == driver.UID }) {
			return key, nil
		}
	}
	return core.ReleaseKey{}, fmt.Errorf("%s has no release in this cluster. For other clusters, give the bundle the label %s; see docs/fleet.md", named, core.ChildrenKey)
}
