package guard

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	admission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
)

// ConfinementName is the name of the policy that confines Keeper's own service account, and of its binding.
const ConfinementName = "keeper-confinement"

// User is the name under which the API server knows the controller.
const User = "system:serviceaccount:" + object.Namespace + ":keeper"

// SidecarNamespace has the service account of a controller that runs in helm-controller's pod.
const SidecarNamespace = "flux-system"

const sidecarUser = "system:serviceaccount:" + SidecarNamespace + ":keeper"

// Confinement returns the policy that narrows what RBAC cannot: Keeper may patch
// any kind, and rewrite or delete any Secret, since RBAC knows neither fields nor patterns.
// It may also delete what it has to detach from an owner, since an admission plugin can ask for that right.
func Confinement() *admission.ValidatingAdmissionPolicyApplyConfiguration {
	rule := func(operation admissionv1.OperationType, group string, resources ...string) *admission.NamedRuleWithOperationsApplyConfiguration {
		return admission.NamedRuleWithOperations().WithOperations(operation).WithAPIGroups(group).WithAPIVersions("*").WithResources(resources...)
	}
	check := func(operation admissionv1.OperationType, expression, what string) *admission.ValidationApplyConfiguration {
		return admission.Validation().WithReason("Forbidden").WithMessage("Keeper " + what).
			WithExpression(fmt.Sprintf("request.operation != '%s' || %s", operation, expression))
	}
	spec := admission.ValidatingAdmissionPolicySpec().
		WithFailurePolicy(admissionv1.Fail).
		WithMatchConstraints(admission.MatchResources().
			WithResourceRules(rule(admissionv1.Update, "*", "*/*"), rule(admissionv1.Connect, "*", "*/*"), rule(admissionv1.Delete, "*", "*/*")).
			WithExcludeResourceRules(rule(admissionv1.Update, v1alpha1.GroupVersion.Group, "retentions", "*/status"), rule(admissionv1.Delete, v1alpha1.GroupVersion.Group, "retentions"),
				rule(admissionv1.Update, "", "events"), rule(admissionv1.Update, "events.k8s.io", "events"))).
		WithMatchConditions(admission.MatchCondition().WithName("keeper").WithExpression("request.userInfo.username in "+toJSON([]string{User, sidecarUser}))).
		WithValidations(
			check(admissionv1.Connect, "false", "may not connect to a pod, a service or a node"),
			check(admissionv1.Delete, "variables.record || variables.canary", "may delete only Helm's release records"),
			check(admissionv1.Update, "variables.record || variables.own || variables.health || variables.metadataOnly || variables.reclaimPolicy",
				"may change only labels, annotations and owner references, helm-operator's copy of the manifest, the record of an Application's failed sync, "+
					"and the reclaim policy of a volume that enters or leaves the trash"),
			check(admissionv1.Update, "!variables.volume || variables.trueRecord", "may record a volume as trashed only while it puts off the deletion of its disk"),
			check(admissionv1.Update, "variables.noNewOwner", "may remove owner references, but not add one"),
		)
	return admission.ValidatingAdmissionPolicy(ConfinementName).WithSpec(withVariables(spec, confinementVariables()))
}

// ConfinementBinding puts that policy into force, in every mode.
func ConfinementBinding() *admission.ValidatingAdmissionPolicyBindingApplyConfiguration {
	return admission.ValidatingAdmissionPolicyBinding(ConfinementName).WithSpec(
		admission.ValidatingAdmissionPolicyBindingSpec().WithPolicyName(ConfinementName).WithValidationActions(admissionv1.Deny, admissionv1.Audit))
}

