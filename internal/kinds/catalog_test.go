package kinds_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"keeper.dev/keeper/internal/kinds"
)

// server answers discovery with what it holds.
type server struct {
	groups []*metav1.APIGroup
	lists  []*metav1.APIResourceList
	err    error
}

func (s *server) ServerGroupsAndResources() ([]*metav1.APIGroup, []*metav1.APIResourceList, error) {
	return s.groups, s.lists, s.err
}

func (s *server) serve(groupVersion string, resources ...metav1.APIResource) *server {
	s.lists = append(s.lists, &metav1.APIResourceList{GroupVersion: groupVersion, APIResources: resources})
	return s
}

func (s *server) silent(group string) *server {
	s.err = &discovery.ErrGroupDiscoveryFailed{Groups: map[schema.GroupVersion]error{{Group: group, Version: "v1"}: errors.New("no answer")}}
	return s
}

func (s *server) table(t *testing.T) *kinds.Table {
	t.Helper()
	catalog, err := kinds.NewCatalog(s)
	if err != nil {
		t.Fatal(err)
	}
	return catalog.Table()
}

func stored(kind, plural string, short ...string) metav1.APIResource {
	return metav1.APIResource{Kind: kind, Name: plural, ShortNames: short, Namespaced: true, Verbs: []string{"get", "list", "watch"}}
}

func usual() *server {
	return new(server).
		serve("other.example/v1", stored("Certificate", "certificates"), stored("Secret", "secrets")).
		serve("v1",
			stored("PersistentVolumeClaim", "persistentvolumeclaims", "pvc"), stored("Secret", "secrets"),
			metav1.APIResource{Kind: "Namespace", Name: "namespaces", Verbs: []string{"list", "watch"}},
			metav1.APIResource{Kind: "ComponentStatus", Name: "componentstatuses", Verbs: []string{"list"}}).
		serve("apps/v1", stored("Deployment", "deployments/status"), stored("Deployment", "deployments", "deploy"), stored("Scale", "deployments/scale")).
		serve("certs.example/v2", stored("Certificate", "certificates", "cert")).
		serve("certs.example/v1", stored("Certificate", "certificates", "cert"), stored("Issuer", "issuers"))
}

func TestLookup(t *testing.T) {
	kind := func(gk, version, plural string, namespaced, stored bool, older ...string) *kinds.Kind {
		k := &kinds.Kind{GroupKind: schema.ParseGroupKind(gk), Versions: append([]string{version}, older...), Namespaced: namespaced, Stored: stored}
		k.Resource = k.WithVersion(version).GroupVersion().WithResource(plural)
		return k
	}
	table := usual().table(t)
	for gk, c := range map[string]struct {
		reason string
		want   *kinds.Kind
	}{
		"Certificate.certs.example": {"The first version is the preferred one.", kind("Certificate.certs.example", "v2", "certificates", true, true, "v1")},
		"Issuer.certs.example":      {"A kind may be missing from its group's preferred version.", kind("Issuer.certs.example", "v1", "issuers", true, true)},
		"Deployment.apps":           {"A subresource of the same kind is not its resource.", kind("Deployment.apps", "v1", "deployments", true, true)},
		"Namespace":                 {"It is cluster-scoped.", kind("Namespace", "v1", "namespaces", false, true)},
		"ComponentStatus":           {"It cannot be watched.", kind("ComponentStatus", "v1", "componentstatuses", false, false)},
		"Scale.apps":                {"A subresource is no kind.", nil},
		"Deployment":                {"The group is part of the name.", nil},
	} {
		got, err := table.Lookup(schema.ParseGroupKind(gk))
		if diff := cmp.Diff(c.want, got, cmpopts.IgnoreUnexported(kinds.Kind{})); diff != "" || err != nil {
			t.Errorf("%s\nLookup(%s): %v (-want +got):\n%s", c.reason, gk, err, diff)
		}
	}
}

