package bench

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/meddler"
	"keeper.dev/keeper/test/internal/world"
)

// statefulSet makes the claims data-db-0 and on. It has no replicas, so that the control plane makes no Pods.
const statefulSet = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 0, selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: db}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`

// withMarkedClaims installs the release db, whose StatefulSet has so many claims, each marked by hand. It names a volume in each.
func withMarkedClaims(s *world.Story, count int) {
	s.Helper()
	values := world.NoClaim()
	values.Extra = []string{statefulSet}
	s.Helm(4).Deploy("db", values).OK()
	create(s, count, func(namespace, name string) client.Object {
		c := claim(namespace, strings.Replace(name, "plain", "data-db", 1)).(*corev1.PersistentVolumeClaim)
		c.Annotations, c.Spec.StorageClassName, c.Spec.VolumeName = map[string]string{object.KeepKey: "true"}, &namespace, namespace+"-"+c.Name
		return c
	})
}

// withVolumes makes the volumes that those claims name, and returns once all are bound.
func withVolumes(s *world.Story, count int) {
	s.Helper()
	create(s, count, func(namespace, name string) client.Object {
		c := claim(namespace, strings.Replace(name, "plain", "data-db", 1)).(*corev1.PersistentVolumeClaim)
		return &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: namespace + "-" + c.Name}, Spec: corev1.PersistentVolumeSpec{
			AccessModes: c.Spec.AccessModes, Capacity: c.Spec.Resources.Requests, StorageClassName: namespace,
			ClaimRef:               &corev1.ObjectReference{Namespace: namespace, Name: c.Name},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "bench.example.com", VolumeHandle: namespace + c.Name}},
		}}
	})
	awaitVolumes(s, count, "")
}

// counting counts requests, but not those that a controller makes at rest.
func counting(requests *atomic.Int64) meddler.Meddle {
	return func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if path := r.URL.Path; !r.URL.Query().Has("watch") && !strings.HasSuffix(path, object.Canary.Name) && !strings.HasSuffix(path, object.GuardName) {
			requests.Add(1)
		}
		return server.RoundTrip(r)
	}
}

// requestsOf counts the requests of a command.
func requestsOf(s *world.Story, args ...string) float64 {
	s.Helper()
	var requests atomic.Int64
	s.Keeper(append(args, "--kubeconfig", meddler.Between(s, s.Kubeconfig, counting(&requests)))...).OK()
	return float64(requests.Load())
}

func measurePreviewOfClaims(t *testing.T, r *report) {
	t.Helper()
	s := installed(t, 0)
	requests := func(s *world.Story, count int) float64 {
		withMarkedClaims(s, count)
		withVolumes(s, count)
		return requestsOf(s, "preview", "release/db")
	}
	few := requests(s, 200)
	r.add(figure{"keeper preview of 2,000 marked claims with their volumes", "the same of 200", "requests", requests(s.Beside("many"), 2000), few, 2})
}

// measureKeptClaims times a first start, each time in a cluster of its own.
func measureKeptClaims(t *testing.T, r *report, many int) {
	t.Helper()
	took := map[int]time.Duration{}
	for _, count := range []int{many / 10, many} {
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			s := installed(t, 0)
			withMarkedClaims(s, count)
			events := follow(s, &v1alpha1.RetentionList{})
			defer events.Stop()
			took[count] = timed(func() {
				s.StartKeeper()
				for event := range events.ResultChan() {
					if retention := event.Object.(*v1alpha1.Retention); conditions.IsReady(retention) && retention.Status.Kept >= count {
						return
					}
				}
				s.Fatal("the watch of Retentions has ended")
			})
			stored := s.Kubectl("get", "--raw", "/apis/"+v1alpha1.GroupVersion.String()+"/namespaces/"+s.NS+"/retentions/db").OK()
			fmt.Printf("With %d marked claims, the Retention has %d KB. Keeper takes %.0f MiB and %.1f s of a core.\n",
				count, len(stored)/1000, peak(s, s.Controller.Process), cpuSeconds(s, s.Controller))
		})
	}
	r.add(figure{fmt.Sprintf("Start until an app's %d marked claims are kept", many), "the same with a tenth", "s", took[many].Seconds(), took[many/10].Seconds(), 11})
}

// measureUnkeep counts the controller's requests together with the command's.
func measureUnkeep(t *testing.T, r *report) {
	t.Helper()
	const claims = 200
	s := installed(t, 0)
	var requests atomic.Int64
	s.StartKeeper(meddler.Proxy(s, counting(&requests)))
	create(s, claims, claim)
	sinceLast := func() float64 {
		s.Check(s.Controller.Rest(t.Context()))
		return float64(requests.Swap(0))
	}
	sinceLast()
	applyAndAwait(s, "pvc", claim(s.NS, "plain-9"))
	keeping := sinceLast()
	s.Kubectl("delete", "keeppolicy", "all").OK()
	sinceLast()
	command := requestsOf(s, "unkeep", "--all")
	r.add(figure{"keeper unkeep --all on 200 claims that a deleted policy kept", "keeping them", "requests", command + sinceLast(), keeping, 2})
	s.Check(s.Client.Delete(t.Context(), claim(s.NS, "plain-9")))
}
