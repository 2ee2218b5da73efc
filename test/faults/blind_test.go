package faults

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/meddler"
	"keeper.dev/keeper/test/internal/world"
)

func awaitBlind(s *world.Story, c *world.Controller) {
	s.Helper()
	s.Eventually(func() error {
		if metrics, err := c.Metrics(s.Context()); world.Sum(metrics, "keeper_blind") != 1 {
			return errors.Join(errors.New("the controller does not say that it is blind"), err)
		}
		return nil
	})
	if c.Ready(s.Context()) == nil {
		s.Fatal("the controller is ready while it is blind")
	}
}

// A restore leaves kube-controller-manager blind, so this story has a cluster of its own.
func TestARestoreOfEtcd(t *testing.T) {
	s := world.Fresh(t).Story(t)
	_, err := s.Install(t.Context())
	s.Check(err)
	s.StartKeeper()
	h := s.Helm(4)
	h.Deploy("old", world.Values{}).OK()
	s.Check(s.SnapshotEtcd(t.Context()))

	// The restore undoes this keep, and takes resource versions far back.
	for i := range 300 {
		s.Check(s.Client.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.NS, Name: fmt.Sprint("filler-", i)}}))
	}
	h.Deploy("undone", world.Values{}).OK()
	keepClaims(s, "claims", "")
	s.Contains(awaitPolicyReason(s, "claims", "Holding"), "of 2 apps")
	s.Check(s.StopAPIServer())
	awaitBlind(s, s.Controller)
	s.Check(s.RestoreEtcd(t.Context()))

	h.Deploy("new", world.Values{}).OK()
	keepClaims(s, "claims", "")
	s.Contains(awaitPolicyReason(s, "claims", "Holding"), "of 2 apps")
	s.Check(s.Controller.Ready(t.Context()))
	kept := s.Note(s.Claim("old-data"), s.Claim("new-data"))
	h.Do("uninstall", "old", "new").OK()
	kept.Remain()
}

func TestANamespaceSaysWhyItStaysGuarded(t *testing.T) {
	s := worlds.Kept.Story(t)
	s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: loose, annotations: {keeper.dev/keep: "true"}}}`)
	s.Retention(object.Unmanaged, isReady)
	service, namespace := world.ClusterRef("APIService.apiregistration.k8s.io", "v1."+s.Group()), world.ClusterRef("Namespace", s.NS)
	// The Service does not exist, so the API server has nothing to connect to.
	s.Apply(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: ` + service.Name + `},
spec: {group: ` + s.Group() + `, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: ` + s.NS + `, name: absent}}}`)
	t.Cleanup(func() { s.On(service, "delete", "--ignore-not-found").OK() })
	s.Eventually(func() error {
		if _, _, err := discovery.NewDiscoveryClientForConfigOrDie(s.Config).ServerGroupsAndResources(); !discovery.IsGroupDiscoveryFailedError(err) {
			return errors.New("discovery does not fail yet")
		}
		return nil
	})
	var searches atomic.Int32
	runThrough(s, func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if meddler.InNamespace(r, s.NS) && strings.HasSuffix(r.URL.Path, "/podtemplates") {
			searches.Add(1)
		}
		return server.RoundTrip(r)
	})

	s.On(s.Ref("Secret", "loose"), "annotate", object.KeepKey+"-").OK()
	s.Contains(s.NotReady(object.Unmanaged, "ContentsUnknown"), namespace.String(), s.Group())
	s.On(namespace, "delete", "--dry-run=server").Fails("is kept")
	if n := searches.Load(); n > 0 {
		t.Errorf("Keeper has listed every kind of the namespace %d times, though that could not free it", n)
	}
	s.On(service, "delete").OK()
	s.Untouched(namespace)
	s.NoRetention(object.Unmanaged)
}
