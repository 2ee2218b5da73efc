package bench

import (
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/client-go/kubernetes"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// measureLongHistory takes turns between two releases, each with a kept claim and a namespace of its own.
func measureLongHistory(t *testing.T, r *report) {
	t.Helper()
	short := installed(t, 0)
	long := short.Beside("long")
	clients, err := kubernetes.NewForConfig(short.Config)
	short.Check(err)
	// These bytes do not compress, and take 700 KB in Base64.
	ballast := make([]byte, 520_000)
	_, _ = rand.Read(ballast) // it never fails
	for s, count := range map[*world.Story]int{short: 10, long: 100} {
		store := storage.Init(driver.NewSecrets(clients.CoreV1().Secrets(s.NS)))
		s.Check(seedRelease(t.Context(), s.Client, object.AppKey{Namespace: s.NS, Name: "db"}, templates(true), count, func(revision *release.Release) error {
			revision.Chart.Files = []*common.File{{Name: "ballast", Data: ballast}}
			return store.Create(revision)
		}))
	}
	short.StartKeeper()
	times := map[*world.Story][]time.Duration{}
	for _, s := range []*world.Story{short, long} {
		s.Sealed("db", s.Claim("db-data"))
	}
	short.Check(short.Controller.Rest(t.Context()))
	for range samples {
		for _, s := range []*world.Story{short, long} {
			times[s] = append(times[s], timed(func() { s.Keeper("preview", "release/db").OK() }))
		}
	}
	r.add(figure{"keeper preview of a release with 100 revisions of 700 KB, median", "the same with 10", "ms", medianMillis(times[long]), medianMillis(times[short]), 1.5})
	fmt.Printf("It makes %.0f requests, and %.0f with 10.\n", requestsOf(long, "preview", "release/db"), requestsOf(short, "preview", "release/db"))
}
