package flux

import (
	"context"
	"slices"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

var (
	began = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	ended = began.Add(10 * time.Second)
)

// aftermath is a cluster from which HelmRelease shop/db has gone, as the controller sees it.
type aftermath struct {
	app.Reader
	deletion *v1alpha1.Deletion
	ks       kustomizev1.Kustomization
	hr       helmv2.HelmRelease
}

// newAftermath has a Kustomization that applied db while it was going, and a HelmRelease orders that was made then.
func newAftermath() *aftermath {
	a := &aftermath{deletion: &v1alpha1.Deletion{Began: &metav1.Time{Time: began}, Ended: &metav1.MicroTime{Time: ended}}, hr: installed("shop", "orders")}
	a.ks.Status.Inventory = &kustomizev1.ResourceInventory{Entries: []kustomizev1.ResourceRef{{ID: "shop_db_helm.toolkit.fluxcd.io_HelmRelease"}}}
	a.ks.Status.Conditions = []metav1.Condition{{Type: meta.ReadyCondition, Status: metav1.ConditionTrue, LastTransitionTime: metav1.NewTime(began)}}
	return a
}

func installed(namespace, name string) (hr helmv2.HelmRelease) {
	hr.ObjectMeta = metav1.ObjectMeta{Namespace: namespace, Name: name, CreationTimestamp: metav1.NewTime(began)}
	hr.Spec.ChartRef = &helmv2.CrossNamespaceSourceReference{Kind: "OCIRepository", Namespace: "flux-system", Name: "postgres"}
	hr.Status.History = helmv2.Snapshots{{Name: name, ChartName: "postgres"}}
	return hr
}

func (a *aftermath) Cache() app.Reader { return a }

func (a *aftermath) Read(_ context.Context, source app.Source, about object.Ref) ([]app.Found, error) {
	var obj metav1.Object = &a.hr
	if source.Kind == kustomizationKind {
		obj = &a.ks
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return nil, err
	}
	d, err := source.Digest(&unstructured.Unstructured{Object: content})
	if !slices.Contains(d.Concerns, about) {
		return nil, err
	}
	return []app.Found{{Object: vocabulary.Digest(source.Kind, obj), Value: d.Value}}, err
}

func (a *aftermath) parent(t *testing.T) *helm.Parent {
	return HelmReleases{}.Parent(t.Context(), a, &helm.Release{Snapshot: &app.Snapshot{
		Key: object.AppKey{Namespace: "shop", Name: "db"}, Now: ended.Add(time.Second),
		Retention: &v1alpha1.Retention{Spec: v1alpha1.RetentionSpec{
			Parent: new(object.NewRef(Kind, "shop", "db")), ParentDeletion: a.deletion, ParentTraits: traits(new(installed("shop", "db"))),
		}},
	}})
}

func TestWakeUps(t *testing.T) {
	requested := func(value string) func(*aftermath) {
		return func(a *aftermath) { a.ks.Annotations = map[string]string{meta.ReconcileRequestAnnotation: value} }
	}
	rested := func(a *aftermath) {
		a.ks.Status.Conditions[0].LastTransitionTime = metav1.NewTime(began.Add(-time.Minute))
	}
	for name, tc := range map[string]struct {
		reason string
		change func(*aftermath)
		want   bool
	}{
		"AppliedMeanwhile": {"It believes that the HelmRelease is there.", func(*aftermath) {}, true},
		"DeletedByHand":    {"Without Keeper it would wait for its interval too.", rested, false},
		"StillWorking": {"It may be waiting for the HelmRelease's health.",
			func(a *aftermath) { rested(a); a.ks.Status.Conditions[0].Status = metav1.ConditionUnknown }, true},
		"DeletionMissed": {"Keeper cannot tell what came first.", func(a *aftermath) { rested(a); a.deletion.Began = nil }, true},
		"EndNotStored":   {"Nothing would stop the next pass from asking again.", func(a *aftermath) { a.deletion.Ended = nil }, false},
		"EndForged":      {"No request would ever be late enough.", func(a *aftermath) { a.deletion.Ended.Time = ended.Add(time.Hour) }, false},
		"AskedSince":     {"One request is enough, whoever made it.", requested(ended.Format(time.RFC3339)), false},
		"AskedBefore":    {"That reconciliation found the HelmRelease.", requested(began.Format(time.RFC3339)), true},
		"AskedWithText":  {"The request has no known time.", requested("now"), true},
		"Suspended":      {"It would not answer.", func(a *aftermath) { a.ks.Spec.Suspend = true }, false},
		"Remote":         {"Its inventory is another cluster's.", func(a *aftermath) { a.ks.Spec.KubeConfig = &meta.KubeConfigReference{} }, false},
		"Pruned":         {"Git has let the HelmRelease go.", func(a *aftermath) { a.ks.Status.Inventory.Entries = nil }, false},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAftermath()
			tc.change(a)
			if got := a.parent(t).WakeUps; len(got) > 0 != tc.want {
				t.Errorf("%s Got %+v", tc.reason, got)
			}
		})
	}
}

func TestLookalike(t *testing.T) {
	made := func(after time.Duration) func(*aftermath) {
		return func(a *aftermath) { a.hr.CreationTimestamp.Time = began.Add(after) }
	}
	for name, tc := range map[string]struct {
		reason string
		change func(*aftermath)
		want   bool
	}{
		"Renamed":      {"It has the chart and the namespace.", func(*aftermath) {}, true},
		"Moved":        {"It has the chart, the name and the source.", func(a *aftermath) { a.hr = installed("store", "db") }, true},
		"Stranger":     {"Many install one chart.", func(a *aftermath) { a.hr = installed("store", "orders") }, false},
		"AnotherChart": {"It is another app.", func(a *aftermath) { a.hr.Status.History[0].ChartName = "redis" }, false},
		"Neighbour":    {"It was there long before.", made(-time.Hour), false},
		"NextCommit":   {"A rename may take two commits.", made(20 * time.Minute), true},
		"MuchLater":    {"It has nothing to do with the deletion.", made(24 * time.Hour), false},
		"AnotherSource": {"Another tenant may choose the same name.", func(a *aftermath) {
			a.hr = installed("store", "db")
			a.hr.Spec.ChartRef.Namespace = ""
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAftermath()
			tc.change(a)
			if got := a.parent(t).Successor; got != nil != tc.want {
				t.Errorf("%s Got %v", tc.reason, got)
			}
		})
	}
}
