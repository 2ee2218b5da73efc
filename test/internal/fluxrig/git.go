package fluxrig

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core/object"
)

// Kustomization is a Kustomization with a source of its own. The real kustomize-controller
// reconciles it if the rig runs that. Otherwise its methods do, before they return.
type Kustomization struct {
	f    *Flux
	name string
	// objects are those of the last commit.
	objects []*unstructured.Unstructured
}

// Kustomization creates one in the story's namespace. It applies nothing until the first Commit.
func (f *Flux) Kustomization(name string) *Kustomization {
	f.s.Helper()
	f.s.Check(f.s.Client.Create(f.s.Context(), &kustomizev1.Kustomization{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.s.NS, Name: name},
		Spec: kustomizev1.KustomizationSpec{
			// Longer than any test, so that every pass has a cause.
			Interval: metav1.Duration{Duration: time.Hour}, Prune: true,
			SourceRef: kustomizev1.CrossNamespaceSourceReference{Kind: "GitRepository", Name: name},
		},
	}))
	return &Kustomization{f: f, name: name}
}

// Get returns the object as it is now.
func (k *Kustomization) Get() *kustomizev1.Kustomization {
	k.f.s.Helper()
	var ks kustomizev1.Kustomization
	k.f.s.Check(k.f.s.Client.Get(k.f.s.Context(), client.ObjectKey{Namespace: k.f.s.NS, Name: k.name}, &ks))
	return &ks
}

// Commit makes the objects all that its source has, and waits until they are applied and the others pruned.
func (k *Kustomization) Commit(objects ...client.Object) {
	k.f.s.Helper()
	before := k.objects
	k.objects = nil
	for _, obj := range objects {
		k.objects = append(k.objects, k.f.manifest(obj))
	}
	if k.f.rig.kustomize == nil {
		k.imitate(before)
		return
	}
	revision := k.publish()
	k.await(func(ks *kustomizev1.Kustomization) bool { return ks.Status.LastAppliedRevision == revision })
}

// AnswerRequest waits until someone has asked for a reconciliation, and until that is done.
func (k *Kustomization) AnswerRequest() {
	k.f.s.Helper()
	k.await(func(ks *kustomizev1.Kustomization) bool { return ks.Annotations[meta.ReconcileRequestAnnotation] != "" })
	if k.f.rig.kustomize == nil {
		k.imitate(nil)
	}
	k.await(func(ks *kustomizev1.Kustomization) bool {
		return ks.Status.LastHandledReconcileAt == ks.Annotations[meta.ReconcileRequestAnnotation]
	})
}

func (k *Kustomization) await(test func(*kustomizev1.Kustomization) bool) {
	k.f.s.Helper()
	k.f.s.Eventually(func() error {
		if ks := k.Get(); !conditions.IsReady(ks) || !test(ks) {
			return fmt.Errorf("the Kustomization %s has %v and %+v", k.name, ks.Annotations, ks.Status)
		}
		return nil
	})
}

// imitate applies, prunes those of the former objects that no other Kustomization has taken, and writes the status.
func (k *Kustomization) imitate(former []*unstructured.Unstructured) {
	s := k.f.s
	s.Helper()
	ks := k.Get()
	before := client.MergeFrom(ks.DeepCopy())
	ks.Status.Inventory = &kustomizev1.ResourceInventory{Entries: []kustomizev1.ResourceRef{}}
	for _, u := range k.objects {
		k.f.apply(k.name, u.DeepCopy())
		ref := refOf(u)
		ks.Status.Inventory.Entries = append(ks.Status.Inventory.Entries, kustomizev1.ResourceRef{
			ID: fmt.Sprintf("%s_%s_%s_%s", ref.Namespace, ref.Name, ref.Group, ref.Kind), Version: u.GroupVersionKind().Version,
		})
	}
	for _, u := range former {
		stays := slices.ContainsFunc(k.objects, func(other *unstructured.Unstructured) bool { return refOf(other) == refOf(u) })
		if live := s.Find(refOf(u)); !stays && live != nil && live.GetLabels()[kustomizeNameLabel] == k.name {
			k.f.Prune(refOf(u))
		}
	}
	ks.Status.Conditions, ks.Status.LastHandledReconcileAt = nil, ks.Annotations[meta.ReconcileRequestAnnotation]
	conditions.MarkTrue(ks, meta.ReadyCondition, meta.ReconciliationSucceededReason, "Applied")
	s.Check(s.Client.Status().Patch(s.Context(), ks, before))
}

func refOf(u *unstructured.Unstructured) object.Ref {
	return object.NewRef(u.GroupVersionKind().GroupKind(), u.GetNamespace(), u.GetName())
}

// publish offers the objects as the artifact of the GitRepository, and returns its revision.
func (k *Kustomization) publish() string {
	s := k.f.s
	s.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for i, u := range k.objects {
		text, err := yaml.Marshal(u.Object)
		s.Check(errors.Join(err, files.WriteHeader(&tar.Header{Name: fmt.Sprint(i, ".yaml"), Mode: 0o600, Size: int64(len(text))})))
		_, err = files.Write(text)
		s.Check(err)
	}
	s.Check(errors.Join(files.Close(), zipped.Close()))
	revision := rand.Text()
	s.Check(os.WriteFile(filepath.Join(k.f.rig.chartDir, revision), archive.Bytes(), 0o600))

	s.Apply(fmt.Sprintf("{apiVersion: %s/v1, kind: GitRepository, metadata: {name: %s}, spec: {interval: 1h, url: 'https://git.invalid'}}", sourceGroup, k.name))
	source := s.Get(s.Ref("GitRepository."+sourceGroup, k.name))
	before := client.MergeFrom(source.DeepCopy())
	source.Object["status"] = map[string]any{"artifact": map[string]any{
		"path": revision, "url": k.f.rig.chartURL + "/" + revision, "revision": revision,
		"digest": fmt.Sprintf("sha256:%x", sha256.Sum256(archive.Bytes())), "lastUpdateTime": time.Now().UTC().Format(time.RFC3339),
	}}
	s.Check(s.Client.Status().Patch(s.Context(), source, before))
	return revision
}
