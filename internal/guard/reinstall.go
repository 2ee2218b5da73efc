package guard

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	admission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	metav1 "k8s.io/client-go/applyconfigurations/meta/v1"

	"keeper.dev/keeper/core/object"
)

// ReinstallName is the name of the policy that holds back a reinstall, and of its binding.
const ReinstallName = "keeper-reinstall"

// Reinstall returns the policy that refuses the first record of a release while its Namespace
// lists Secrets that Keeper has yet to freeze. Helm creates that record before it writes any object.
//
// It is a policy of its own for the sake of its selectors. Without them it would match each new Secret and ConfigMap,
// and Kubernetes 1.33 fails a request that a policy matches if the Namespace is too new for its cache.
func Reinstall(settings object.Settings) *admission.ValidatingAdmissionPolicyApplyConfiguration {
	// A later revision has the history, and the old values in it. Helm has changed that by then, so a refusal would strand it.
	firstRecord := map[string]string{"owner": "helm", "status": "pending-install", "version": "1"}
	const wait = "Keeper has yet to protect the values of the kept Secrets of an earlier release of this name, and this install could overwrite them. " +
		"Try again once its controller has done that. "
	spec := admission.ValidatingAdmissionPolicySpec().
		WithFailurePolicy(admissionv1.Fail).
		WithMatchConstraints(admission.MatchResources().
			WithNamespaceSelector(metav1.LabelSelector().WithMatchLabels(map[string]string{object.UnfrozenLabel: "true"})).
			WithObjectSelector(metav1.LabelSelector().WithMatchLabels(firstRecord)).
			WithResourceRules(admission.NamedRuleWithOperations().WithOperations(admissionv1.Create).
				WithAPIGroups("").WithAPIVersions("*").WithResources("secrets", "configmaps"))).
		WithValidations(admission.Validation().
			WithExpression(`size(variables.secrets) == 0`).
			WithReason("Forbidden").
			WithMessage(wait + "The way with kubectl alone is in docs/dependencies.md").
			WithMessageExpression(`'` + wait + `With kubectl alone, run: ' +
variables.secrets.map(s, 'kubectl annotate --overwrite secret/' + s[1] + ' -n ' + s[0] + ' ` + object.FrozenKey + `=true && ').join() +
'kubectl annotate namespace/' + request.namespace + ' ' + variables.key + '-'`))
	return admission.ValidatingAdmissionPolicy(ReinstallName).WithSpec(withVariables(spec, reinstallVariables(settings)))
}

func reinstallVariables(s object.Settings) []variable {
	return []variable{
		{"include", toJSON(append([]string{}, s.Include...))},
		{"exclude", toJSON(append([]string{}, s.Exclude...))},
		{"key", fmt.Sprintf(`'%s' + object.metadata.?labels.?name.orValue('')`, object.UnfrozenPrefix)},
		// Each is a namespace and a name. The message is there to be pasted into a shell, so nothing else gets into it.
		{"secrets", fmt.Sprintf(`string(dyn(namespaceObject).metadata.?annotations[?variables.key].orValue('')).split(',').
filter(s, s.matches('%s')).map(s, s.split('/')).
filter(s, [request.namespace, s[0]].all(n, %s))`, object.UnfrozenEntry, coversNamespace)},
	}
}
