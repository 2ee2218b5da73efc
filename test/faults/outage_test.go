package faults

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/meddler"
	"keeper.dev/keeper/test/internal/world"
)

// keepsWorking tells the shortest story of a keep, for a release of its own.
func keepsWorking(s *world.Story, release string) {
	s.Helper()
	h, claim := s.Helm(4), s.Claim(release+"-data")
	h.Deploy(release, world.Values{}).OK()
	kept := mark(s, claim)
	h.Sealed(release, claim)
	h.Do("uninstall", release).OK()
	kept.Survive()
}

func TestTheControlLosesWhatTheOutagesKeep(t *testing.T) {
	world.OnlyInFull(t)
	keepsWorking(worlds.Bare.Story(t), "db")
}

func TestASecondReplicaTakesOver(t *testing.T) {
	s := worlds.Kept.Story(t)
	s.StopKeeper()
	s.Busiest()
	replica := func() *world.Controller {
		c, err := s.World.Run(t.Context(), "--enable-leader-election",
			"--leader-election-lease-duration=12s", "--leader-election-renew-deadline=10s", "--leader-election-retry-period=1s")
		s.Check(err)
		t.Cleanup(c.Kill)
		return c
	}
	leader := replica()
	keepsWorking(s, "before")
	second := replica()
	keepsWorking(s, "beside")
	if strings.Contains(second.Log(), `"applied"`) {
		t.Fatalf("the second replica has written while the first led:\n%s", second.Log())
	}
	leader.Kill()
	keepsWorking(s, "after")
	s.Holds("before", v1alpha1.StateOrphaned, s.Claim("before-data"))
}

func TestAnAPIServerRestart(t *testing.T) {
	s := worlds.Kept.Story(t)
	keepsWorking(s, "before")
	s.Holds("before", v1alpha1.StateOrphaned, s.Claim("before-data"))
	s.Check(s.RestartAPIServer(t.Context()))
	s.Eventually(func() error { return s.Controller.Ready(t.Context()) })
	keepsWorking(s, "after")
	s.On(s.Claim("before-data"), "delete").Fails("is kept")
	for _, write := range s.Writes() {
		if write.Verb == "delete" {
			t.Errorf("nothing was to be taken back, but Keeper has made %+v", write)
		}
	}
}

func TestACRDThatGoesAndComesBack(t *testing.T) {
	h := worlds.Kept.Story(t).Helm(4)
	h.StopKeeper()
	h.Busiest()
	h.StartKeeper()
	widget, crd := h.Ref("Widget."+h.Group(), "one"), world.CRDRef(h.Group(), "Widget")
	values := world.Values{Extra: []string{"apiVersion: " + h.Group() + "/v1\nkind: Widget\nmetadata: {name: one}"}}
	h.Serve(h.Group(), "Widget")
	h.Deploy("db", values).OK()
	mark(h.Story, h.Claim("db-data"))
	h.Sealed("db", h.Claim("db-data"))

	h.On(crd, "delete").OK()
	h.NotReady("db", "KindNotServed")
	h.Serve(h.Group(), "Widget")
	h.Deploy("db", values).OK()
	kept := mark(h.Story, widget)
	h.Sealed("db", h.Claim("db-data"), widget)
	h.Do("uninstall", "db").OK()
	kept.Remain()
}

