package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"

	"keeper.dev/keeper/core/object"
)

// This file says in CEL what app.Rule.Guards says in Go. Whatever a user has written gets there through toJSON, as text.

// One variable has at most so many rules, and is closed at so many bytes. Kubernetes limits the length
// and the depth of an expression, and the time to compile one grows faster than its length.
const rulesPerPart, bytesPerPart = 10, 16 << 10

// CompileRules makes the admission policy of one of the two names. It returns nil if there are no rules.
func CompileRules(name string, rules []*Rule, v *object.Vocabulary, settings object.Settings, revision string) *admissionv1.ValidatingAdmissionPolicy {
	if len(rules) == 0 {
		return nil
	}
	// The first rule that fits gives the message, and the way out of an unlocked one would not get past a locked one.
	rules = slices.SortedFunc(slices.Values(rules), func(a, b *Rule) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(rank(a), rank(b)), cmp.Compare(a.ID, b.ID))
	})
	c := compiled{
		name: name, content: encodeRules(rules), revision: revision,
		variables: slices.Concat(objectVariables(v), scopeVariables(settings), nameVariables(), selectionVariables(v), partVariables(rules)),
		validations: refuseDeletion("variables.keptBy != '' && variables.covered && variables.meantToLast &&\n!("+releasedVolume+" && "+wipedWhenReleased+")",
			fmt.Sprintf(`variables.keptBy == '' ? '-' : variables.ref + ' is kept by ' + variables.keptBy + (variables.keptBy.endsWith('%s') ? '' : variables.wayOut)`, lockedAdvice)),
	}
	var resources []schema.GroupResource
	anyResource := false
	for _, r := range rules {
		_, anyKind := r.Kinds()
		resources, anyResource = append(resources, r.resources...), anyResource || anyKind
	}
	resources = inOrder(resources)
	var tests []string
	if name == NamespaceRulesName {
		tests = append(tests, inNamespacesOf(rules))
	}
	if anyResource {
		c.rules = deletionsOf(schema.GroupResource{Group: "*", Resource: "*"})
		named := []string{}
		for _, r := range resources {
			named = append(named, r.Resource)
		}
		tests = append(tests, fmt.Sprintf("(request.resource.resource in %s || oldObject != null && oldObject.metadata.?annotations[?'%s'].hasValue())",
			toJSON(named), object.ReleaseNameKey))
	}
	c.rules, c.concerns = append(c.rules, deletionsOf(resources...)...), strings.Join(tests, " &&\n")
	return c.policy()
}

func rank(r *Rule) int {
	if r.Locked {
		return 0
	}
	return 1
}

func inNamespacesOf(rules []*Rule) string {
	var names []string
	for _, r := range rules {
		names = append(names, r.Namespace)
	}
	return "request.?namespace.orValue('') in " + toJSON(slices.Compact(names))
}

func selectionVariables(v *object.Vocabulary) []variable {
	isNamespace := isKind(object.NamespaceKind.Kind)
	return []variable{
		endedVariable,
		{"name", "string(oldObject.metadata.name)"},
		// In a request about a Namespace, that counts as the request's own.
		{"ownNamespace", "string(oldObject.metadata.?namespace.orValue(''))"},
		{"kind", "request.kind.kind + (request.kind.group == '' ? '' : '.' + request.kind.group)"},
		{"release", "string(" + annotation(object.ReleaseNameKey) + ")"},
		{"anyKindSelects", fmt.Sprintf("variables.release != '' && variables.kind != '%s'", object.JobKind)},
		{"hasNamespace", "namespaceObject != null || " + isNamespace},
		{"namespaceLabels", isNamespace + " ? variables.labels : dyn(namespaceObject).metadata.?labels.orValue({})"},
		{"meantToLast", meantToLast(v)},
	}
}

// partVariables end in keptBy, which describes the first rule that guards the object, or is empty.
// A part with KeepPolicies is evaluated only in their namespaces, so that no tenant's rules cost another anything.
func partVariables(rules []*Rule) (parts []variable) {
	var keptBy strings.Builder
	for len(rules) > 0 {
		var part strings.Builder
		n := 0
		for ; n < min(len(rules), rulesPerPart) && part.Len() < bytesPerPart; n++ {
			part.WriteString(rules[n].cel)
		}
		name := fmt.Sprint("part", len(parts))
		if rules[0].Namespace != "" {
			keptBy.WriteString(inNamespacesOf(rules[:n]) + " && ")
		}
		fmt.Fprintf(&keptBy, "variables.%[1]s != '' ? variables.%[1]s :\n", name)
		parts, rules = append(parts, variable{name, part.String() + "''"}), rules[n:]
	}
	return append(parts, variable{"keptBy", keptBy.String() + "''"})
}

// inCEL is one branch of a chain of conditions. The tests that rule most objects out come first.
func (s storedRule) inCEL() string {
	var tests []string
	if s.Namespace != "" {
		tests = append(tests, "variables.ownNamespace == "+toJSON(s.Namespace))
	}
	if len(s.Namespaces) > 0 {
		tests = slices.Concat(tests, []string{"variables.hasNamespace"}, labelTests("variables.namespaceLabels", s.Namespaces))
	}
	tests = append(tests, anySelector(s.Keep, "variables.anyKindSelects"))
	if len(s.Except) > 0 {
		tests = append(tests, "!"+anySelector(s.Except, "true"))
	}
	if len(s.Releases) > 0 {
		tests = append(tests, "variables.release != ''", releaseMatches(s.Releases))
	}
	if len(s.ExceptReleases) > 0 {
		tests = append(tests, "!"+releaseMatches(s.ExceptReleases))
	}
	description := s.Source
	if s.Note != "" {
		description += " (" + s.Note + ")"
	}
	if s.Locked {
		description += lockedAdvice
	} else {
		tests = append(tests, "!variables.saysNo")
	}
	if !s.Locked || s.RetainFor != nil {
		tests = append(tests, "!("+toJSON(s.Source)+" in variables.ended)")
	}
	return strings.Join(tests, " && ") + "\n  ? " + toJSON(description) + " :\n"
}

func releaseMatches(patterns []string) string {
	return "variables.release.matches(" + toJSON("(?:"+strings.Join(patterns, ")|(?:")+")") + ")"
}

// anySelector takes the test for an entry that names no kind.
func anySelector(selectors []storedSelector, anyKind string) string {
	var alternatives []string
	for _, s := range selectors {
		tests := []string{anyKind}
		if s.Kind != "" {
			tests[0] = "variables.kind == " + toJSON(schema.ParseGroupKind(s.Kind).String())
		}
		if s.Name != "" {
			tests = append(tests, "variables.name.matches("+toJSON(s.Name)+")")
		}
		alternatives = append(alternatives, strings.Join(append(tests, labelTests("variables.labels", s.Labels)...), " && "))
	}
	return "(" + strings.Join(alternatives, " || ") + ")"
}

func labelTests(labels string, requirements []requirement) (tests []string) {
	for _, r := range requirements {
		test := toJSON(r.Key) + " in " + labels
		if len(r.Values) > 0 {
			test += fmt.Sprintf(" && %s[%s] in %s", labels, toJSON(r.Key), toJSON(r.Values))
		}
		if r.Operator == selection.NotIn || r.Operator == selection.DoesNotExist {
			test = "!(" + test + ")"
		}
		tests = append(tests, test)
	}
	return tests
}
