package memory_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/kinds"
)

// These tests, and those of the files beside them, are the contract that the server in memory shares with a real one.

func (s story) whole(object string) *unstructured.Unstructured {
	u, err := s.API.Get(s.Context(), s.Address(object))
	s.Check(err)
	return u
}

func (s story) merge(at cluster.Address, format string, args ...any) error {
	return errorOf(s.API.Patch(s.Context(), at, types.MergePatchType, fmt.Appendf(nil, format, args...), metav1.PatchOptions{FieldManager: "test"}))
}

func TestDiscoveryDescribesEachKindAlike(t *testing.T) {
	onBoth(t, func(s story) {
		modelled, err := kinds.NewCatalog(memory.New())
		s.Check(err)
		served, err := kinds.NewCatalog(s.API)
		s.Check(err)
		for _, want := range modelled.Table().Stored() {
			got, err := served.Table().Resolve(want.Resource.Resource + "." + want.Group)
			s.Check(err)
			s.Equal(want.Kind, fmt.Sprint(want.GroupKind, want.Resource, want.Namespaced), fmt.Sprint(got.GroupKind, got.Resource, got.Namespaced))
		}
		s.Equal("a short name", "persistentvolumeclaims", s.Address("pvc").Resource.Resource)
		s.Check(s.API.Ready(s.Context()))
	})
}

func TestANameIsTakenOnceAndANewObjectHasANewUID(t *testing.T) {
	onBoth(t, func(s story) {
		s.Create("{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {password: abc}}")
		var secret corev1.Secret
		s.Get("secret/a", &secret)
		s.Equal("the data", map[string][]byte{"password": []byte("abc")}, secret.Data)

		again := s.whole("secret/a")
		again.SetResourceVersion("")
		s.fails("a second creation", metav1.StatusReasonAlreadyExists, errorOf(s.API.Create(s.Context(), s.Address("secret"), again, "test")))
		s.Check(s.Delete("secret/a"))
		s.fails("a get", metav1.StatusReasonNotFound, errorOf(s.API.Get(s.Context(), s.Address("secret/a"))))
		s.fails("a patch", metav1.StatusReasonNotFound, s.merge(s.Address("secret/a"), "{}"))
		s.fails("a deletion", metav1.StatusReasonNotFound, s.API.Delete(s.Context(), s.Address("secret/a"), metav1.DeleteOptions{}))
		s.Check(errorOf(s.API.Create(s.Context(), s.Address("secret"), again, "test")))
		if next := s.Metadata("secret/a"); next.UID == secret.UID || next.CreationTimestamp.IsZero() {
			s.Errorf("the new object has the UID %s and was created at %s", next.UID, next.CreationTimestamp)
		}

		nowhere := s.Address("secret")
		nowhere.Namespace = "nowhere"
		again.SetNamespace("nowhere")
		s.fails("a creation in no namespace", metav1.StatusReasonNotFound, errorOf(s.API.Create(s.Context(), nowhere, again, "test")))
	})
}

func TestListsSelectAndComeInPages(t *testing.T) {
	onBoth(t, func(s story) {
		for _, name := range []string{"c", "a", "d", "b"} {
			s.Create("{apiVersion: v1, kind: Secret, metadata: {name: " + name + ", labels: {tier: t" + name + ", test: " + s.Namespace + "}}}")
		}
		s.In(s.Namespace + "2").Create("{apiVersion: v1, kind: Secret, metadata: {name: e, labels: {test: " + s.Namespace + "}}}")
		pages := func(at cluster.Address, options metav1.ListOptions) (text string) {
			for {
				var names []string
				page, err := s.API.ListMetadata(s.Context(), at, options, func(item *metav1.PartialObjectMetadata) { names = append(names, item.Name) })
				s.Check(err)
				whole, err := s.API.List(s.Context(), at, options)
				s.Check(err)
				s.Equal("the number of whole objects", len(names), len(whole.Items))
				for _, name := range names {
					text += name
				}
				if options.Continue = page.Continue; page.Continue == "" {
					return text
				}
				text += " "
			}
		}
		here := s.Address("secret")
		s.Equal("pages", "abc d", pages(here, metav1.ListOptions{Limit: 3}))
		s.Equal("by label", "ad", pages(here, metav1.ListOptions{LabelSelector: "tier in (ta,td)"}))
		s.Equal("by name", "b", pages(here, metav1.ListOptions{FieldSelector: "metadata.name=b"}))
		s.Equal("everywhere", "abcde", pages(cluster.Address{Resource: here.Resource}, metav1.ListOptions{LabelSelector: "test=" + s.Namespace}))
	})
}