func TestThePreferredVersionWinsInAnyOrder(t *testing.T) {
	version := func(name string) metav1.GroupVersionForDiscovery {
		return metav1.GroupVersionForDiscovery{GroupVersion: "certs.example/" + name, Version: name}
	}
	group := &metav1.APIGroup{PreferredVersion: version("v1"), Versions: []metav1.GroupVersionForDiscovery{version("v2"), version("v1"), version("v1beta1")}}
	for _, order := range [][]string{{"v1", "v2", "v1beta1"}, {"v1beta1", "v2", "v1"}, {"v2", "v1beta1", "v1"}} {
		s := &server{groups: []*metav1.APIGroup{group}}
		for _, name := range order {
			s.serve(version(name).GroupVersion, stored("Certificate", "certificates"))
		}
		kind, _ := s.table(t).Lookup(schema.ParseGroupKind("Certificate.certs.example"))
		if diff := cmp.Diff([]string{"v1", "v1", "v2", "v1beta1"}, append([]string{kind.Resource.Version}, kind.Versions...)); diff != "" {
			t.Errorf("in the order %v: %s", order, diff)
		}
	}
}

func TestStoredListsWhatCanBeWatchedInOrder(t *testing.T) {
	var got []string
	for _, kind := range usual().table(t).Stored() {
		got = append(got, kind.String())
	}
	want := []string{
		"Namespace", "PersistentVolumeClaim", "Secret", "Deployment.apps",
		"Certificate.certs.example", "Issuer.certs.example", "Certificate.other.example", "Secret.other.example",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheKindsOfASilentGroupAreUnknown(t *testing.T) {
	table := usual().silent("metrics.example").table(t)
	if kind, err := table.Lookup(schema.ParseGroupKind("Usage.metrics.example")); kind != nil || err == nil {
		t.Errorf("Lookup() in the silent group = %v, %v; want an error", kind, err)
	}
	if kind, err := table.Lookup(schema.ParseGroupKind("Usage.apps")); kind != nil || err != nil {
		t.Errorf("Lookup() in another group = %v, %v; want it absent", kind, err)
	}
	if diff := cmp.Diff([]string{"metrics.example"}, table.Failed()); diff != "" {
		t.Errorf("Failed() (-want +got):\n%s", diff)
	}
}

func TestRefresh(t *testing.T) {
	s, database := usual(), schema.ParseGroupKind("Database.db.example")
	catalog, err := kinds.NewCatalog(s)
	if err != nil {
		t.Fatal(err)
	}
	first, down := catalog.Table(), errors.New("connection refused")

	s.serve("db.example/v1", stored("Database", "databases")).err = down
	if err := catalog.Refresh(); !errors.Is(err, down) || catalog.Table() != first {
		t.Fatalf("Refresh() = %v; want the server's error, and the last table to stay", err)
	}
	s.err = nil
	if err := catalog.Refresh(); err != nil {
		t.Fatal(err)
	}
	if kind, _ := catalog.Table().Lookup(database); kind == nil {
		t.Error("the new table lacks the new kind")
	}
	if kind, _ := first.Lookup(database); kind != nil {
		t.Error("the old table has changed")
	}
}

func TestDiffer(t *testing.T) {
	for name, c := range map[string]struct {
		after *server
		kind  string
		want  bool
	}{
		"Same":        {usual(), "Secret", false},
		"StillAbsent": {usual(), "Database.db.example", false},
		"Appears":     {usual().serve("db.example/v1", stored("Database", "databases")), "Database.db.example", true},
		"Another":     {usual().serve("db.example/v1", stored("Database", "databases")), "Secret", false},
		"NewVersion":  {usual().serve("apps/v2", stored("Deployment", "deployments")), "Deployment.apps", true},
		"FallsSilent": {usual().silent("db.example"), "Database.db.example", true},
	} {
		a, b, gk := usual().table(t), c.after.table(t), schema.ParseGroupKind(c.kind)
		if kinds.Differ(a, b, gk) != c.want || kinds.Differ(b, a, gk) != c.want {
			t.Errorf("%s: want Differ() to be %t both ways", name, c.want)
		}
	}
}
