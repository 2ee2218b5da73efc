package gitopsrig

import (
	"context"
	"errors"
	"fmt"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// flux has the story's Kustomizations in a namespace of their own.
type flux struct {
	*Git
	home *world.Story
}

func newFlux(g *Git) Tool {
	f := flux{g, g.s.Beside("flux")}
	if !g.rig.realFlux {
		read := func(_ context.Context, ks *kustomizev1.Kustomization) ([]*unstructured.Unstructured, string, error) {
			return g.read(ks.Spec.Path, "")
		}
		g.imitate((&kustomizer{flux: f, build: read}).round)
		return f
	}
	f.home.Apply(fmt.Sprintf(`---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: repo, labels: {%s: "true"}},
  spec: {interval: 1h, url: "%s/%s/.git", ref: {branch: main}}}`, RealSources, g.rig.gitURL, g.s.NS))
	return f
}

func (f flux) ref(name string) object.Ref {
	return f.home.Ref(kustomizev1.KustomizationKind+"."+kustomizev1.GroupVersion.Group, name)
}

// spec has an interval longer than any test, so that each try has a cause.
func (f flux) spec(o Options) map[string]any {
	spec := map[string]any{
		"interval": "1h", "path": o.Path, "prune": true, "force": o.Force,
		"sourceRef": map[string]any{"kind": "GitRepository", "name": "repo"},
	}
	if o.Remote {
		spec["kubeConfig"] = map[string]any{"secretRef": map[string]any{"name": "absent"}}
	}
	return map[string]any{"apiVersion": kustomizev1.GroupVersion.String(), "kind": kustomizev1.KustomizationKind, "spec": spec}
}

func (f flux) notify() {
	if f.rig.realFlux {
		f.home.Kubectl("annotate", "gitrepository/repo", "--overwrite", meta.ReconcileRequestAnnotation+"="+f.head()).OK()
	}
}

func (f flux) outcome(parent *unstructured.Unstructured) error {
	var ks kustomizev1.Kustomization
	f.s.Check(runtime.DefaultUnstructuredConverter.FromUnstructured(parent.Object, &ks))
	ready := apimeta.FindStatusCondition(ks.Status.Conditions, meta.ReadyCondition)
	switch {
	case ready == nil || ready.Status == metav1.ConditionUnknown || ready.ObservedGeneration != ks.Generation || !strings.HasSuffix(ks.Status.LastAttemptedRevision, f.head()):
		return fmt.Errorf("%w: %+v", errPending, ks.Status)
	case ready.Status == metav1.ConditionFalse:
		return errors.New(ready.Reason + ": " + ready.Message)
	}
	return nil
}
