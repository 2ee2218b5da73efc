package argocd

import (
	"slices"
	"strings"

	"keeper.dev/keeper/core/object"
)

// entries splits the value of an annotation that holds a list.
func entries(value string) (all []string) {
	for entry := range strings.SplitSeq(value, ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			all = append(all, entry)
		}
	}
	return all
}

// option is the value of a sync option for an object. The first counts, and the object's come before the Application's defaults.
func option(o *object.Object, name string, defaults []string) string {
	for _, entry := range slices.Concat(entries(o.Annotations[optionsKey]), defaults) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}

func skipsPrune(o *object.Object, defaults []string) bool {
	return option(o, "Prune", defaults) == "false"
}

func skipsCascade(o *object.Object, defaults []string) bool {
	return option(o, "Delete", defaults) == "false" || slices.Contains(entries(o.Annotations[object.PolicyKey]), object.PolicyKeep)
}

// withKeepOptions is the object's sync options, with both halves of a keep in the place of what they said on those.
func withKeepOptions(o *object.Object) string {
	others := slices.DeleteFunc(entries(o.Annotations[optionsKey]), func(entry string) bool {
		return strings.HasPrefix(entry, "Prune=") || strings.HasPrefix(entry, "Delete=")
	})
	return strings.Join(append([]string{keepOptions}, others...), ",")
}

func halfKeep(o *object.Object) string {
	switch prune, cascade := skipsPrune(o, nil), skipsCascade(o, nil); {
	case prune && !cascade:
		return "That is half a keep: it stops a prune, but without Delete=false the object goes when the Application is deleted."
	case cascade && !prune:
		return "That is half a keep: it holds when the Application is deleted, but without Prune=false the object is pruned when it leaves Git."
	}
	return ""
}
