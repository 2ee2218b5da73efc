package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/test/internal/world"
)

// These figures are about objects that have nothing to do with Keeper, beside a few releases.
const releasesBeside = 50

// peaks has the peak memory of a controller that starts on keeps which hold already, and that of `keeper list -A`.
type peaks struct{ controller, list float64 }

func measurePeaks(s *world.Story) peaks {
	s.Helper()
	s.StartKeeper()
	s.Check(s.Controller.Rest(s.Context()))
	got := peaks{controller: peak(s, s.Controller.Process), list: commandPeak(s, "list", "-A")}
	s.Check(s.Controller.Stop())
	return got
}

// commandPeak looks at the process while it runs. What Linux tells of one that has ended includes the memory of its parent.
func commandPeak(s *world.Story, args ...string) (mebibytes float64) {
	s.Helper()
	cmd := s.Command(s.Context(), s.Binary(), args...)
	cmd.Stderr = os.Stderr
	s.Check(cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for look := time.Tick(time.Millisecond); ; {
		select {
		case err := <-ended:
			s.Check(err)
			return mebibytes
		case <-look:
			if now, err := peakOf(cmd.Process.Pid); err == nil {
				mebibytes = now
			}
		}
	}
}

// withKeeps returns a cluster whose keeps hold, and whose controller has stopped.
func withKeeps(t *testing.T) *world.Story {
	t.Helper()
	s := installed(t, releasesBeside)
	measurePeaks(s)
	return s
}

func measureBigBystanders(t *testing.T, r *report) {
	t.Helper()
	s, text := withKeeps(t), prose(100_000)
	without := measurePeaks(s)
	create(s, 1000, func(namespace, name string) client.Object {
		applied := fmt.Sprintf(`{"apiVersion":"v1","data":{"text":%q},"kind":"ConfigMap","metadata":{"name":%q,"namespace":%q}}`, text, name, namespace)
		return &corev1.ConfigMap{Data: map[string]string{"text": text}, ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: name, Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: applied},
		}}
	})
	with := measurePeaks(s)
	r.add(figure{"Peak memory with 1,000 applied ConfigMaps of 100 KB", "the same without them", "MiB", with.controller, without.controller, 1.5})
	r.add(figure{"The same, of keeper list -A", "the same without them", "MiB", with.list, without.list, 1.5})
}

func measureManyBystanders(t *testing.T, r *report) {
	t.Helper()
	s := withKeeps(t)
	add := func(to *world.Story, count int) peaks {
		labels := func(name string) map[string]string {
			return map[string]string{"app.kubernetes.io/name": "shop", "app.kubernetes.io/instance": name}
		}
		create(to, count/2, func(namespace, name string) client.Object {
			o := secret(namespace, name)
			o.SetLabels(labels(name))
			return o
		})
		create(to, count/2, func(namespace, name string) client.Object {
			return &corev1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: labels(name)}, Data: map[string]string{"text": strings.Repeat(name, 20)},
			}
		})
		return measurePeaks(s)
	}
	few := add(s, 2000)
	many := add(s.Beside("more"), 18_000)
	r.add(figure{"Peak memory with 20,000 other Secrets and ConfigMaps", "the same with 2,000", "MiB", many.controller, few.controller, 1.5})
	fmt.Printf("keeper list -A takes %.0f MiB with those 20,000, and %.0f MiB with 2,000.\n", many.list, few.list)
}
