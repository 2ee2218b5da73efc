package chart

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/internal/install"
)

// value is one key of values.yaml.
type value struct {
	name, help string
	initial    any
	schema     *schema
}

// schema is as much of JSON Schema as the values need.
type schema struct {
	Type       string             `json:"type"`
	Enum       []string           `json:"enum,omitempty"`
	Pattern    string             `json:"pattern,omitempty"`
	Minimum    *int               `json:"minimum,omitempty"`
	Items      *schema            `json:"items,omitempty"`
	Properties map[string]*schema `json:"properties,omitempty"`
	Required   []string           `json:"required,omitempty"`
	// Others is false, or the schema of the keys that Properties does not have.
	Others any `json:"additionalProperties,omitempty"`
}

func oneOf(words ...string) *schema   { return &schema{Type: "string", Enum: words} }
func matching(pattern string) *schema { return &schema{Type: "string", Pattern: pattern} }
func listOf(item *schema) *schema     { return &schema{Type: "array", Items: item} }

func allValues(image string) ([]value, error) {
	parts, err := install.Parts(install.Options{})
	if err != nil {
		return nil, err
	}
	controller := parts[slices.IndexFunc(parts, func(part install.Part) bool { return part.Name == install.ControllerPart })]
	_, container := podOf(controller.Objects[0])

	object, text := &schema{Type: "object"}, &schema{Type: "string"}
	labels := &schema{Type: "object", Others: text}
	addOn := &schema{Type: "object", Others: false, Properties: map[string]*schema{"enabled": {Type: "boolean"}, "labels": labels}}
	off := map[string]any{"enabled": false, "labels": struct{}{}}

	values := []value{{"image", "The controller's image, with its tag or digest.", image, matching(`^\S+$`)}, mode}
	for _, s := range settings() {
		values = append(values, s.value)
	}
	return append(values,
		keepOnUninstall,
		value{"extraArgs", "More flags of keeper run, such as --events-addr.", []any{}, listOf(text)},
		value{"replicas", "One replica works, and the others stand by.", 1, &schema{Type: "integer", Minimum: new(0)}},
		value{"resources", "The container's requests and limits.", container["resources"], object},
		value{"imagePullSecrets", "As in a pod.", []any{}, listOf(object)},
		value{"nodeSelector", "As in a pod.", struct{}{}, labels},
		value{"tolerations", "As in a pod.", []any{}, listOf(object)},
		value{"serviceMonitor", "A Service and a ServiceMonitor, for the Prometheus Operator.", off, addOn},
		value{"prometheusRule", "The alert rules, for the Prometheus Operator.", off, addOn},
	), nil
}

func valuesFile(values []value) (string, error) {
	var entries []string
	for _, v := range values {
		text, err := yaml.Marshal(map[string]any{v.name: v.initial})
		if err != nil {
			return "", err
		}
		help := v.help
		if v.schema.Items != nil && v.schema.Items.Enum != nil {
			help += "\n# Any of: " + strings.Join(v.schema.Items.Enum, ", ")
		}
		entries = append(entries, fmt.Sprintf("# %s\n%s", help, text))
	}
	return strings.Join(entries, "\n"), nil
}

// schemaFile refuses unknown keys, since a misspelt one would silently leave the default in force.
// It requires the known ones, since a null would end up in the guard's CEL; but not keepOnUninstall,
// which helm upgrade --reuse-values leaves out for a release of an older chart.
func schemaFile(values []value) (string, error) {
	// Fleet and parent charts pass "global" to every chart.
	root := schema{Type: "object", Others: false, Properties: map[string]*schema{"global": {Type: "object"}}}
	for _, v := range values {
		root.Properties[v.name] = v.schema
		if v.name != keepOnUninstall.name {
			root.Required = append(root.Required, v.name)
		}
	}
	text, err := json.MarshalIndent(root, "", "  ")
	return string(text) + "\n", err
}
