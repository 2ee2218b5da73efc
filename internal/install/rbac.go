package install

import (
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"
	rbacv1 "k8s.io/client-go/applyconfigurations/rbac/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
)

const rbacGroup = "rbac.authorization.k8s.io"

// account is the controller's service account, in the namespace of its pod.
func account(namespace string) *corev1.ServiceAccountApplyConfiguration {
	return corev1.ServiceAccount(name, namespace)
}

func accountRef(namespace string) object.Ref {
	return object.Ref{Kind: "ServiceAccount", Namespace: namespace, Name: name}
}

// rbac gives the service account its rights, and people theirs.
func rbac(account *corev1.ServiceAccountApplyConfiguration) []any {
	rule := func(group string, resources []string, verbs ...string) *rbacv1.PolicyRuleApplyConfiguration {
		return rbacv1.PolicyRule().WithAPIGroups(group).WithResources(resources...).WithVerbs(verbs...)
	}
	own := v1alpha1.GroupVersion.Group
	subject := rbacv1.Subject().WithKind("ServiceAccount").WithName(name).WithNamespace(*account.Namespace)
	return []any{
		account,
		rbacv1.ClusterRole(name).WithRules(
			// A release may contain any kind. There is no "get" here, which would also open
			// subresources such as a node's proxy and a pod's logs.
			rule("*", []string{"*"}, "list", "watch", "patch"),
			// Without these, the API server refuses even a label on a role or a binding that grants more than Keeper has.
			rule(rbacGroup, []string{"roles", "clusterroles"}, "escalate", "bind"),
			// Helm's records.
			rule("", []string{"secrets", "configmaps"}, "get", "update", "delete"),
			// With the admission plugin OwnerReferencesPermissionEnforcement, only who may delete an object may detach it from an
			// owner. The confinement refuses every such deletion. A wildcard would include admission policies, where it cannot.
			rule("", []string{"persistentvolumeclaims", "persistentvolumes", "serviceaccounts", "services"}, "delete"),
			rule("apps", []string{"daemonsets", "deployments", "statefulsets"}, "delete"),
			rule("autoscaling", []string{"horizontalpodautoscalers"}, "delete"),
			rule("batch", []string{"cronjobs", "jobs"}, "delete"),
			rule("networking.k8s.io", []string{"ingresses", "networkpolicies"}, "delete"),
			rule("policy", []string{"poddisruptionbudgets"}, "delete"),
			rule(rbacGroup, []string{"rolebindings", "roles"}, "delete"),
			rule("", []string{"events"}, "create"),
			rule(own, []string{"retentions"}, "get", "create", "update", "delete"),
			rule(own, []string{"retentions/status"}, "update"),
			// The admission policies that the controller compiles, and no other.
			rule(object.GuardPolicy.Group, []string{"validatingadmissionpolicies"}, "create", "update", "delete").WithResourceNames(guard.CompiledNames()...),
		),
		rbacv1.ClusterRoleBinding(name).WithSubjects(subject).
			WithRoleRef(rbacv1.RoleRef().WithAPIGroup(rbacGroup).WithKind("ClusterRole").WithName(name)),
		rbacv1.Role(name, object.Namespace).WithRules(rule("coordination.k8s.io", []string{"leases"}, "get", "create", "update")),
		rbacv1.RoleBinding(name, object.Namespace).WithSubjects(subject).
			WithRoleRef(rbacv1.RoleRef().WithAPIGroup(rbacGroup).WithKind("Role").WithName(name)),
		// The controller and everyone's commands have to go by the same settings, which stand on the guard and on the hold, and by the same policies.
		rbacv1.ClusterRole(name+"-settings").WithRules(
			rule(object.GuardPolicy.Group, []string{"validatingadmissionpolicies", "validatingadmissionpolicybindings"}, "get").WithResourceNames(object.GuardName, guard.HoldName),
			rule(own, []string{"clusterkeeppolicies", "trashpolicies"}, "get", "list"),
		),
		rbacv1.ClusterRoleBinding(settingsBinding.Name).
			WithSubjects(rbacv1.Subject().WithAPIGroup(rbacGroup).WithKind("Group").WithName(everyone)).
			WithRoleRef(rbacv1.RoleRef().WithAPIGroup(rbacGroup).WithKind("ClusterRole").WithName(name + "-settings")),
		// Whoever may view a namespace may see what is kept in it.
		rbacv1.ClusterRole(name + "-view").
			WithLabels(map[string]string{rbacGroup + "/aggregate-to-view": "true"}).
			WithRules(rule(own, []string{"retentions", "keeppolicies"}, "get", "list", "watch")),
		// Whoever may edit a namespace may say what is kept in it, which includes the keep of a whole release.
		rbacv1.ClusterRole(name + "-edit").
			WithLabels(map[string]string{rbacGroup + "/aggregate-to-edit": "true"}).
			WithRules(rule(own, []string{"retentions", "keeppolicies"}, "create", "update", "patch", "delete")),
	}
}
