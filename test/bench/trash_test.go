package bench

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/test/internal/world"
)

// withDisks makes claims as a chart would, each with a real folder. It returns once they are bound and, with Keeper, once their volumes have the annotation.
func withDisks(s *world.Story, count int, labels map[string]string, annotation string) {
	s.Helper()
	class := s.DiskClass()
	create(s, count, func(namespace, name string) client.Object {
		c := claim(namespace, name).(*corev1.PersistentVolumeClaim)
		c.Spec.StorageClassName, c.Spec.VolumeName = &class, ""
		c.Annotations = map[string]string{"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace}
		c.Labels = map[string]string{"app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/name": "postgresql", "app.kubernetes.io/instance": name, "helm.sh/chart": "postgresql-16.0.0"}
		maps.Copy(c.Labels, labels)
		return c
	})
	awaitVolumes(s, count, annotation)
}

func awaitVolumes(s *world.Story, count int, annotation string) {
	s.Helper()
	// The API server ends a watch that falls behind, and a new one begins with all volumes.
	for done := map[string]bool{}; len(done) < count; {
		events := follow(s, &corev1.PersistentVolumeList{})
		for event := range events.ResultChan() {
			v, ok := event.Object.(*corev1.PersistentVolume)
			if ok && v.Spec.StorageClassName == s.NS && v.Status.Phase == corev1.VolumeBound && (s.Controller == nil || v.Annotations[annotation] != "") {
				done[v.Name] = true
			}
			if len(done) == count {
				break
			}
		}
		events.Stop()
	}
}

// untilOneGoes times a deletion, up to when an object of the list's kind is gone.
func untilOneGoes(s *world.Story, o client.Object, list client.ObjectList) time.Duration {
	s.Helper()
	s.Check(s.Client.List(s.Context(), list, client.Limit(1)))
	events := follow(s, list, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}})
	defer events.Stop()
	return timed(func() {
		s.Check(s.Client.Delete(s.Context(), o))
		for event := range events.ResultChan() {
			if event.Type == watch.Deleted {
				return
			}
		}
		s.Fatal("the watch has ended")
	})
}

// measureTrashDelays takes turns between two like clusters, of which one has no Keeper.
func measureTrashDelays(t *testing.T, r *report) {
	t.Helper()
	const temporary, namespaces = 40, 5
	both := []*world.Story{installed(t, 0), world.Fresh(t).Story(t)}
	kept, bare := both[0], both[1]
	kept.StartKeeper()
	letGo, teardown := map[*world.Story][]time.Duration{}, map[*world.Story][]time.Duration{}
	for _, s := range both {
		withDisks(s, temporary, map[string]string{"volsync.backube/cleanup": "x"}, trash.LetGoKey)
	}
	for i := range temporary {
		slices.Reverse(both)
		for _, s := range both {
			letGo[s] = append(letGo[s], untilOneGoes(s, claim(s.NS, fmt.Sprint("plain-", i)), &corev1.PersistentVolumeList{}))
		}
	}
	r.add(figure{"From a temporary claim's DELETE until its volume is gone, median", "the same with no Keeper", "ms", medianMillis(letGo[kept]), medianMillis(letGo[bare]), 3})

	for i := range namespaces {
		slices.Reverse(both)
		for _, s := range both {
			doomed := s.Beside(fmt.Sprint(i))
			withDisks(doomed, 100, nil, trash.NoteKey)
			teardown[s] = append(teardown[s], untilOneGoes(s, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: doomed.NS}}, &corev1.NamespaceList{}))
		}
	}
	r.add(figure{"A Namespace with 100 claims, until it is gone, median", "the same with no Keeper", "ms", medianMillis(teardown[kept]), medianMillis(teardown[bare]), 1.1})
}

// measureTrashMemory compares a first start on so many volumes, which all need their notes, with two others: one on
// the cluster before it had any, and one of a shard that leaves the trash to another.
func measureTrashMemory(t *testing.T, r *report, volumes int) {
	t.Helper()
	s := installed(t, 0)
	start := func(noted int, flags ...string) float64 {
		s.StartKeeper(flags...)
		awaitVolumes(s, noted, trash.NoteKey)
		s.Check(s.Controller.Rest(t.Context()))
		return peak(s, s.Controller.Process)
	}
	stop := func() {
		s.Check(s.Controller.Stop())
		s.Controller = nil
	}
	empty := start(0)
	stop()
	withDisks(s, volumes, nil, "")
	noTrash := start(0, "--shard-except", object.Namespace)
	stop()
	all := start(volumes)
	r.add(figure{fmt.Sprintf("Peak memory that the trash adds, with %d volumes", volumes), "the target", "MiB", all - noTrash, 20, 1})
	r.add(figure{"Peak memory that those volumes and their claims add in all", "the target", "MiB", all - empty, 20, 1})
	gone := s.NewDisk("gone", "")
	s.On(gone.Claim, "delete").OK()
	gone.Trashed()
	measureRest(s, r)
}