func TestAWriteThatNamesAnotherVersionOrUIDFails(t *testing.T) {
	onBoth(t, func(s story) {
		s.configMaps("a")
		at, old := s.Address("configmap/a"), s.whole("configmap/a")
		s.Label("configmap/a", "tier=db")
		current := s.Metadata("configmap/a")
		s.Label("configmap/a", "tier=db")
		s.Equal("the version after a write that changes nothing", current.ResourceVersion, s.Metadata("configmap/a").ResourceVersion)

		const conflict = metav1.StatusReasonConflict
		deleteIf := func(p metav1.Preconditions) error {
			return s.API.Delete(s.Context(), at, metav1.DeleteOptions{Preconditions: &p})
		}
		s.fails("an update", conflict, errorOf(s.API.Update(s.Context(), at, old, "test")))
		s.fails("a patch", conflict, s.merge(at, `{"metadata": {"resourceVersion": %q}}`, old.GetResourceVersion()))
		s.fails("a deletion", conflict, deleteIf(metav1.Preconditions{ResourceVersion: new(old.GetResourceVersion())}))
		s.fails("a deletion of another UID", conflict, deleteIf(metav1.Preconditions{UID: new(types.UID("other"))}))
		s.fails("a patch of another UID", metav1.StatusReasonInvalid, s.merge(at, `{"metadata": {"uid": "other"}}`))
		other := s.whole("configmap/a")
		other.SetUID("other")
		s.fails("an update of another UID", conflict, errorOf(s.API.Update(s.Context(), at, other, "test")))

		old.SetResourceVersion("")
		s.Check(errorOf(s.API.Update(s.Context(), at, old, "test")))
		s.Equal("the labels after an update that names no version", 0, len(s.Metadata("configmap/a").Labels))
		s.Check(deleteIf(metav1.Preconditions{UID: &current.UID}))
	})
}

func TestTheStatusIsWrittenApartAndMakesNoGeneration(t *testing.T) {
	onBoth(t, func(s story) {
		s.Create("{apiVersion: keeper.dev/v1alpha1, kind: Retention, metadata: {name: a}, spec: {reason: first}}")
		at, status := s.Address("retention/a"), s.Address("retention/a")
		status.Status = true
		state := func() string {
			u := s.whole("retention/a")
			return fmt.Sprint(u.GetGeneration(), " ", u.Object["spec"], u.Object["status"])
		}
		s.Equal("at first", "1 map[reason:first] map[observedGeneration:-1]", state())
		const both = `{"spec": {"reason": %q}, "status": {"observedGeneration": %d}}`
		s.Check(s.merge(status, both, "ignored", 1))
		s.Label("retention/a", "tier=db")
		s.Equal("after a patch of the status", "1 map[reason:first] map[observedGeneration:1]", state())
		s.Check(s.merge(at, both, "second", 7))
		s.Equal("after a patch of the object", "2 map[reason:second] map[observedGeneration:1]", state())

		next := s.whole("retention/a")
		next.Object["spec"], next.Object["status"] = map[string]any{"reason": "ignored"}, map[string]any{"observedGeneration": int64(2)}
		s.Check(errorOf(s.API.Update(s.Context(), status, next, "test")))
		s.Equal("after an update of the status", "2 map[reason:second] map[observedGeneration:2]", state())
		s.fails("the same update again", metav1.StatusReasonConflict, errorOf(s.API.Update(s.Context(), status, next, "test")))
		next.SetResourceVersion("")
		s.fails("an update that names no version", metav1.StatusReasonInvalid, errorOf(s.API.Update(s.Context(), at, next, "test")))
	})
}

func TestAWatchTellsOfEachChangeInOrder(t *testing.T) {
	onBoth(t, func(s story) {
		s.Create("{apiVersion: v1, kind: Secret, metadata: {name: a}}")
		list, err := s.API.ListMetadata(s.Context(), s.Address("secret"), metav1.ListOptions{}, func(*metav1.PartialObjectMetadata) {})
		s.Check(err)
		s.Label("secret/a", "tier=db")
		watch, err := s.API.WatchMetadata(s.Context(), s.Address("secret"), metav1.ListOptions{ResourceVersion: list.ResourceVersion})
		s.Check(err)
		s.configMaps("other")
		s.Create("{apiVersion: v1, kind: Secret, metadata: {name: b}}")
		s.Check(s.Delete("secret/a"))
		s.Equal("after the list", []string{"MODIFIED a", "ADDED b", "DELETED a"}, events(watch, 3))
	})
}

func TestAWatchCanBeginWithAList(t *testing.T) {
	onBoth(t, func(s story) {
		s.Create("{apiVersion: v1, kind: Secret, metadata: {name: b}}")
		watch, err := s.API.Watch(s.Context(), s.Address("secret"), metav1.ListOptions{
			SendInitialEvents: new(true), AllowWatchBookmarks: true, ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan,
		})
		if err != nil && strings.Contains(err.Error(), "WatchList feature gate") {
			s.Skip("this Kubernetes has no WatchList; client-go then lists first")
		}
		s.Check(err)
		s.Equal("with a list of its own", []string{"ADDED b", "BOOKMARK true"}, events(watch, 2))
	})
}

func events(from watch.Interface, count int) (all []string) {
	defer from.Stop()
	for event := range from.ResultChan() {
		o := event.Object.(metav1.Object)
		if all = append(all, fmt.Sprint(event.Type, " ", o.GetName(), o.GetAnnotations()[metav1.InitialEventsAnnotationKey])); len(all) == count {
			break
		}
	}
	return all
}
