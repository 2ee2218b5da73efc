package envtest

import (
	"fmt"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestOnlyWhatKubernetesExemptsFromAdmissionIsUnguardable(t *testing.T) {
	t.Parallel()
	s := worlds.Kept.Story(t)
	for kind, body := range map[string]string{
		"ValidatingAdmissionPolicy": `spec: {validations: [{expression: "true"}],
  matchConstraints: {resourceRules: [{operations: [CREATE], apiGroups: [example.com], apiVersions: [v1], resources: [absent]}]}}`,
		"ValidatingAdmissionPolicyBinding": "spec: {policyName: absent, validationActions: [Audit]}",
		"ValidatingWebhookConfiguration":   "webhooks: []",
		"MutatingWebhookConfiguration":     "webhooks: []",
	} {
		ref := world.ClusterRef(kind+".admissionregistration.k8s.io", s.NS)
		s.Apply(bareObject(ref) + fmt.Sprintf("  annotations: {%s: 'true'}\n%s\n", object.KeepKey, body))
		if deleted := s.On(ref, "delete", "--dry-run=server").Code == 0; deleted != object.Unguardable(ref) {
			t.Errorf("the API server deletes the marked %s: %t", ref, deleted)
		}
		s.On(ref, "annotate", "--overwrite", object.KeepKey+"=false").OK()
		s.On(ref, "delete").OK()
	}
}
