package fleet

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/world"
)

// keptProvisionally waits until the claim is sealed for that reason, in a Retention that is not Ready.
func keptProvisionally(s *world.Story, release string, claim object.Ref) string {
	s.Helper()
	if s.Bare {
		return ""
	}
	s.Retention(release, func(r *v1alpha1.Retention) error {
		if status := world.StatusOf(r, claim); status.Reason != "Provisional" || status.State != v1alpha1.StateSealed {
			return fmt.Errorf("%s is not kept provisionally", claim)
		}
		return nil
	})
	return s.Notice(release, "KeptProvisionally")
}

func TestClaimsAreKeptWhileUpstreamIsUnreachable(t *testing.T) {
	world.Shows(t, world.ReadyIsTrue)
	for _, rig := range []*fleetrig.Rig{edge, control} {
		t.Run(siteName(rig), func(t *testing.T) {
			f := rig.In(rig.Downstream.Story(t))
			asking, silent := newApp(f, "asking", raw), newApp(f, "silent", raw)
			asking.git.Labels = map[string]string{object.ChildrenKey: "pvc"}
			line := newRelay(t, strings.TrimSuffix(strings.TrimPrefix(rig.Upstream.Config.Host, "https://"), "/"))
			line.cut()
			giveOwnCredential(asking, line.address())
			f.StopKeeper()
			f.StartKeeper("--fleet-upstream-secret", f.NS+"/upstream")

			for _, a := range []*app{asking, silent} {
				a.push()
				keptProvisionally(f.Story, a.release(), a.claim())
			}
			noted := f.Note(asking.claim())
			asking.remove()
			noted.Survive()
			if f.Bare {
				return
			}

			line.mend()
			f.Untouched(silent.claim())
			f.NoRetention(silent.release())
			f.Holds(asking.release(), v1alpha1.StateOrphaned, asking.claim())
			noted.Remain()
		})
	}
}

func TestClaimsAreKeptWhenABundleWentBeforeKeeperSawIt(t *testing.T) {
	for _, rig := range []*fleetrig.Rig{local, control} {
		t.Run(siteName(rig), func(t *testing.T) {
			f := rig.In(rig.Downstream.Story(t))
			f.StopKeeper()
			a := newApp(f, "db", raw)
			a.git.Labels = map[string]string{object.ChildrenKey: "pvc"}
			a.push()
			// The agent's collector makes a pass only while there is a bundle to reconcile.
			living := newApp(f, "living", raw)
			living.noClaim = true
			living.push()
			noted := f.Note(a.claim())
			restartAgent(f, func() {
				f.Delete(a.name)
				f.StartKeeper()
				if notice := keptProvisionally(f.Story, a.release(), a.claim()); !f.Bare {
					f.Contains(notice, "was deleted while Keeper was away")
				}
			})
			f.NoRecords(a.release())
			f.Gone(a.config())
			noted.Survive()
		})
	}
}

func TestASettingThatNamesNoSecretLeavesTheAgentsCredential(t *testing.T) {
	a := newApp(alone(t, edge, "--fleet-upstream-secret", "cattle-fleet-system/fleet-agent"), "db", raw)
	a.git.Labels = map[string]string{object.ChildrenKey: "pvc"}
	a.push()
	keepsOnly(a, a.claim(), a.secret())
}

// The record is plain Helm's, of a chart that has the annotations which Fleet would give it.
func TestAKubeconfigIsUsedOnlyWhereAnAdministratorHasBoundAnAgent(t *testing.T) {
	t.Parallel()
	s := edge.Downstream.Story(t)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(server.Close)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.NS, Name: "fleet-agent"}, StringData: map[string]string{
		"deploymentNamespace": "elsewhere",
		"kubeconfig":          fmt.Sprintf("{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", server.URL),
	}}
	s.Check(s.Client.Create(s.Context(), secret))
	t.Cleanup(func() { s.Check(s.Client.Delete(context.WithoutCancel(s.Context()), secret)) })
	folder := t.TempDir()
	s.Check(os.CopyFS(folder, os.DirFS(world.Chart("app"))))
	s.Check(os.WriteFile(filepath.Join(folder, "Chart.yaml"), fmt.Appendf(nil,
		"{apiVersion: v2, name: app, version: 1.0.0, annotations: {fleet.cattle.io/bundle-id: db, fleet.cattle.io/agent-namespace: %s}}", s.NS), 0o600))

	// A claim that names no volume would take that of another story.
	s.Helm(4).Do("install", "db", folder, "--set", "claim.volume=none").OK()
	s.Contains(keptProvisionally(s, "db", s.Claim("db-data")), "has no agent")
	s.NotReady("db", "KeptProvisionally")
	if n := requests.Load(); n > 0 {
		t.Fatalf("Keeper has made %d requests with the kubeconfig", n)
	}

	s.Kubectl("create", "clusterrolebinding", s.NS, "--clusterrole=view", "--serviceaccount="+s.NS+":fleet-agent").OK()
	// An agent with no upstream would leave the cluster only partly protected for the other stories.
	defer func() { s.Kubectl("delete", "clusterrolebinding", s.NS).OK() }()
	s.Eventually(func() error {
		if requests.Load() == 0 {
			return errors.New("the kubeconfig is not used")
		}
		return nil
	})
}
