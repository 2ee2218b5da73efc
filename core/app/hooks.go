package app

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/core/object"
)

// Hooks is what decides how far some hooks can reach: the pods that they run, and the rights that they bring along.
// An empty namespace stands for the app's.
type Hooks struct {
	Pods []HookPod
	// Roles and Bindings also have the cluster-wide ones.
	Roles    []rbacv1.Role
	Bindings []rbacv1.RoleBinding
	// Unreadable is true if there may be more.
	Unreadable bool
}

// HookPod is the pod of a hook.
type HookPod struct {
	Namespace, Account string
	Claims             []string
	// OnHost is true if it mounts a folder of its node.
	OnHost bool
}

// Add takes in the manifest of one hook.
func (h *Hooks) Add(m object.Mapping) {
	metadata := m.Child("metadata")
	named := map[string]any{"name": metadata["name"], "namespace": metadata["namespace"]}
	decode := func(into any) {
		fields := map[string]any{"kind": m["kind"], "metadata": named, "rules": m["rules"], "roleRef": m["roleRef"], "subjects": m["subjects"]}
		h.Unreadable = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, into) != nil || h.Unreadable
	}
	switch kind, spec := m.Text("kind"), m.PodSpec(); {
	case kind == "Role" || kind == "ClusterRole":
		h.Roles = append(h.Roles, rbacv1.Role{})
		decode(&h.Roles[len(h.Roles)-1])
	case kind == "RoleBinding" || kind == "ClusterRoleBinding":
		h.Bindings = append(h.Bindings, rbacv1.RoleBinding{})
		decode(&h.Bindings[len(h.Bindings)-1])
	case spec != nil:
		pod := HookPod{Namespace: metadata.Text("namespace"), Account: spec.Text("serviceAccountName")}
		if pod.Account == "" {
			pod.Account = spec.Text("serviceAccount")
		}
		if pods := object.ReadPods(m); pods != nil {
			pod.Claims = pods.Claims
		}
		pod.OnHost = slices.ContainsFunc(spec.Children("volumes"), func(volume object.Mapping) bool { return volume["hostPath"] != nil })
		h.Pods = append(h.Pods, pod)
	}
}
