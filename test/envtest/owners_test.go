package envtest

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/world"
)

// eachPropagation tells a story for each way to delete an owner, with Keeper and without.
func eachPropagation(t *testing.T, tell func(*world.Story, metav1.DeletionPropagation)) {
	t.Helper()
	t.Parallel()
	for _, propagation := range world.Propagations() {
		t.Run(string(propagation), func(t *testing.T) {
			t.Parallel()
			worlds.Both(t, func(s *world.Story) { tell(s, propagation) })
		})
	}
}

func TestAnyOwnerGoesWithoutItsKeptDependent(t *testing.T) {
	eachPropagation(t, func(s *world.Story, propagation metav1.DeletionPropagation) {
		owner, claim, secret := s.Ref("ConfigMap", "owner"), s.Claim("data"), s.Ref("Secret", "key")
		unkept := s.Ref("Secret", "unkept")
		s.Apply(strings.Join([]string{bareObject(owner), plainClaim("data"), bareObject(secret), bareObject(unkept)}, "---\n"))
		for _, ref := range []object.Ref{claim, secret, unkept} {
			s.Own(owner, ref)
		}
		noted := s.Note(claim, secret)
		s.Kubectl("annotate", world.Arg(claim), world.Arg(secret), "keeper.dev/keep=true").OK()
		s.Holds(object.Unmanaged, v1alpha1.StateGuarded, claim, secret)
		s.OwnedBy(claim, owner)

		s.BeginDeletion(owner, propagation)
		s.Gone(owner)
		if propagation == metav1.DeletePropagationOrphan {
			noted.Remain() // Kubernetes itself spares them
			s.OwnedBy(unkept)
			return
		}
		s.Gone(unkept)
		noted.SurviveDetached()
	})
}