func TestAnAggregatedAPIThatIsDown(t *testing.T) {
	s := worlds.Kept.Story(t)
	service, namespace := world.ClusterRef("APIService.apiregistration.k8s.io", "v1."+s.Group()), world.ClusterRef("Namespace", s.NS)
	// The Service does not exist, so the API server has nothing to connect to.
	s.Apply(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: ` + service.Name + `},
spec: {group: ` + s.Group() + `, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: ` + s.NS + `, name: absent}}}`)
	t.Cleanup(func() { s.On(service, "delete", "--ignore-not-found").OK() })
	s.Eventually(func() error {
		if _, _, err := discovery.NewDiscoveryClientForConfigOrDie(s.Config).ServerGroupsAndResources(); !discovery.IsGroupDiscoveryFailedError(err) {
			return errors.Join(errors.New("discovery does not fail yet"), err, errors.New(s.On(service, "get", "-o=yaml").OK()))
		}
		return nil
	})
	s.StopKeeper()
	s.StartKeeper()
	keepsWorking(s, "db")

	// The Namespace may hold a kept object of that group.
	s.Keeper("unkeep", "pvc/db-data").OK()
	s.Untouched(s.Claim("db-data"))
	s.On(namespace, "delete", "--dry-run=server").Fails("is kept")
	s.On(service, "delete").OK()
	s.Untouched(namespace)
}

func TestRightsWithdrawnForOneKind(t *testing.T) {
	h := worlds.Kept.Story(t).Helm(4)
	account := h.Ref("ServiceAccount", "db")
	h.Deploy("db", world.Values{Extra: []string{"apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: db}"}}).OK()
	h.Apply("{apiVersion: keeper.dev/v1alpha1, kind: KeepPolicy, metadata: {name: accounts}, spec: {keep: [{kind: sa}]}}")
	h.Sealed("db", account)
	kept := h.Note(account)

	var role rbacv1.ClusterRole
	h.Check(h.Client.Get(t.Context(), client.ObjectKey{Name: "keeper"}, &role))
	full := role.DeepCopy().Rules
	role.Rules[0].Resources = []string{
		"secrets", "configmaps", "persistentvolumeclaims", "persistentvolumes", "namespaces", "customresourcedefinitions", "apiservices",
		"pods", "deployments", "statefulsets", "cronjobs", "trashpolicies",
		// An earlier story may have installed these.
		"kustomizations", "helmreleases", "bundledeployments", "bundles", "gitrepos",
		"validatingadmissionpolicies", "validatingadmissionpolicybindings", "retentions", "keeppolicies", "keeppolicies/status", "clusterkeeppolicies",
	}
	h.StopKeeper() // an open watch outlives its right
	h.Check(h.Client.Update(t.Context(), &role))
	giveBack := func() {
		role.Rules = full
		h.Check(h.Client.Update(context.WithoutCancel(t.Context()), &role))
	}
	t.Cleanup(giveBack) // or a failure here would fail every later story
	h.On(h.Ref("KeepPolicy.keeper.dev", "accounts"), "delete").OK()
	h.StartKeeper("--lapse-after=0s")
	h.Contains(h.NotReady("db", "ObjectUnreadable"), "ServiceAccount", "forbidden")
	keepsWorking(h.Story, "other")
	h.On(account, "delete").Fails("is kept")

	giveBack()
	h.Untouched(account)
	kept.Remain()
}

func TestReleasesWhoseRequestsHangStopNoOther(t *testing.T) {
	s := worlds.Kept.Story(t)
	stuck := s.Beside("stuck")
	s.StopKeeper()
	hanging := make(chan struct{}, 1)
	flag := meddler.Proxy(s, func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if !meddler.InNamespace(r, stuck.NS) {
			return server.RoundTrip(r)
		}
		select {
		case hanging <- struct{}{}:
		default:
		}
		<-r.Context().Done()
		return nil, r.Context().Err()
	})
	controller, err := s.World.Run(t.Context(), flag, "--concurrent=1")
	s.Check(err)
	t.Cleanup(controller.Kill)
	for _, release := range []string{"db", "web"} {
		stuck.Helm(4).Deploy(release, world.Values{}).OK()
	}
	<-hanging
	keepsWorking(s, "db")

	// These two wait for every release to have had a pass.
	s.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: loose, annotations: {keeper.dev/keep: "true"}}}`)
	s.Holds(object.Unmanaged, v1alpha1.StateGuarded, s.Ref("Secret", "loose"))
	s.Apply(`{apiVersion: keeper.dev/v1alpha1, kind: KeepPolicy, metadata: {name: claims}, spec: {keep: [{kind: PersistentVolumeClaim}]}}`)
	s.Kubectl("wait", "keeppolicy/claims", "--for=condition=Ready", "--timeout=2m").OK()
}
