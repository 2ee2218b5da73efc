package guard

import (
	"regexp"

	admission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
)

// kube-apiserver keeps the types of all policies' variables in one map, which it writes, with no lock, whenever it compiles a policy.
// Up to Kubernetes 1.33 it also reads that map each time that it evaluates variables.NAME, and it dies if the two meet. Keeper
// rewrites policies while others are evaluated, so each reads its variables through dyn(), for which no type is looked up.

var textOrVariables = regexp.MustCompile(`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\bvariables\.`)

// untyped rewrites an expression so, and leaves the text in its quotes alone.
func untyped(expression string) string {
	return textOrVariables.ReplaceAllStringFunc(expression, func(found string) string {
		if found == "variables." {
			return "dyn(variables)."
		}
		return found
	})
}

// untypedMessage is untyped for an expression that has to be known to give a string. It may be empty.
func untypedMessage(expression string) string {
	if expression == "" {
		return ""
	}
	return "string(" + untyped(expression) + ")"
}

// withVariables adds the variables to a policy that has its validations, and makes both untyped.
func withVariables(spec *admission.ValidatingAdmissionPolicySpecApplyConfiguration, variables []variable) *admission.ValidatingAdmissionPolicySpecApplyConfiguration {
	for i := range spec.Validations {
		check := &spec.Validations[i]
		if check.WithExpression(untyped(*check.Expression)); check.MessageExpression != nil {
			check.WithMessageExpression(untypedMessage(*check.MessageExpression))
		}
	}
	for _, v := range variables {
		spec.WithVariables(admission.Variable().WithName(v.name).WithExpression(untyped(v.expression)))
	}
	return spec
}
