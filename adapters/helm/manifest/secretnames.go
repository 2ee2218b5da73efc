package manifest

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"keeper.dev/keeper/core/object"
)

// secretNames lists the Secrets that an object may refer to. It takes every name at or under a key with "secret"
// in it, since pods, Ingresses and operators' resources all say it that way, each in a shape of its own.
func secretNamesOf(o object.Mapping) []string {
	var names []string
	var walk func(value any, aboutSecrets bool)
	walk = func(value any, aboutSecrets bool) {
		switch value := value.(type) {
		case string:
			if aboutSecrets && len(validation.IsDNS1123Subdomain(value)) == 0 {
				names = append(names, value)
			}
		case []any:
			for _, item := range value {
				walk(item, aboutSecrets)
			}
		case map[string]any:
			for key, item := range value {
				walk(item, aboutSecrets || strings.Contains(key, "secret") || strings.Contains(key, "Secret"))
			}
		}
	}
	if o.Text("kind") != "CustomResourceDefinition" {
		walk(o["spec"], false)
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
}
