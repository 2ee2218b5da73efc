package flux

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/fluxrig"
	"keeper.dev/keeper/test/internal/world"
)

func TestKustomizationLeavesARequestFromKubectl(t *testing.T) {
	withControl(t, func(s story) {
		claim, inGit := s.Claim("db-data"), s.flux.Draft("db", world.Values{}, nil)
		s.flux.Sync(inGit)
		s.flux.Ready("db")
		s.On(s.flux.Ref("db"), "annotate", object.ChildrenKey+"=pvc", "note=by hand").OK()
		s.guarded("db", claim)
		noted := s.Note(claim)

		s.flux.Sync(inGit)
		annotations := s.flux.Get("db").Annotations
		if _, stays := annotations[object.ChildrenKey]; stays == s.Bare || annotations["note"] != "" {
			s.Fatalf("after a sync the annotations are %v", annotations)
		}
		s.flux.Prune(s.flux.Ref("db"))
		s.removed("db")
		noted.Survive()
	})
}

func TestRequestFromGitIsRemovedInGit(t *testing.T) {
	s := withKeeper(t)
	claim, inGit := s.Claim("db-data"), s.flux.Draft("db", world.Values{}, nil)
	inGit.Annotations = map[string]string{object.ChildrenKey: "pvc"}
	s.flux.Sync(inGit)
	s.guarded("db", claim)

	inGit.Annotations = nil
	s.flux.Sync(inGit)
	s.annotated(s.flux.Ref("db"), object.ChildrenKey, "")
	s.Contains(s.Notice("db", "KeepStale"), claim.String())

	s.Keeper("unkeep", "helmrelease/db").OK()
	s.Untouched(claim)
	s.remove()
	s.Gone(claim)
}

func (s story) configMap(name string, annotations map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.NS, Name: name, Annotations: annotations}}
}

func TestKustomizationSkipsWhatIsKept(t *testing.T) {
	withControl(t, func(s story) {
		byHand, inGit, other := s.Ref("ConfigMap", "by-hand"), s.Ref("ConfigMap", "in-git"), s.Ref("ConfigMap", "other")
		sync := func() {
			s.flux.Sync(s.configMap(byHand.Name, nil))
			s.flux.Sync(s.configMap(inGit.Name, map[string]string{object.KeepKey: "true"}))
			s.flux.Sync(s.configMap(other.Name, nil))
		}
		sync()
		s.On(byHand, "annotate", object.KeepKey+"=true").OK()
		s.Holds(object.Unmanaged, v1alpha1.StateGuarded, byHand, inGit)
		noted := s.Note(byHand, inGit)

		sync()
		s.flux.Prune(byHand, inGit, other)
		s.Gone(other)
		noted.Survive()
		if s.Bare {
			return
		}

		s.annotated(byHand, object.KeepKey, "true")
		s.Keeper("unkeep", world.Arg(byHand)).OK()
		s.flux.Sync(s.configMap(inGit.Name, nil))
		s.Untouched(byHand, inGit)
		s.flux.Prune(byHand, inGit)
		s.Gone(byHand, inGit)
	})
}

func TestKustomizationPrunesHelmReleaseAndNamespace(t *testing.T) {
	withControl(t, func(s story) {
		claim, namespace := s.Claim("db-data"), world.ClusterRef("Namespace", s.NS)
		s.flux.Sync(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.NS}})
		s.flux.Sync(s.flux.Draft("db", pruneDisabled(), nil))
		s.flux.Ready("db")
		s.guarded("db", claim)
		noted := s.Note(claim, namespace)

		s.flux.Prune(s.flux.Ref("db"), namespace)
		s.removed("db")
		noted.Survive()
		if !s.Bare {
			s.annotated(namespace, fluxrig.PruneKey, "disabled")
		}
	})
}
