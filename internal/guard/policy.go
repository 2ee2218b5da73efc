// Package guard makes the admission policies that refuse to delete a kept object or to
// overwrite a frozen Secret, and checks that a cluster enforces them.
package guard

import (
	"encoding/json"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	admission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"keeper.dev/keeper/core/object"
)

// SettingsKey is the policy's annotation with the settings that it was made from, in JSON.
// The controller and the commands read it, so that they act on the same objects as the guard.
const SettingsKey = "keeper.dev/settings"

// Policy returns the policy. It denies whoever asks, administrators and the garbage collector too.
func Policy(v *object.Vocabulary, settings object.Settings) *admission.ValidatingAdmissionPolicyApplyConfiguration {
	spec := admission.ValidatingAdmissionPolicySpec().
		WithFailurePolicy(admissionv1.Fail).
		WithMatchConstraints(admission.MatchResources().WithResourceRules(
			admission.NamedRuleWithOperations().WithOperations(admissionv1.Delete).
				WithAPIGroups("*").WithAPIVersions("*").WithResources("*"),
			admission.NamedRuleWithOperations().WithOperations(admissionv1.Update).
				WithAPIGroups("").WithAPIVersions("*").WithResources("secrets"))).
		WithMatchConditions(admission.MatchCondition().WithName("noteworthy").WithExpression(noteworthy(v))).
		WithValidations(admission.Validation().
			WithExpression(allowed).
			WithReason("Forbidden").
			WithMessage(plainRefusal).
			WithMessageExpression(unlessTerminating(message)), freezeValidation())
	return admission.ValidatingAdmissionPolicy(object.GuardName).
		WithAnnotations(map[string]string{SettingsKey: toJSON(settings)}).
		WithSpec(withVariables(spec, variables(v, settings)))
}

// Binding puts the policy of that name into force. In audit mode it only warns.
// The hold is the exception: a warning would release what it holds, so the controller ends it, once those volumes are in the trash.
//
// The action Audit puts each refusal into the audit log. A policy's auditAnnotations would be evaluated for each admitted request too.
func Binding(name string, settings object.Settings) *admission.ValidatingAdmissionPolicyBindingApplyConfiguration {
	action := admissionv1.Deny
	if settings.Audit && name != HoldName {
		action = admissionv1.Warn
	}
	return admission.ValidatingAdmissionPolicyBinding(name).WithSpec(
		admission.ValidatingAdmissionPolicyBindingSpec().WithPolicyName(name).WithValidationActions(action, admissionv1.Audit))
}

// Canary returns the object on which Check tries the guard.
func Canary() *corev1.ConfigMapApplyConfiguration {
	return corev1.ConfigMap(object.Canary.Name, object.Canary.Namespace).
		WithAnnotations(map[string]string{object.KeepKey: "true"}).
		WithData(map[string]string{"purpose": "Keeper deletes this in a dry run, to see that its guard refuses."})
}

// toJSON also serves to write text into CEL, whose strings and lists include JSON's.
func toJSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // only strings, and lists and structs of them, get here
	}
	return string(data)
}
