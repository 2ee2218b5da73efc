package envtest

import (
	"fmt"
	"testing"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// everyShape returns documents of each shape that a release can hold, with the
// given annotations, and the objects among them that are to be kept.
func everyShape(s *world.Story, annotations string) (documents []string, kept []object.Ref) {
	other := s.Beside("other")
	s.Serve(s.Group(), "Database")
	return []string{
			fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: key, annotations: %s}}", annotations),
			fmt.Sprintf("apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: %s\n  annotations: %s", s.NS, annotations),
			fmt.Sprintf("apiVersion: %s/v1\nkind: Database\nmetadata:\n  name: main\n  annotations: %s", s.Group(), annotations),
			fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: far\n  namespace: %s\n  annotations: %s", other.NS, annotations),
			fmt.Sprintf(`apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: listed-kept, annotations: %s}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: listed-plain}`, annotations),
		}, []object.Ref{
			s.Claim("db-data"), s.Ref("Secret", "key"), world.ClusterRef("ClusterRole.rbac.authorization.k8s.io", s.NS),
			s.Ref("Database."+s.Group(), "main"), other.Ref("ConfigMap", "far"), s.Ref("ConfigMap", "listed-kept"),
		}
}

func uninstallAndReinstall(h world.Helm, values world.Values, kept []object.Ref) {
	h.Helper()
	noted := h.Note(kept...)
	h.Sealed("db", kept...)
	h.Do("uninstall", "db").OK()
	h.Gone(h.Ref("ConfigMap", "db-config"), h.Ref("ConfigMap", "listed-plain"))
	h.NoRecords("db")
	noted.Survive()
	h.Holds("db", v1alpha1.StateOrphaned, kept...)

	h.Deploy("db", values).OK()
	h.Sealed("db", kept...)
	noted.Survive()
}

func TestMarkedWithKubectlSurvivesUninstall(t *testing.T) {
	world.Shows(t, world.KeptObjectSurvives)
	withControl(t, func(h world.Helm) {
		documents, kept := everyShape(h.Story, "{}")
		values := world.Values{Extra: documents}
		h.Deploy("db", values).OK()
		h.Mark(kept...)
		uninstallAndReinstall(h, values, kept)
	})
}

func TestRenderedMarkerSurvivesUninstall(t *testing.T) {
	withControl(t, func(h world.Helm) {
		documents, kept := everyShape(h.Story, "{argocd.argoproj.io/sync-options: 'Validate=false, Delete=false'}")
		values := world.Annotated("kustomize.toolkit.fluxcd.io/prune", "disabled")
		values.Extra = documents
		h.Deploy("db", values).OK()
		uninstallAndReinstall(h, values, kept)
	})
}

func TestEveryDialectSurvivesWithTheConfigMapDriver(t *testing.T) {
	withControl(t, func(h world.Helm) {
		h.Driver = "configmap"
		var values world.Values
		var kept []object.Ref
		for i, m := range adapters.All().Markers() {
			if m.Dialect == helm.Dialect {
				continue // a chart's own keep needs no Keeper
			}
			section := map[bool]string{true: "labels", false: "annotations"}[m.Label]
			name := fmt.Sprint("dialect-", i)
			values.Extra = append(values.Extra, fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata:\n  name: %s\n  %s: {%s: %q}", name, section, m.Key, m.Values[0]))
			kept = append(kept, h.Ref("Secret", name))
		}
		h.Deploy("db", values).OK()
		uninstallAndReinstall(h, values, kept)
	})
}

func TestKeepInsideAChartsListSurvives(t *testing.T) {
	withControl(t, func(h world.Helm) {
		values := world.Values{Extra: []string{`apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: listed-kept, annotations: {helm.sh/resource-policy: keep}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: listed-plain}}`}}
		h.Deploy("db", values).OK()
		item := h.Ref("ConfigMap", "listed-kept")
		noted := h.Note(item)
		h.Sealed("db", item)
		h.Do("uninstall", "db").OK()
		h.Gone(h.Ref("ConfigMap", "listed-plain"))
		noted.Survive()
		if !h.Bare {
			// It is now like any object that a chart has kept: left alone, and unguarded.
			h.NoRetention("db")
			h.Untouched(item)
		}

		h.Deploy("db", values).OK()
		h.Sealed("db", item)
		noted.Survive()
	})
}

func TestUninstallThatKeepsHistory(t *testing.T) {
	withControl(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		h.Deploy("db", world.Values{}).OK()
		h.Mark(claim)
		noted := h.Note(claim)
		h.Sealed("db", claim)
		h.Do("uninstall", "db", "--keep-history").OK()
		noted.Survive()
		h.Holds("db", v1alpha1.StateOrphaned, claim)
		h.Contains(h.Do("history", "db").OK(), "uninstalled")
	})
}

func TestRetentionAndEventsShowTheKeep(t *testing.T) {
	withKeeper(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		h.Deploy("db", world.Values{}).OK()
		h.On(claim, "annotate", "helm.sh/resource-policy= Keep", "keeper.dev/reason=Customer\x1b[2Jdata").OK()
		r := h.Holds("db", v1alpha1.StateSealed, claim)
		want := v1alpha1.ObjectStatus{ObjectReference: claim, State: "Sealed", Reason: "Marked", Source: "helm.sh/resource-policy=keep", Note: "Customer [2Jdata"}
		if got := world.StatusOf(r, claim); got != want {
			h.Errorf("status = %+v, want %+v", got, want)
		}
		if policy := h.Get(claim).GetAnnotations()[object.PolicyKey]; policy != "keep" {
			h.Errorf("the policy is %q, want it respelled", policy)
		}
		h.Contains(h.Kubectl("get", "retentions").OK(), "KEPT", "READY", "deployed", "Helm", " kept.")
		h.Contains(h.Event(h.Ref("Retention.keeper.dev", "db"), "Sealed"), claim.String())
	})
}
