package memory_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

func (s story) setFinalizers(obj string, names ...string) {
	s.Patch(obj, "test", map[string]any{"metadata": map[string]any{"finalizers": names}})
}

func (s story) deleteWith(obj string, propagation metav1.DeletionPropagation) {
	s.Check(s.API.Delete(s.Context(), s.Address(obj), metav1.DeleteOptions{PropagationPolicy: &propagation}))
}

// awaitCollector returns once the garbage collector has had time for what came before.
func (s story) awaitCollector() {
	s.configMaps("probe", "probe-owner")
	s.Own("configmap/probe-owner", "configmap/probe")
	s.Check(s.Delete("configmap/probe-owner"))
	s.awaitGone("configmap/probe")
}

func (s story) alive(obj string) bool {
	o := s.Metadata(obj)
	return o != nil && o.DeletionTimestamp == nil
}

func TestAnObjectGoesWithItsLastFinalizer(t *testing.T) {
	onBoth(t, func(s story) {
		s.configMaps("a")
		s.Equal("an unmarked object is guarded", false, s.Guarded("configmap/a"))
		s.Equal("it outlives the dry run", true, s.alive("configmap/a"))
		s.setFinalizers("configmap/a", "example.com/wait")
		s.Check(s.Delete("configmap/a"))
		s.Label("configmap/a", "still=here")
		s.Equal("it is being deleted", true, s.Metadata("configmap/a").DeletionTimestamp != nil)
		s.setFinalizers("configmap/a")
		s.Equal("it is gone", true, s.Metadata("configmap/a") == nil)
	})
}

func TestTheGarbageCollectorTakesWhatHasNoLivingOwner(t *testing.T) {
	onBoth(t, func(s story) {
		s.configMaps("owner", "child", "grandchild", "other-owner", "shared", "orphaning", "orphan")
		s.Own("configmap/owner", "configmap/child")
		s.Own("configmap/child", "configmap/grandchild")
		s.Own("configmap/orphaning", "configmap/orphan")
		var owners []metav1.OwnerReference
		for _, name := range []string{"owner", "other-owner"} {
			owners = append(owners, metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: name, UID: s.Metadata("configmap/" + name).UID})
		}
		s.Patch("configmap/shared", "test", map[string]any{"metadata": map[string]any{"ownerReferences": owners}})
		s.awaitCollector()

		s.Check(s.Delete("configmap/owner"))
		s.deleteWith("configmap/orphaning", metav1.DeletePropagationOrphan)
		s.awaitGone("configmap/child", "configmap/grandchild", "configmap/orphaning")
		s.eventually("the shared object has one owner left", func() bool { return len(s.Metadata("configmap/shared").OwnerReferences) == 1 })
		s.Equal("the orphan's owners", 0, len(s.Metadata("configmap/orphan").OwnerReferences))
	})
}

func TestAForegroundDeletionWaitsForAKeptDependent(t *testing.T) {
	onBoth(t, func(s story) {
		s.configMaps("owner", "kept", "plain")
		s.Annotate("configmap/kept", object.KeepKey+"=true")
		s.Own("configmap/owner", "configmap/kept")
		s.Own("configmap/owner", "configmap/plain")
		s.awaitCollector()
		s.deleteWith("configmap/owner", metav1.DeletePropagationForeground)
		s.awaitGone("configmap/plain")
		s.awaitCollector()
		s.Equal("the owner waits", true, s.Metadata("configmap/owner") != nil)

		s.Patch("configmap/kept", "test", map[string]any{"metadata": map[string]any{"ownerReferences": nil}})
		s.awaitGone("configmap/owner")
		s.Equal("the kept object is alive", true, s.alive("configmap/kept"))
	})
}

func TestTheGuardRefusesUntilTheNamespaceTerminates(t *testing.T) {
	onBoth(t, func(s story) {
		s.configMaps("kept", "slow")
		late := s.whole("configmap/slow")
		late.SetName("late")
		late.SetResourceVersion("")
		s.Annotate("configmap/kept", object.KeepKey+"=true")
		s.setFinalizers("configmap/slow", "example.com/wait")
		s.fails("the deletion of a kept object", metav1.StatusReasonForbidden, s.Delete("configmap/kept"))
		s.Equal("a dry run is refused", true, s.Guarded("configmap/kept"))

		namespace := "namespace/" + s.Namespace
		s.Check(s.Delete(namespace))
		s.awaitGone("configmap/kept")
		s.Equal("the Namespace waits", true, s.Metadata(namespace) != nil)
		if _, err := s.API.Create(s.Context(), s.Address("configmap"), late, "test"); !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			s.Errorf("a creation in a terminating Namespace gives %v", err)
		}
		s.setFinalizers("configmap/slow")
		s.awaitGone(namespace)
	})
}

func TestACRDTakesItsObjectsPastTheGuard(t *testing.T) {
	onBoth(t, func(s story) {
		s.Create(sandbox.DatabaseCRD)
		s.eventually("the kind is served", func() bool { return s.Serves("database") })
		s.Create(`{apiVersion: example.com/v1, kind: Database, metadata: {name: a, annotations: {keeper.dev/keep: "true"}}}`)
		s.Equal("the object is guarded", true, s.Guarded("database/a"))

		s.Check(s.Delete("crd/databases.example.com"))
		s.awaitGone("database/a", "crd/databases.example.com")
		s.eventually("the kind is not served", func() bool {
			return !s.Serves("database") && apierrors.IsNotFound(errorOf(s.API.ListMetadata(s.Context(), s.Address("database"), metav1.ListOptions{}, func(*metav1.PartialObjectMetadata) {})))
		})
	})
}
