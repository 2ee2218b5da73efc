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

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

var (
	claim  = object.NewRef(object.ClaimKind, "shop", "data")
	config = object.NewRef(schema.GroupKind{Kind: "ConfigMap"}, "shop", "config")
)

// scene is a cluster with one release, of a claim and a ConfigMap.
type scene struct {
	// Reader is nil: the adapter needs only Read.
	app.Reader
	hr           *helmv2.HelmRelease
	unreadable   error
	key          object.AppKey
	record       helm.Record
	recordLabels map[string]string
	objects      map[object.Ref]*metav1.ObjectMeta
}

// newScene starts from HelmRelease shop/db, deployed, with a mark on its claim.
func newScene(changes ...func(*scene)) *scene {
	origin := labelsOf(object.NewRef(Kind, "shop", "db"))
	s := &scene{
		hr: &helmv2.HelmRelease{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db", UID: "parent"},
			Status: helmv2.HelmReleaseStatus{
				StorageNamespace: "shop", History: helmv2.Snapshots{{Name: "db", Namespace: "shop", Version: 1, Status: record.StatusDeployed}},
			},
		},
		key: object.AppKey{Namespace: "shop", Name: "db"},
		record: helm.Record{Revision: 1, Status: record.StatusDeployed, Content: &helm.Content{
			Namespace: "shop", SharedLabels: origin, Documents: []manifest.Document{{Ref: claim}, {Ref: config}},
		}},
		objects: map[object.Ref]*metav1.ObjectMeta{},
	}
	for _, ref := range []object.Ref{claim, config} {
		s.objects[ref] = &metav1.ObjectMeta{
			Namespace: ref.Namespace, Name: ref.Name, Labels: origin,
			Annotations: map[string]string{object.ReleaseNameKey: "db", object.ReleaseNamespaceKey: "shop"},
		}
	}
	s.objects[claim].Annotations[object.KeepKey] = "true"
	for _, change := range changes {
		change(s)
	}
	return s
}

// begun is an uninstall that has deleted nothing yet, and refused one that has only the kept claim left.
func begun(s *scene)   { s.record.Status = record.StatusUninstalling }
func refused(s *scene) { begun(s); delete(s.objects, config) }

func deleted(s *scene) { s.hr.DeletionTimestamp = new(metav1.Unix(1, 0)) }
func unseen(s *scene)  { s.hr = nil }
func working(s *scene) { conditions.MarkReconciling(s.hr, meta.ProgressingReason, "") }

func remedyFailed(s *scene) {
	conditions.MarkFalse(s.hr, helmv2.RemediatedCondition, helmv2.UninstallFailedReason, "")
	s.hr.Status.History[0].Status = record.StatusUninstalling
}

func (s *scene) Read(_ context.Context, source app.Source, about object.Ref) ([]app.Found, error) {
	if s.unreadable != nil || s.hr == nil || about != object.NewRef(Kind, s.hr.Namespace, s.hr.Name) {
		return nil, s.unreadable
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(s.hr)
	if err != nil {
		return nil, err
	}
	d, err := source.Digest(&unstructured.Unstructured{Object: content})
	return []app.Found{{Object: vocabulary.Digest(Kind, s.hr), Value: d.Value}}, err
}

var vocabulary = object.NewVocabulary(helm.New().Names(), HelmReleases{}.Names(), Kustomizations{}.Names())

func (s *scene) snapshot() *helm.Release {
	s.record.Object = vocabulary.Digest(object.SecretKind, &metav1.ObjectMeta{Namespace: s.key.Namespace, Name: "record", UID: "record", Labels: s.recordLabels})
	snapshot := &app.Snapshot{Key: s.key, Objects: map[object.Ref]app.Lookup{claim: {}, config: {}}}
	for ref, o := range s.objects {
		snapshot.Objects[ref] = app.Lookup{Object: vocabulary.Digest(ref.GroupKind(), o)}
	}
	release := &helm.Release{Snapshot: snapshot, Records: []helm.Record{s.record}}
	snapshot.App = release.AsApp()
	return release
}

// effects is what a plan does, as far as Flux can tell.
type effects struct {
	Tags, Seals, Removes, LeavesHistory, Nudges bool
	// Notice is the reason of the most urgent one.
	Notice string
}

func (s *scene) plan(t *testing.T) (e effects) {
	t.Helper()
	snapshot := s.snapshot()
	parent := HelmReleases{}.Parent(t.Context(), s, snapshot)
	if parent == nil {
		t.Fatal("the adapter does not know the release for Flux's")
	}
	snapshot.Parent = *parent
	snapshot.App = snapshot.AsApp()
	planned := plan.New(snapshot.Snapshot)
	for _, action := range planned.Actions {
		switch action := action.(type) {
		case object.Patch:
			e.Tags = e.Tags || action.Purpose == "Kept"
			e.Nudges = e.Nudges || action.Annotations[meta.ReconcileRequestAnnotation] != nil
		case helm.EditRecord:
			e.Seals = true
		case helm.RemoveRecords:
			e.Removes = true
		case helm.MarkUninstalled:
			e.LeavesHistory = true
		}
	}
	if (e.Seals || e.Removes || e.LeavesHistory) && !planned.Risky() {
		t.Error("a record would be changed on the word of a cache")
	}
	if planned.Report != nil && len(planned.Report.Notices) > 0 {
		e.Notice = planned.Report.Notices[0].Reason
	}
	return e
}
