package install_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/version"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/install"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

type serverOf string

func (s serverOf) ServerVersion() (*version.Info, error) {
	return &version.Info{GitVersion: string(s)}, nil
}

func TestOnlyOthersVariablesOnAnOldServerAreWarnedOf(t *testing.T) {
	s := sandbox.New(t)
	const policy, variables = "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingAdmissionPolicy\n", "\nspec: {variables: [{name: a, expression: 'true'}]}"
	warning := func(server serverOf) string {
		t.Helper()
		text, err := install.CrashWarning(t.Context(), s.Connect(), server)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	s.Apply("kubectl", policy+"metadata: {name: plain}")
	s.Apply("kubectl", policy+"metadata: {name: own, labels: {"+object.OwnLabel+": "+object.OwnName+"}}"+variables)
	if got := warning("v1.30.3"); got != "" {
		t.Errorf("with no other's variables: %s", got)
	}
	s.Apply("kubectl", policy+"metadata: {name: theirs}"+variables)
	if got := warning("v1.33.5-gke.1200"); !strings.Contains(got, "Kubernetes 1.33.5 can crash") || !strings.Contains(got, "variables: theirs.") {
		t.Errorf("on 1.33: %q", got)
	}
	if got := warning("v1.34.0-eks-113cf36"); got != "" {
		t.Errorf("on 1.34: %s", got)
	}
}
