package guard

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// This file says in CEL what object.Object.MeantToLast and IsTemporaryClaim say in Go.

// temporaryClaim is for an object that is known to be a claim.
func temporaryClaim(v *object.Vocabulary) string {
	return anyShape(slices.DeleteFunc(v.Disposables(), func(d object.Disposable) bool { return d.Kind != object.ClaimKind }))
}

func anyShape(shapes []object.Disposable) string {
	var tests []string
	for _, d := range shapes {
		parts := []string{isGroupKind(d.Kind)}
		if d.Name != nil {
			parts = append(parts, "oldObject.metadata.name.matches("+toJSON(d.Name.String())+")")
		}
		if from := "variables." + section(d.Has.Label); d.Value != "" {
			parts = append(parts, fmt.Sprintf("%s[?%s].orValue('') == %s", from, toJSON(d.Has.Key), toJSON(d.Value)))
		} else if d.Has.Key != "" {
			parts = append(parts, toJSON(d.Has.Key)+" in "+from)
		}
		if !d.Owner.Empty() {
			parts = append(parts, ownedBy(d.Owner, d.NamedAfterOwner))
		}
		tests = append(tests, strings.Join(parts, " && "))
	}
	return strings.Join(tests, " ||\n")
}

func ownedBy(owner schema.GroupKind, namedAfterIt bool) string {
	test := fmt.Sprintf("o.kind == '%s' && o.apiVersion.startsWith('%s/')", owner.Kind, owner.Group)
	if owner.Group == "" {
		test = fmt.Sprintf("o.kind == '%s' && !o.apiVersion.contains('/')", owner.Kind)
	}
	if namedAfterIt {
		test += " && oldObject.metadata.name.startsWith(o.name + '-') && !oldObject.metadata.name.endsWith('-' + o.name)"
	}
	return "variables.owners.exists(o, " + test + ")"
}

func meantToLast(v *object.Vocabulary) string {
	words := func(key string) string { return annotation(key) + ".lowerAscii().split(',').map(word, word.trim())" }
	return fmt.Sprintf(`!(%s) && !variables.own &&
(!variables.hook || variables.claim && !('hook-succeeded' in %s) && %s.exists(event, !(event in ['test', 'test-success']))) &&
(variables.claim || !variables.controlled || variables.writers.exists(w, %s))`,
		anyShape(v.Disposables()), words(object.HookDeleteKey), words(object.HookKey), isChartManager(v))
}

func isGroupKind(gk schema.GroupKind) string {
	return fmt.Sprintf("request.kind.kind == %s && request.kind.group == %s", toJSON(gk.Kind), toJSON(gk.Group))
}
