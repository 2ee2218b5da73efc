package policy

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/kinds"
)

// RuleOf compiles a policy that need not be stored yet. A part that is not understood selects nothing.
func RuleOf(ref object.Ref, body object.Mapping, table *kinds.Table) app.Rule {
	u := &unstructured.Unstructured{Object: map[string]any{"spec": body["spec"]}}
	u.SetGroupVersionKind(ref.GroupKind().WithVersion("v1alpha1"))
	u.SetNamespace(ref.Namespace)
	u.SetName(ref.Name)
	rule, _ := read(u).Rule(table)
	return rule
}
