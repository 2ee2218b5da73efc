package cascade

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Nobody can tell what a hook does. It is taken to do all that its mounts and its service account allow.

var (
	roleKind               = schema.GroupKind{Group: rbacv1.GroupName, Kind: "Role"}
	clusterRoleKind        = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRole"}
	roleBindingKind        = schema.GroupKind{Group: rbacv1.GroupName, Kind: "RoleBinding"}
	clusterRoleBindingKind = schema.GroupKind{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}
)

// grant is a right in one namespace or, if that is empty, in all.
type grant struct {
	rbacv1.PolicyRule
	namespace string
}

func (g grant) allows(group, resource string, verbs ...string) bool {
	has := func(list []string, word string) bool {
		return slices.Contains(list, word) || slices.Contains(list, "*")
	}
	return has(g.APIGroups, group) && has(g.Resources, resource) && slices.ContainsFunc(verbs, func(verb string) bool { return has(g.Verbs, verb) })
}

// ReachOf returns how far the hooks of an app in that namespace could reach, and a sentence that names what is at stake. hooks may be nil.
func (w *Walk) ReachOf(hooks *app.Hooks, namespace string) (Risk, string) {
	if hooks == nil || len(hooks.Pods) == 0 && !hooks.Unreadable || w.inHook || w.lacks(object.ClaimKind) && w.lacks(object.VolumeKind) {
		return RiskNone, ""
	}
	var touched []object.Ref
	risk, stake := w.riskOf(func(sub *Walk, root *Node) {
		sub.inHook = true
		if hooks.Unreadable {
			sub.Missed(root.Ref, "its hooks cannot be read", true)
		}
		for _, pod := range hooks.Pods {
			pod.Namespace = cmp.Or(pod.Namespace, namespace)
			grants := sub.grantsOf(pod, hooks, namespace)
			if touched = append(touched, sub.claimsOpenTo(pod, grants)...); len(touched) == 0 {
				sub.deleteAllAllowed(root, grants)
			}
		}
	})
	if len(touched) > 0 {
		slices.SortFunc(touched, object.CompareRefs)
		return RiskLoss, atStake(slices.Compact(touched))
	}
	return risk, stake
}

// lacks is true if the cluster is known to have no object of the kind.
func (r *Reading) lacks(kind schema.GroupKind) bool {
	l := r.Peek(Place{Kind: kind})
	return len(l.Objects) == 0 && l.Unread == ""
}

// claimsOpenTo lists the claims whose contents a pod can get at. Neither the guard nor the trash helps there.
func (w *Walk) claimsOpenTo(pod app.HookPod, grants []grant) (refs []object.Ref) {
	var namespaces []string
	if pod.OnHost {
		namespaces = append(namespaces, "")
	}
	for _, g := range grants {
		if g.allows("", "pods/exec", "create") {
			namespaces = append(namespaces, g.namespace)
		}
	}
	for _, namespace := range namespaces {
		for _, claim := range w.List(object.ClaimKind, namespace) {
			refs = append(refs, claim.Ref)
		}
	}
	for _, name := range pod.Claims {
		if claim := w.Find(object.NewRef(object.ClaimKind, pod.Namespace, name)).Object; claim != nil {
			refs = append(refs, claim.Ref)
		}
	}
	return refs
}

func (w *Walk) deleteAllAllowed(root *Node, grants []grant) {
	for _, kind := range Derive(w.Graph, lastingKinds{}, w.Kinds.Lasting) {
		resource, _, _ := strings.Cut(kind.CRD, ".")
		for _, g := range grants {
			if !g.allows(kind.Group, resource, "delete", "deletecollection") || g.namespace != "" && !kind.Namespaced {
				continue
			}
			for _, o := range w.List(kind.GroupKind, g.namespace) {
				if len(g.ResourceNames) == 0 || slices.Contains(g.ResourceNames, o.Ref.Name) {
					w.Remove(root, o, Attempt{})
				}
			}
		}
	}
}

// grantsOf lists the rights of a pod's service account, with those that the hooks of an app in that namespace bring.
func (w *Walk) grantsOf(pod app.HookPod, hooks *app.Hooks, namespace string) (grants []grant) {
	add := func(binding *rbacv1.RoleBinding, in string) {
		if !slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool { return isAccount(s, in, pod) }) {
			return
		}
		role := object.NewRef(clusterRoleKind, "", binding.RoleRef.Name)
		if binding.RoleRef.Kind == roleKind.Kind {
			role = object.NewRef(roleKind, in, role.Name)
		}
		var rules []rbacv1.PolicyRule
		if live := Body[rbacv1.Role](w.Reading, role); live != nil {
			rules = append(rules, live.Rules...)
		}
		for _, brought := range hooks.Roles {
			if brought.Kind == role.Kind && brought.Name == role.Name {
				rules = append(rules, brought.Rules...)
			}
		}
		for _, rule := range rules {
			grants = append(grants, grant{rule, in})
		}
	}
	for _, kind := range []schema.GroupKind{roleBindingKind, clusterRoleBindingKind} {
		found, unread := Bodies[rbacv1.RoleBinding](w.Reading, Place{Kind: kind})
		w.Missed(object.NewRef(kind, "", ""), unread, true)
		for _, f := range found {
			add(f.Value.(*rbacv1.RoleBinding), f.Object.Ref.Namespace)
		}
	}
	for _, binding := range hooks.Bindings {
		if binding.Kind == clusterRoleBindingKind.Kind {
			add(&binding, "")
		} else {
			add(&binding, cmp.Or(binding.Namespace, namespace))
		}
	}
	return grants
}

// isAccount reports whether the subject of a binding in that namespace includes the pod's service account.
func isAccount(s rbacv1.Subject, namespace string, pod app.HookPod) bool {
	account := cmp.Or(pod.Account, "default")
	switch s.Kind {
	case rbacv1.ServiceAccountKind:
		return s.Name == account && cmp.Or(s.Namespace, namespace) == pod.Namespace
	case rbacv1.GroupKind:
		return slices.Contains([]string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + pod.Namespace}, s.Name)
	}
	return s.Name == "system:serviceaccount:"+pod.Namespace+":"+account
}
