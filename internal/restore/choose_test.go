package restore

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
)

func TestAnAppStandsForItsOwnClaims(t *testing.T) {
	c := &trash.Cluster{Vocabulary: object.NewVocabulary()}
	lose := func(namespace, name string, note trash.Note) {
		text, err := json.Marshal(note)
		if err != nil {
			t.Fatal(err)
		}
		id := namespace + "-" + name
		c.Volumes = append(c.Volumes, trash.ReadVolume(c.Vocabulary, &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: id, UID: types.UID(id), Annotations: map[string]string{trash.NoteKey: string(text)}},
			Spec: corev1.PersistentVolumeSpec{
				PersistentVolumeReclaimPolicy: trash.Delete, ClaimRef: &corev1.ObjectReference{Namespace: namespace, Name: name, UID: "gone"},
			},
		}))
	}
	const flux = "helm.toolkit.fluxcd.io"
	instance := map[string]string{"app.kubernetes.io/instance": "db"}
	lose("shop", "files", trash.Note{App: "release shop/db"})
	lose("shop", "data-db-0", trash.Note{Labels: instance})
	lose("shop", "cache", trash.Note{App: "release shop/shop-cache", Labels: map[string]string{flux + "/name": "cache", flux + "/namespace": "flux-system"}})
	lose("shop", "uploads", trash.Note{App: "kustomization flux-system/apps", Labels: instance})
	lose("staging", "uploads", trash.Note{App: "kustomization flux-system/apps"})
	lose("staging", "files", trash.Note{App: "release staging/db"})
	lose("staging", "data-db-0", trash.Note{Labels: instance})

	release := App{schema.GroupKind{Kind: object.ReleaseKind}, "db"}
	helmRelease := App{schema.GroupKind{Group: flux, Kind: "HelmRelease"}, "cache"}
	kustomization := App{schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}, "apps"}
	for name, test := range map[string]struct {
		reason, namespace string
		app               App
		want              []string
	}{
		"Release":            {"Its StatefulSet's claim counts, and a namesake elsewhere does not.", "shop", release, []string{"shop-data-db-0", "shop-files"}},
		"HelmRelease":        {"Its release has another name.", "flux-system", helmRelease, []string{"shop-cache"}},
		"ByTheAppsNamespace": {"It reaches all that the app has applied.", "flux-system", kustomization, []string{"shop-uploads", "staging-uploads"}},
		"ByAClaimsNamespace": {"It reaches only that one.", "staging", kustomization, []string{"staging-uploads"}},
	} {
		jobs, err := choose(c, Request{Namespace: test.namespace, Apps: []App{test.app}})
		var got []string
		for _, j := range jobs {
			got = append(got, j.volume.Name)
		}
		if diff := cmp.Diff(test.want, got); diff != "" || err != nil {
			t.Errorf("%s: %s\n%s%v", name, test.reason, diff, err)
		}
	}
}