func confinementVariables() []variable {
	return []variable{
		// Keeper can change a label, but not a name or a Secret's type.
		{"record", fmt.Sprintf(`oldObject.metadata.name.startsWith('sh.helm.release.v1.') && oldObject.metadata.?labels.?owner.orValue('') == 'helm' &&
(%s || %s && dyn(oldObject).?type.orValue('') == 'helm.sh/release.v1')`, isKind("ConfigMap"), isKind(object.SecretKind.Kind))},
		{"canary", fmt.Sprintf(`request.dryRun && request.namespace == '%s' && oldObject.metadata.name == '%s'`, object.Canary.Namespace, object.Canary.Name)},
		// An event that repeats is patched, to count it.
		{"own", fmt.Sprintf(`request.kind.group == 'coordination.k8s.io' && request.namespace == '%s' ||
%s && dyn(oldObject).?reportingComponent.orValue('') == '%s'`, object.Namespace, isKind("Event"), object.OwnName)},
		{"health", fmt.Sprintf(`request.?subResource.orValue('') == 'status' && request.kind.group == '%s' && request.kind.kind == '%s' &&
request.?namespace.orValue('') == '%s' && request.name == '%s'`, object.Health.Group, object.Health.Kind, object.Health.Namespace, object.Health.Name)},
		{"copy", `request.?subResource.orValue('') == 'status' && dyn(oldObject).?status.?deployedRelease.?manifest.hasValue() &&
dyn(object).?status.?deployedRelease.?manifest.hasValue() &&
` + sameBut(".status", "deployedRelease") + " &&\n" + sameBut(".status.deployedRelease", "manifest")},
		// Without that record, an automated sync tries the same commit again. Keeper cannot start a sync itself.
		{"failedSync", `request.kind.group == 'argoproj.io' && request.kind.kind == 'Application' &&
dyn(oldObject).?status.?operationState.?phase.orValue('') in ['Failed', 'Error'] &&
has(dyn(object).status) && !has(dyn(object).status.operationState) &&
` + sameBut(".status", "operationState")},
		{"sameIdentity", sameBut(".metadata", "labels", "annotations", "ownerReferences", "managedFields", "resourceVersion", "generation")},
		{"volume", isKind(object.VolumeKind.Kind)},
		{"oldRecord", recordOf("oldObject")},
		{"newRecord", recordOf("object")},
		{"entersTrash", fmt.Sprintf(`%s == 'Delete' && size(variables.newRecord) > 0 && variables.newRecord[1] == %s`, reclaimPolicy("oldObject"), claimUID("oldObject"))},
		// With a record on a volume that its owner retains, Keeper could purge that.
		{"trueRecord", fmt.Sprintf(`size(variables.newRecord) == 0 || size(variables.oldRecord) > 0 ||
variables.entersTrash && (%s == 'Retain' || has(oldObject.metadata.deletionTimestamp))`, reclaimPolicy("object"))},
		// Delete returns at a purge, and once the volume is bound to another claim.
		{"reclaimPolicy", "variables.volume && variables.sameIdentity &&\n" + sameBut("", "metadata", "spec") + " &&\n" + sameBut(".spec", "persistentVolumeReclaimPolicy") +
			fmt.Sprintf(" &&\n(%[1]s == 'Retain' && variables.entersTrash ||\n%[1]s == 'Delete' && size(variables.oldRecord) > 0 && %[2]s == (variables.oldRecord[1] == %[3]s ? 'Released' : 'Bound'))",
				reclaimPolicy("object"), phase("oldObject"), claimUID("oldObject"))},
		{"metadataOnly", "variables.sameIdentity &&\n(" +
			sameBut("", "metadata") + " ||\n (variables.copy || variables.failedSync) && " + sameBut("", "metadata", "status") + ")"},
		// The garbage collector would delete an object that got an owner that does not exist.
		{"noNewOwner", `object.metadata.?ownerReferences.orValue([]).all(owner, owner in oldObject.metadata.?ownerReferences.orValue([]))`},
	}
}

// sameBut says that the mapping at a path differs only under the given keys.
func sameBut(path string, keys ...string) string {
	return fmt.Sprintf("dyn(object)%[1]s.all(k, k in %[2]s || k in dyn(oldObject)%[1]s && dyn(object)%[1]s[k] == dyn(oldObject)%[1]s[k]) &&\n"+
		"dyn(oldObject)%[1]s.all(k, k in %[2]s || k in dyn(object)%[1]s)", path, toJSON(keys))
}