func TestOnlyTheDeletedOwnerIsDetached(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		// The garbage collector drops a dead reference by itself while another owner lives.
		// The finalizer stops it from doing so here.
		going, staying, claim := s.Ref("ConfigMap", "going"), world.ClusterRef("ClusterRole.rbac.authorization.k8s.io", s.NS), s.Claim("data")
		s.Apply(bareObject(going) + "  finalizers: [example.com/hold]\n---\n" + bareObject(staying) + "---\n" + plainClaim("data"))
		s.Own(going, claim)
		s.Own(staying, claim)
		noted := s.Note(claim)
		s.Mark(claim)
		s.Holds(object.Unmanaged, v1alpha1.StateGuarded, claim)
		s.OwnedBy(claim, going, staying)

		s.BeginDeletion(going, metav1.DeletePropagationBackground)
		if !s.Bare {
			s.OwnedBy(claim, staying)
			s.Contains(s.Event(s.Ref("Retention.keeper.dev", object.Unmanaged), "Detached"), claim.String())
		}
		s.On(going, "patch", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`).OK()
		s.BeginDeletion(staying, metav1.DeletePropagationForeground)
		s.Gone(going, staying)
		noted.SurviveDetached()
	})
}

func TestSampleStatefulSetLeavesItsKeptClaims(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		set, first, second := s.Ref("StatefulSet.apps", "db"), s.Claim("data-db-0"), s.Claim("data-db-1")
		s.Kubectl("apply", "-f", filepath.Join(testenv.RepoRoot(), "config", "samples", "statefulset-kept-claims.yaml")).OK()
		deleted, scaled := s.Note(first), s.Note(second)
		scratch := []world.Noted{s.Note(s.Claim("scratch-db-0")), s.Note(s.Claim("scratch-db-1"))}
		s.OwnedBy(first, set)
		s.OwnedBy(second, set)

		s.On(set, "scale", "--replicas=1").OK()
		scratch[1].Lost()
		scaled.SurviveDetached()
		s.OwnedBy(first, set)

		s.BeginDeletion(set, metav1.DeletePropagationForeground)
		s.Gone(set)
		scratch[0].Lost()
		deleted.SurviveDetached()
	})
}

func TestAStatefulSetsClaimSurvivesUninstallWithItsPassword(t *testing.T) {
	withControl(t, func(h world.Helm) {
		set, claim, password := h.Ref("StatefulSet.apps", "db"), h.Claim("data-db-0"), h.Ref("Secret", "db-auth")
		values := only(database("db", password.Name, "Delete"))
		h.Deploy("db", values).OK()
		h.OwnedBy(claim, set)
		noted := h.Note(claim, password)
		h.Mark(claim)
		h.Holds("db", v1alpha1.StateGuarded, claim)
		h.Sealed("db", password)

		h.Do(append([]string{"uninstall", "db"}, h.Pick(nil, []string{"--cascade=foreground"})...)...).OK()
		h.Gone(set, h.Ref("ConfigMap", "db-config"))
		noted.SurviveDetached()
		h.Holds("db", v1alpha1.StateOrphaned, claim, password)

		h.Deploy("db", values).OK()
		h.OwnedBy(claim, set)
		noted.Survive()
	})
}

func TestClaimsThatAnOperatorMakesArePartOfTheRelease(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		h := s.Helm(4)
		s.Serve(s.Group(), "Cluster")
		cluster, set, pod := s.Ref("Cluster."+s.Group(), "db"), s.Ref("StatefulSet.apps", "replica"), s.Ref("Pod", "worker")
		direct, chained, ephemeral, stranger := s.Claim("primary"), s.Claim("data-replica-0"), s.Claim("worker-scratch"), s.Claim("stranger")
		password := s.Ref("Secret", "db-auth")
		h.Deploy("db", only(bareObject(cluster), bareObject(pod)+"spec: {containers: [{name: app, image: app.invalid/app}]}\n")).OK()
		if !s.Bare {
			s.Keeper("keep", "release/db", "--kind", "pvc").OK()
		}

		// From here on the story plays the operator, and the controller of ephemeral volumes.
		s.Apply(strings.Join([]string{plainClaim(ephemeral.Name), plainClaim(stranger.Name), plainClaim(direct.Name), database(set.Name, password.Name, "Delete")}, "---\n"))
		s.Own(pod, ephemeral)
		s.Own(cluster, direct)
		s.Own(cluster, set)
		s.OwnedBy(chained, set)
		noted := s.Note(direct, chained, password)
		s.Holds("db", v1alpha1.StateGuarded, direct, chained)
		s.Sealed("db", password)
		s.Untouched(ephemeral, stranger)

		h.Do("uninstall", "db").OK()
		s.Gone(cluster, set, ephemeral)
		noted.SurviveDetached()
	})
}

func TestAChartsKeepHoldsAgainstAnOwner(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		h, set, claim := s.Helm(3), s.Ref("StatefulSet.apps", "db"), s.Claim("data-db-0")
		document := strings.Replace(database("db", "db-auth", "Delete"), "{name: data}", "{name: data, annotations: {helm.sh/resource-policy: keep}}", 1)
		h.Deploy("db", only(document)).OK()
		s.OwnedBy(claim, set)
		noted := s.Note(claim)
		s.Holds("db", v1alpha1.StateGuarded, claim)

		h.Do("uninstall", "db").OK()
		s.Gone(set)
		noted.SurviveDetached()
		if !s.Bare {
			// With no owner left, the chart's keep needs no help.
			s.Untouched(claim)
			shownAsHolding(s, "db", claim, s.Ref("Secret", "db-auth"))
		}
	})
}

func TestCopiedMarksStopNoControllerFromDeletingItsChildren(t *testing.T) {
	t.Parallel()
	s := worlds.Kept.Story(t)
	deployment := s.Ref("Deployment.apps", "web")
	s.Helm(4).Deploy("db", only(deploymentWith("web", "containers: [{name: web, image: web.invalid/web}]"))).OK()
	s.Keeper("keep", world.Arg(deployment)).OK()
	s.On(deployment, "patch", "-p", `{"spec":{"replicas":1,"revisionHistoryLimit":0,"strategy":{"type":"Recreate","rollingUpdate":null},
		"template":{"metadata":{"annotations":{"keeper.dev/keep":"true"}}}}}`).OK()
	var pods corev1.PodList
	s.Eventually(func() error {
		s.Check(s.Client.List(s.Context(), &pods, client.InNamespace(s.NS)))
		if len(pods.Items) != 1 || pods.Items[0].Annotations[object.KeepKey] != "true" {
			return errors.New("the one pod with a copy of the mark is not there")
		}
		return nil
	})
	pod := s.Ref("Pod", pods.Items[0].Name)
	replicaSet := s.Ref("ReplicaSet.apps", s.Get(pod).GetOwnerReferences()[0].Name)
	if copied := s.Get(replicaSet).GetAnnotations(); copied[object.KeepKey] != "true" || copied[object.TagAnnotation] != "Deployment/web" {
		t.Fatalf("the ReplicaSet has no copy of the mark and the tag: %v", copied)
	}

	// Only a rollout that is complete clears its history, and no pod here ever gets ready.
	s.On(deployment, "patch", "-p", `{"spec":{"replicas":0,"template":{"metadata":{"annotations":{"rollout":"2"}}}}}`).OK()
	s.Gone(pod, replicaSet)
	s.On(deployment, "delete").Fails("is kept by")
}
