package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type schema = apiextensionsv1.JSONSchemaProps

// tables writes the fields of resources. A structure that occurs again is not spelled out again.
type tables struct {
	// shown says where each structure was first, by the names of its fields.
	shown map[string]string
}

// wellKnown has the structures that Kubernetes documents, by the names of their fields.
var wellKnown = map[string]string{
	"matchExpressions,matchLabels":                                     "label selector",
	"lastTransitionTime,message,observedGeneration,reason,status,type": "condition",
}

// leading are the optional fields that come first, with the required ones.
var leading = []string{"conditions", "objects", "wishes"}

func (t *tables) section(crd apiextensionsv1.CustomResourceDefinitionSpec) string {
	top := crd.Versions[0].Schema.OpenAPIV3Schema
	text := fmt.Sprintf("## %s\n\n%s\n\n| Field | Type | Meaning |\n|---|---|---|", crd.Names.Kind, oneLine(top.Description))
	for _, name := range []string{"spec", "status"} {
		text += t.rows(crd.Names.Kind, name, top.Properties[name], false)
	}
	return text
}

// rows describes a field, and then the fields in it.
func (t *tables) rows(kind, path string, field schema, required bool) string {
	inner, prefix, typeName := field, path+".", ""
	if field.Items != nil {
		inner, prefix, typeName = *field.Items.Schema, path+"[].", "list of "
	} else if field.AdditionalProperties != nil {
		inner, typeName = *field.AdditionalProperties.Schema, "map of "
	}
	names := slices.Sorted(maps.Keys(inner.Properties))
	shape, meaning := strings.Join(names, ","), oneLine(field.Description)
	switch {
	case wellKnown[shape] != "":
		typeName, names = typeName+wellKnown[shape], nil
	case t.shown[shape] != "":
		typeName, names = typeName+inner.Type, nil
		meaning += " Its fields are those of " + strings.TrimPrefix(t.shown[shape], kind+"'s ") + "."
	default:
		typeName += scalar(inner)
		if shape != "" {
			t.shown[shape] = kind + "'s `" + path + "`"
		}
	}
	if required {
		typeName += ", required"
	}
	text := fmt.Sprintf("\n| `%s` | %s | %s |", path, typeName+limit(field), meaning)
	for _, first := range []bool{true, false} {
		for _, name := range names {
			needed := slices.Contains(inner.Required, name)
			if first == (needed || slices.Contains(leading, name)) {
				text += t.rows(kind, prefix+name, inner.Properties[name], needed)
			}
		}
	}
	return text
}

func scalar(s schema) string {
	var values []string
	for _, value := range s.Enum {
		values = append(values, "`"+strings.Trim(string(value.Raw), `"`)+"`")
	}
	switch {
	case len(values) > 0:
		return strings.Join(values, " or ")
	case s.Format == "date-time":
		return "time"
	}
	return s.Type
}

func limit(s schema) string {
	switch {
	case s.MaxItems != nil:
		return fmt.Sprintf(", up to %d", *s.MaxItems)
	case s.MaxLength != nil:
		return fmt.Sprintf(", up to %d characters", *s.MaxLength)
	}
	return ""
}

// oneLine makes a description fit into a cell of a Markdown table.
func oneLine(description string) string {
	return strings.NewReplacer("|", `\|`, "*", `\*`, "\n", " ").Replace(description)
}
