package charts_test

import (
	"slices"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv/toolbox"
)

func TestWhoMayReadTheSettings(t *testing.T) {
	binding := object.Ref{Group: "rbac.authorization.k8s.io", Kind: "ClusterRoleBinding", Name: "keeper-settings"}
	for _, c := range []struct {
		helm            toolbox.Tool
		version, values string
		want            []string
	}{
		{toolbox.Helm3, "v1.33.1", "{}", []string{"system:authenticated"}},
		// Helm 3 passes on the suffix of a cluster's version, but not that of its flag.
		{toolbox.Helm4, "v1.33.1-gke.1000", "{}", []string{"system:serviceaccounts"}},
		{toolbox.Helm4, "v1.33.1-gke.1000", "{settingsReaders: null}", []string{"system:serviceaccounts"}},
		{toolbox.Helm3, "v1.33.1", "{settingsReaders: ['on: call']}", []string{"system:serviceaccounts", "on: call"}},
	} {
		manifest, err := runHelm(t, c.helm, c.values, "template", "keeper", "keeper", "-n", object.Namespace, "-f", "-", "--kube-version", c.version)
		check(t, err)
		var got []string
		for _, subject := range object.Mapping(parse(t, manifest)[binding].Object).Children("subjects") {
			got = append(got, subject.Text("name"))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("with %v on %s, the values %s give %v, want %v", c.helm, c.version, c.values, got, c.want)
		}
	}
}

// OpenShift refuses a pod that names its user. Fleet 0.15.0 to 0.15.2 take a scope that the API server has added for a modification.
func TestTheChartLeavesTheUserOutAndSpellsOutEachScope(t *testing.T) {
	rules := 0
	for ref, u := range rendered(t, helm4, "{}") {
		spec := object.Mapping(u.Object).Child("spec")
		for _, container := range spec.Child("template").Child("spec").Children("containers") {
			if context := container.Child("securityContext"); context["runAsUser"] != nil || context["runAsNonRoot"] != true {
				t.Errorf("%s has the security context %v", ref, context)
			}
		}
		constraints := spec.Child("matchConstraints")
		for _, rule := range slices.Concat(constraints.Children("resourceRules"), constraints.Children("excludeResourceRules")) {
			if rules++; rule.Text("scope") == "" {
				t.Errorf("%s has a rule with no scope: %v", ref, rule)
			}
		}
	}
	if rules == 0 {
		t.Error("the chart has no admission policy")
	}
}
