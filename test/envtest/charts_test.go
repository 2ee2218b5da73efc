package envtest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// Each story here is told of a chart under test/charts, and of the public chart whose shape it has.
//
// The public charts need UPSTREAM_CHARTS to name a folder with these checkouts:
//
//	grafana         charts/grafana of github.com/grafana-community/helm-charts
//	harbor          github.com/goharbor/harbor-helm
//	influxdb        bitnami/influxdb of github.com/bitnami/charts, with bitnami/common in its charts folder
//	kruise-rollout  versions/kruise-rollout/0.6.2 of github.com/openkruise/charts, for cascade_test.go
const upstreamVariable = "UPSTREAM_CHARTS"

// A shaped chart is installed under the name of its namespace, which keeps its cluster-scoped objects apart.
type shaped struct {
	folder string
	flags  []string
	// The names of its objects, with %s for the release's.
	claim, secret, templateClaim string
	// passwordKey is the key of the Secret's random value.
	passwordKey string
}

func ownAndUpstream(t *testing.T, own, upstream shaped, tell func(world.Helm, shaped)) {
	t.Helper()
	t.Parallel()
	t.Run(own.folder, func(t *testing.T) {
		own.folder = world.Chart(own.folder)
		withControl(t, func(h world.Helm) { tell(h, own) })
	})
	t.Run(upstream.folder, func(t *testing.T) {
		upstream.folder = upstreamChart(t, upstream.folder)
		withControl(t, func(h world.Helm) { tell(h, upstream) })
	})
}

// upstreamChart returns the folder of a public chart, or skips the test.
func upstreamChart(t *testing.T, name string) string {
	t.Helper()
	checkouts := os.Getenv(upstreamVariable)
	if checkouts == "" {
		// go test shows the reason for a skip only with -v.
		fmt.Printf("skipped: %s, because %s names no folder of checkouts\n", t.Name(), upstreamVariable)
		t.Skipf("set %s to a folder that holds the chart %s; see charts_test.go", upstreamVariable, name)
	}
	folder := filepath.Join(checkouts, name)
	if _, err := os.Stat(filepath.Join(folder, "Chart.yaml")); err != nil {
		t.Fatalf("%s lacks a chart; give an absolute path: %v", upstreamVariable, err)
	}
	return folder
}

// deploy installs or upgrades the chart.
func (c shaped) deploy(h world.Helm, flags ...string) world.Ran {
	h.Helper()
	return h.DoCompletingJobs(append(append([]string{"upgrade", "--install", h.NS, c.folder}, c.flags...), flags...)...)
}

// upgradeAndUninstall takes the release to its end, once the Retention has the objects in the state.
func (c shaped) upgradeAndUninstall(h world.Helm, state v1alpha1.State, refs ...object.Ref) {
	h.Helper()
	noted := h.Note(refs...)
	h.Holds(h.NS, state, refs...)
	c.deploy(h).OK()
	h.Holds(h.NS, state, refs...)
	noted.Remain()
	h.DoCompletingJobs("uninstall", h.NS).OK()
	h.NoRecords(h.NS)
	if left := h.Kubectl("get", "deployments,statefulsets,services", "-o", "name").OK(); left != "" {
		h.Fatalf("the uninstall has left:\n%s", left)
	}
}

func TestChartThatReusesItsSecretThroughLookup(t *testing.T) {
	ownAndUpstream(t,
		shaped{folder: "lookup", claim: "%s-data", secret: "%s-auth", passwordKey: "password"},
		shaped{folder: "grafana", flags: []string{"--set", "persistence.enabled=true"}, claim: "%s-grafana", secret: "%s-grafana", passwordKey: "admin-password"},
		func(h world.Helm, c shaped) {
			claim, secret := h.Claim(fmt.Sprintf(c.claim, h.NS)), h.Ref("Secret", fmt.Sprintf(c.secret, h.NS))
			password := func() string {
				value, _, err := unstructured.NestedString(h.Get(secret).Object, "data", c.passwordKey)
				h.Check(err)
				return value
			}
			c.deploy(h).OK()
			h.Mark(claim, secret)
			noted, first := h.Note(claim, secret), password()
			c.upgradeAndUninstall(h, v1alpha1.StateSealed, claim, secret)
			noted.Survive()

			c.deploy(h).OK()
			noted.Survive()
			if same := password() == first; same == h.Bare {
				h.Errorf("the reinstall has the same password: %t", same)
			}
		})
}

func TestChartWithItsOwnKeepAndTemplateClaims(t *testing.T) {
	ownAndUpstream(t,
		shaped{folder: "stateful", claim: "%s-files", secret: "%s-key", templateClaim: "data-%s-0"},
		shaped{folder: "harbor", claim: "%s-harbor-registry", secret: "%s-harbor-core", templateClaim: "database-data-%s-harbor-database-0"},
		func(h world.Helm, c shaped) {
			files, data := h.Claim(fmt.Sprintf(c.claim, h.NS)), h.Claim(fmt.Sprintf(c.templateClaim, h.NS))
			key := h.Ref("Secret", fmt.Sprintf(c.secret, h.NS))
			c.deploy(h).OK()
			chartKept, marked := h.Note(files), h.Note(data, key)
			h.Mark(data, key)
			c.upgradeAndUninstall(h, v1alpha1.StateSealed, key)
			chartKept.Remain()

			// No uninstall takes a template's claim. The tidying up afterwards does.
			refused(h.Story, h.Kubectl("delete", "pvc", "--all"))
			marked.Survive()
			chartKept.Lost() // a chart's keep speaks to Helm alone

			// The chart draws a new key, which would not open the old data.
			if !h.Bare {
				h.Holds(h.NS, v1alpha1.StateOrphaned, key)
				c.deploy(h).Fails("would lose the value")
				h.Kubectl("annotate", "secrets", "-l", object.TagLabel, "--overwrite", object.FrozenKey+"=false").OK()
			}
			c.deploy(h).OK()
			marked.Survive()
		})
}

func TestChartWhoseClaimIsAHook(t *testing.T) {
	ownAndUpstream(t,
		shaped{folder: "hooked", claim: "%s-data"},
		shaped{folder: "influxdb", flags: []string{"--set", "objectStore=file"}, claim: "%s-influxdb"},
		func(h world.Helm, c shaped) {
			claim := h.Claim(fmt.Sprintf(c.claim, h.NS))
			c.deploy(h).OK()
			h.Mark(claim)
			noted := h.Note(claim)
			c.upgradeAndUninstall(h, v1alpha1.StateGuarded, claim)
			noted.Remain()

			// It is the next install that deletes a hook.
			again := c.deploy(h)
			noted.Survive()
			if h.Bare {
				again.OK()
				return
			}
			again.Fails("is a Helm hook", "--no-hooks")
			c.deploy(h, "--no-hooks").OK()
			noted.Remain()
		})
}
