package flux

import (
	"context"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core"
)

var (
	claim  = core.NewRef(core.ClaimKind, "shop", "data")
	config = core.NewRef(schema.GroupKind{Kind: "ConfigMap"}, "shop", "config")
)

// scene is a cluster with one release, of a claim and a ConfigMap.
type scene struct {
	// Reader is nil: the adapter needs only Read.
	core.Reader
	hr           *helmv2.HelmRelease
	unreadable   error
	key          core.ReleaseKey
	record       core.Record
	recordLabels map[string]string
	objects      map[core.Ref]*metav1.ObjectMeta
}

// newScene starts from HelmRelease shop/db, deployed, with a mark on its claim.
func newScene(changes ...func(*scene)) *scene {
	origin := labelsOf(core.NewRef(Kind, "shop", "db"))
	s := &scene{
		hr: &helmv2.HelmRelease{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db", UID: "parent"},
			Status: helmv2.HelmReleaseStatus{
				StorageNamespace: "shop", History: helmv2.Snapshots{{Name: "db", Namespace: "shop", Version: 1, Status: core.StatusDeployed}},
			},
		},
		key: core.ReleaseKey{Namespace: "shop", Name: "db"},
		record: core.Record{Revision: 1, Status: core.StatusDeployed, Content: &core.Content{
			Namespace: "shop", SharedLabels: origin, Documents: []core.Document{{Ref: claim}, {Ref: config}},
		}},
		objects: map[core.Ref]*metav1.ObjectMeta{},
	}
	for _, ref := range []core.Ref{claim, config} {
		s.objects[ref] = &metav1.ObjectMeta{
			Namespace: ref.Namespace, Name: ref.Name, Labels: origin,
			Annotations: map[string]string{core.ReleaseNameKey: "db", core.ReleaseNamespaceKey: "shop"},
		}
	}
	s.objects[claim].Annotations[core.KeepKey] = "true"
	for _, change := range changes {
		change(s)
	}
	return s
}

// begun is an uninstall that has deleted nothing yet, and refused one that has only the kept claim left.
func begun(s *scene)   { s.record.Status = core.StatusUninstalling }
func refused(s *scene) { begun(s); delete(s.objects, config) }

func deleted(s *scene) { s.hr.DeletionTimestamp = new(metav1.Unix(1, 0)) }
func unseen(s *scene)  { s.hr = nil }
func working(s *scene) { conditions.MarkReconciling(s.hr, meta.ProgressingReason, "") }

func remedyFailed(s *scene) {
	conditions.MarkFalse(s.hr, helmv2.RemediatedCondition, helmv2.UninstallFailedReason, "")
	s.hr.Status.History[0].Status = core.StatusUninstalling
}

func (s *scene) Read(_ context.Context, source core.Source, about core.Ref) ([]core.Found, error) {
	if s.unreadable != nil || s.hr == nil || about != core.NewRef(Kind, s.hr.Namespace, s.hr.Name) {
		return nil, s.unreadable
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(s.hr)
	if err != nil {
		return nil, err
	}
	d, err := source.Digest(&unstructured.Unstructured{Object: content})
	return []core.Found{{Object: core.NewObject(Kind, s.hr), Value: d.Value}}, err
}

func (s *scene) snapshot() *core.Snapshot {
	s.record.Object = core.NewObject(core.SecretKind, &metav1.ObjectMeta{Namespace: s.key.Namespace, Name: "record", UID: "record", Labels: s.recordLabels})
	snapshot := &core.Snapshot{Key: s.key, Records: []core.Record{s.record}, Sightings: map[core.Ref]core.Sighting{claim: {}, config: {}}}
	for ref, o := range s.objects {
		snapshot.Sightings[ref] = core.Sighting{Object: core.NewObject(ref.GroupKind(), o)}
	}
	return snapshot
}

// effects is what a plan does, as far as Flux can tell.
type effects struct {
	Tags, Seals, Removes, Nudges bool
	// Notice is the reason of the most urgent one.
	Notice string
}

func (s *scene) plan(t *testing.T) (e effects) {
	t.Helper()
	snapshot := s.snapshot()
	parent := Adapter{}.Parent(t.Context(), s, snapshot)
	if parent == nil {
		t.Fatal("the adapter does not know the release for Flux's")
	}
	snapshot.Parent = *parent
	plan := core.NewPlan(snapshot)
	for _, action := range plan.Actions {
		switch action := action.(type) {
		case core.Patch:
			e.Tags = e.Tags || action.Purpose == "Kept"
			e.Nudges = e.Nudges || action.Annotations[meta.ReconcileRequestAnnotation] != nil
		case core.EditRecord:
			e.Seals = true
		case core.RemoveRecords:
			e.Removes = true
		}
	}
	if (e.Seals || e.Removes) && !plan.Risky() {
		t.Error("a record would be changed on the word of a cache")
	}
	if plan.Report != nil && len(plan.Report.Notices) > 0 {
		e.Notice = plan.Report.Notices[0].Reason
	}
	return e
}
