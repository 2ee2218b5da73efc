package install

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// spellOutDefaults writes into an admission policy what the API server would add. Its matchConstraints are
// one atomic value, so a manifest that leaves a default out conflicts with what another manager made of the same manifest.
func spellOutDefaults(object *unstructured.Unstructured) {
	found, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "matchConstraints")
	constraints, ok := found.(map[string]any)
	if !ok {
		return
	}
	setDefault(constraints, "matchPolicy", "Equivalent")
	setDefault(constraints, "namespaceSelector", map[string]any{})
	setDefault(constraints, "objectSelector", map[string]any{})
	for _, key := range []string{"resourceRules", "excludeResourceRules"} {
		rules, _ := constraints[key].([]any)
		for _, rule := range rules {
			setDefault(rule.(map[string]any), "scope", "*")
		}
	}
}

func setDefault(fields map[string]any, key string, value any) {
	if _, set := fields[key]; !set {
		fields[key] = value
	}
}
