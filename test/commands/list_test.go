package commands

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/audit"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/terminal"
	"keeper.dev/keeper/test/internal/world"
)

func TestList(t *testing.T) {
	for name, w := range map[string]*world.World{"kept": worlds.Kept, "bare": worlds.Bare} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The width of the table depends on the namespace, so it has the name that the golden files show.
			h := w.StoryIn(t, "shop").Helm(4)
			h.Do("install", "db", world.Chart("lookup")).OK()
			h.Keeper("keep", "pvc/db-data", "--reason", "Customer \x1b[31mdata").OK()
			h.Deploy("cache", world.Values{}).OK()
			h.Mark(h.Claim("cache-data"))
			h.Deploy("files", chartKeep()).OK()
			h.Deploy("old", chartKeep()).OK()
			h.Keeper("keep", "secret/old-auth").OK()
			h.Sealed("old", h.Ref("Secret", "old-auth"))
			h.Do("uninstall", "old").OK()
			if w == worlds.Kept {
				h.Holds("old", v1alpha1.StateOrphaned, h.Ref("Secret", "old-auth"))
			}
			h.Sealed("cache", h.Claim("cache-data"))
			h.Sealed("files", h.Ref("Secret", "files-auth"))
			golden(h.Story, "list-"+name+".txt", h.Keeper("list").OK())
			golden(h.Story, "list-orphaned-"+name+".json", h.Keeper("list", "--orphaned", "-o", "json").OK())
			if names := h.Keeper("list", "-o", "name").OK(); strings.Contains(names, "namespace/") {
				t.Errorf("the names would delete the Namespace:\n%s", names)
			}

			others := h.Note(h.Claim("db-data"), h.Claim("cache-data"), h.Claim("files-data"))
			h.Shell(strings.TrimSpace(h.Blocks("audit.md", "keeper discard")[0]) + " --yes").OK()
			h.Gone(h.Claim("old-data"), h.Ref("Secret", "old-auth"))
			others.Remain()
			ran := h.Keeper("list", "--orphaned")
			h.Contains(ran.OK()+ran.Stderr, "No kept object in namespace shop is orphaned")
		})
	}
}

func TestListNamesThePolicyAndItsCountdown(t *testing.T) {
	h := begin(t, worlds.Kept, 3)
	data := h.Claim("db-data")
	h.Apply(policy("{keep: [{kind: pvc}], retainFor: 48h, reason: Audit trail}"))
	h.Deploy("db", world.Values{}).OK()
	h.Sealed("db", data)
	h.Do("uninstall", "db").OK()
	h.Holds("db", v1alpha1.StateOrphaned, data)
	h.Contains(h.Keeper("list").OK(), "Release "+h.NS+"/db (gone)", "KeepPolicy "+h.NS+"/data", "Note: Audit trail", "The keep ends in ")
}

func TestListLeavesOutANameThatAShellWouldSplit(t *testing.T) {
	h := begin(t, worlds.Bare, 4)
	h.Deploy("db", extra(claim("name: data, "+keep), document("rbac.authorization.k8s.io/v1", "Role", "name: read all, "+keep, ""))).OK()
	ran := h.Keeper("list", "-o", "name")
	if names := ran.OK(); names != "persistentvolumeclaim/data\nsecret/db-auth\n" {
		t.Errorf("names: %q", names)
	}
	h.Contains(ran.Stderr, `Role "read all" is left out`)
}

func policy(spec string) string {
	return "---\n" + document("keeper.dev/v1alpha1", "KeepPolicy", "name: data", "spec: "+spec)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// It counts requests for the whole cluster, so it runs beside no other test.
func TestRequestsDoNotGrowWithTheReleases(t *testing.T) {
	s := worlds.Bare.Story(t)
	scan := func() (requests int32, kept int) {
		var count atomic.Int32
		config := rest.CopyConfig(s.Config)
		config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(r *http.Request) (*http.Response, error) {
				count.Add(1)
				return next.RoundTrip(r)
			})
		})
		client, err := cluster.Connect(config, adapters.All())
		s.Check(err)
		inv, err := inventory.Take(t.Context(), client, "", (*terminal.Progress)(nil))
		s.Check(err)
		audit.Run(t.Context(), inv)
		return count.Load(), len(inv.Kept())
	}
	plant(s, "first")
	before, keptBefore := scan()
	const releases = 150
	for i := range releases {
		plant(s, fmt.Sprintf("db-%d", i))
	}
	after, keptAfter := scan()
	t.Logf("%d requests, and %d with %d more releases", before, after, releases)
	if keptAfter-keptBefore != releases || after-before > 2 {
		t.Errorf("%d more releases gave %d more kept objects and %d more requests", releases, keptAfter-keptBefore, after-before)
	}
	s.Kubectl("delete", "--raw", "/api/v1/namespaces/"+s.NS+"/secrets").OK()
	s.Kubectl("delete", "--raw", "/api/v1/namespaces/"+s.NS+"/configmaps").OK()
}

func TestCompletionAndKubectlKeeper(t *testing.T) {
	h := begin(t, worlds.Bare, 4)
	h.Deploy("db", chartKeep()).OK()
	h.Deploy("web", world.NoClaim()).OK()
	for line, want := range map[string]string{
		"keep rele":                  "release/",
		"keep release/":              "release/db release/web",
		"unkeep release/db release/": "release/web",
		"unkeep pvc/":                "pvc/db-data",
		"keep secret w":              "web-auth",
		"adopt pvc/db-data --to r":   "release/",
		"adopt --to release/w":       "release/web",
		"keep release/db --kind pv":  "pv pvc",
		"list -o n":                  "text json name",
		"audit x":                    "",
		"list -n kube-sys":           "kube-system",
		"keep nonsense/":             "",
	} {
		command, rest, _ := strings.Cut(line, " ")
		words := strings.Fields(h.Shell("keeper __complete " + command + " -n " + h.NS + " " + rest).OK())
		if got := strings.Join(words[:len(words)-1], " "); got != want {
			t.Errorf("%q completes to %q, want %q", line, got, want)
		}
	}
	h.Contains(h.Shell("kubectl keeper list -o name -n "+h.NS).OK(), strings.ToLower(object.ClaimKind.Kind)+"/db-data")
	h.Contains(h.Shell("kubectl keeper adopt --help").OK(), "Usage:\n  kubectl keeper adopt", "  kubectl keeper keep pvc/db-data")
	h.Contains(h.Shell("kubectl __complete keeper keep -n "+h.NS+" release/").OK(), "release/db")
}

func TestListLeavesOutANamespaceAndACRDThatTheirChartKeeps(t *testing.T) {
	h := begin(t, worlds.Bare, 4)
	crd := strings.Replace(world.CRD(h.Group(), "Lasting"), "metadata:\n", "metadata:\n  "+keep+"\n", 1)
	h.Deploy("db", extra(claim("name: data, "+keep), document("v1", "Namespace", "name: "+h.NS+"-own, "+keep, ""), crd)).OK()
	h.Do("uninstall", "db").OK()
	ran := h.Keeper("list", "--orphaned", "-o", "name")
	if names := ran.OK(); names != "persistentvolumeclaim/data\n" {
		t.Errorf("names: %q", names)
	}
	h.Contains(ran.Stderr, h.NS+"-own is left out", h.Group()+" is left out")
}
