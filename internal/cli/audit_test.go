package cli

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/internal/audit"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/policy"
	"keeper.dev/keeper/internal/terminal"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

func auditAll(s *sandbox.Sandbox) (*audit.Report, *inventory.Inventory) {
	inv, err := inventory.Take(s.Context(), s.Connect(s.ReadOnly), "", (*terminal.Progress)(nil))
	s.Check(err)
	return audit.Run(s.Context(), inv), inv
}

func TestTheAuditOfManyClaimsIsShortAndItsPoliciesAreFewAndFit(t *testing.T) {
	const claims = 150
	s := sandbox.New(t)
	for i := range claims {
		name := fmt.Sprint("data", i)
		in := s.In(fmt.Sprintf("%s%03d", strings.Repeat("n", 60), i))
		in.Install("db", strings.NewReplacer("name: data", "name: "+name, "1Gi", fmt.Sprint(i+1, "G")).Replace(sandbox.Claim()))
		in.ProvisionFor(name, nil)
	}
	report, inv := auditAll(s)
	var text strings.Builder
	printAudit(&text, terminal.Screen{}, report, inv)
	for _, want := range []string{"exposed     150   10.3Ti", "149/data149, 139.7Gi\n", "and 135 claims (8.3Ti) more", "And 147 more notes of the code ClaimWouldGo", "0 problems and 151 notes"} {
		if !strings.Contains(text.String(), want) || strings.Count(text.String(), "\n") > 70 {
			t.Fatalf("the audit is long, or lacks %q:\n%s", want, &text)
		}
	}
	s.Equal("how many claims the JSON has", claims, len(report.Claims))

	policies := suggested(s, report, inv)
	s.Equal("how many policies there are", 2, len(policies))
	for _, p := range policies {
		digest, err := policy.ClusterWide.Digest(p)
		s.Check(err)
		if size := digest.Value.(*policy.Policy).Compiled(inv.View.Kinds()).Size(); size > 16<<10 {
			t.Errorf("the rule of %s has %d bytes, which is too much to enforce", p.GetName(), size)
		}
	}
}

func suggested(s *sandbox.Sandbox, report *audit.Report, inv *inventory.Inventory) (policies []*unstructured.Unstructured) {
	var out strings.Builder
	s.Check(printSuggestion(&out, report.Suggest(), inv))
	documents := strings.Split(out.String(), "\n---\n")
	if !regexp.MustCompile(`^(#[[:print:]]*(\n|$))+$`).MatchString(documents[0]) {
		s.Errorf("the head is not all comments:\n%q", documents[0])
	}
	for _, document := range documents[1:] {
		p := &unstructured.Unstructured{}
		s.Check(yaml.UnmarshalStrict([]byte(document), p))
		policies = append(policies, p)
	}
	return policies
}

func TestNamesStayTextInASuggestion(t *testing.T) {
	const name = "a: [b] #c\n---\nkind: Injected\u2028\x1b[2J"
	s := sandbox.New(t)
	role := func(suffix, annotations string) string {
		return fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %q, labels: {kapp.k14s.io/app: a}, annotations: {%s}}}", name+suffix, annotations)
	}
	s.Apply("kapp", role("", "helm.sh/resource-policy: keep"))
	s.Apply("kapp", role("2", "helm.sh/resource-policy: retain"))
	report, inv := auditAll(s)
	s.Equal("how many findings stay", 1, len(report.Suggest().Open))
	policies := suggested(s, report, inv)
	s.Equal("how many policies there are", 1, len(policies))
	s.Equal("the spec", map[string]any{"keep": []any{map[string]any{"kind": "role", "name": name}}}, policies[0].Object["spec"])
}
