package envtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// clearAway takes the keeps back, and asserts that no trace of Keeper is left and that everything can be deleted.
func clearAway(s *world.Story, release string, marked []object.Ref, dependencies ...object.Ref) {
	s.Helper()
	for _, ref := range marked {
		s.Keeper("unkeep", world.Arg(ref), "-n", ref.Namespace).OK()
	}
	s.Untouched(append(dependencies, marked...)...)
	s.NoRetention(release)
	s.Gone(object.Ref{Group: "keeper.dev", Kind: "Retention", Namespace: marked[0].Namespace, Name: object.Unmanaged})
	for _, ref := range dependencies {
		s.On(ref, "delete", "--wait=false").OK()
	}
	s.Gone(append(dependencies, marked...)...)
}

func TestAReleaseWithItsOwnNamespaceCRDAndDatabase(t *testing.T) {
	withControl(t, func(h world.Helm) {
		home := &world.Story{T: h.T, World: h.World, NS: h.NS + "-app"}
		namespace, crd := world.ClusterRef("Namespace", home.NS), world.CRDRef(h.Group(), "Widget")
		claim, password, widget := home.Claim("data-db-0"), home.Ref("Secret", "password"), home.Ref("Widget."+h.Group(), "kept")
		rest := []object.Ref{home.Ref("Widget."+h.Group(), "other"), home.Ref("ConfigMap", "other")}
		documents := []string{bareObject(namespace), world.CRD(h.Group(), "Widget")}
		// Helm cannot build a custom resource before its CRD is served.
		h.Deploy("db", only(documents...)).OK()
		h.On(crd, "wait", "--for=condition=Established", "--timeout=2m").OK()
		for _, ref := range append(rest, password, widget) {
			documents = append(documents, placed(home.NS, bareObject(ref)))
		}
		h.Deploy("db", only(append(documents, placed(home.NS, database("db", password.Name, "Retain")))...)).OK()
		noted := h.Note(namespace, crd, claim, password, widget)
		h.Mark(claim, widget)
		h.Sealed("db", namespace, crd, password, widget)

		h.Do("uninstall", "db").OK()
		h.NoRecords("db")
		h.Gone(append(rest, home.Ref("StatefulSet.apps", "db"), h.Ref("ConfigMap", "db-config"))...)
		noted.Survive()
		if h.Bare {
			return
		}
		h.Holds("db", v1alpha1.StateOrphaned, namespace, crd, claim, password, widget)
		shownAsHolding(h.Story, "db", claim, namespace, password)
		shownAsHolding(h.Story, "db", widget, crd)
		clearAway(h.Story, "db", []object.Ref{claim, widget}, password, crd, namespace)
	})
}

func TestAReleaseThatContainsTheNamespaceOfItsRecords(t *testing.T) {
	t.Parallel()
	worlds.Both(t, func(s *world.Story) {
		h, namespace, claim := s.Helm(3), world.ClusterRef("Namespace", s.NS), s.Claim("db-data")
		h.Deploy("db", world.Values{Extra: []string{bareObject(namespace)}}, "--take-ownership").OK()
		noted := s.Note(namespace, claim)
		s.Mark(claim)
		s.Sealed("db", namespace, claim)
		uninstall := h.Do("uninstall", "db")
		noted.Survive()
		if s.Bare {
			return // the Namespace may have taken the record from under Helm
		}
		uninstall.OK()
		s.NoRecords("db")
		clearAway(s, "db", []object.Ref{claim}, namespace)
	})
}

func TestChartWithItsOwnNamespaceAndCRDs(t *testing.T) {
	t.Parallel()
	// No pod runs here to answer the chart's webhooks, so they would refuse its custom resources.
	chart := t.TempDir()
	if err := os.CopyFS(chart, os.DirFS(upstreamChart(t, "kruise-rollout"))); err != nil {
		t.Fatal(err)
	}
	if err := os.Remove(filepath.Join(chart, "templates", "webhookconfiguration.yaml")); err != nil {
		t.Fatal(err)
	}
	// The chart's cluster-scoped names are fixed, so one Helm has to do.
	worlds.Both(t, func(s *world.Story) {
		h, home := s.Helm(4), &world.Story{T: s.T, World: s.World, NS: "kruise-rollout"}
		namespace, crd := world.ClusterRef("Namespace", home.NS), world.CRDRef("rollouts.kruise.io", "TrafficRouting")
		// Unlike a Rollout, this kind needs no conversion webhook.
		claim, resource := home.Claim("data"), home.Ref("TrafficRouting.rollouts.kruise.io", "web")
		h.Do("install", "rollout", chart).OK()
		s.On(crd, "wait", "--for=condition=Established", "--timeout=2m").OK()
		home.Apply(plainClaim(claim.Name) + "---\n" + strings.Replace(bareObject(resource), "/v1", "/v1alpha1", 1))
		noted := s.Note(namespace, crd, claim, resource)
		home.Kubectl("annotate", world.Arg(claim), world.Arg(resource), "keeper.dev/keep=true").OK()
		s.Sealed("rollout", namespace, crd)

		h.Do("uninstall", "rollout").OK()
		s.NoRecords("rollout")
		s.Gone(world.CRDRef("rollouts.kruise.io", "Rollout"), world.CRDRef("rollouts.kruise.io", "BatchRelease"),
			world.ClusterRef("ClusterRole.rbac.authorization.k8s.io", "kruise-rollout-manager-role"),
			home.Ref("Deployment.apps", "kruise-rollout-controller-manager"), home.Ref("Service", "kruise-rollout-webhook-service"))
		noted.Survive()
		if !s.Bare {
			clearAway(s, "rollout", []object.Ref{claim, resource}, crd, namespace)
		}
	})
}
