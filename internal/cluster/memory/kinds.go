package memory

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// kind is one served kind. It has one version.
type kind struct {
	name       string
	resource   schema.GroupVersionResource
	shortNames []string
	namespaced bool
	// hasStatus is true if the status is written apart from the rest, and hasGeneration if changes of the rest are counted.
	hasStatus, hasGeneration bool
	// custom is true if a CRD defines the kind.
	custom bool
	// firstStatus is the status of a new object, or nil.
	firstStatus any
}

func resource(groupVersion, plural string) schema.GroupVersionResource {
	return schema.FromAPIVersionAndKind(groupVersion, "").GroupVersion().WithResource(plural)
}

var (
	namespaces        = &kind{name: "Namespace", resource: resource("v1", "namespaces"), shortNames: []string{"ns"}, hasStatus: true}
	secrets           = &kind{name: "Secret", resource: resource("v1", "secrets"), namespaced: true}
	bindings          = &kind{name: "ValidatingAdmissionPolicyBinding", resource: resource("admissionregistration.k8s.io/v1", "validatingadmissionpolicybindings"), hasGeneration: true}
	admissionPolicies = &kind{name: "ValidatingAdmissionPolicy", resource: resource("admissionregistration.k8s.io/v1", "validatingadmissionpolicies"), hasStatus: true, hasGeneration: true}
	// definitions are CRDs.
	definitions = &kind{name: "CustomResourceDefinition", resource: resource("apiextensions.k8s.io/v1", "customresourcedefinitions"),
		shortNames: []string{"crd", "crds"}, hasStatus: true, hasGeneration: true}

	builtIn = []*kind{
		namespaces, secrets, bindings, admissionPolicies, definitions,
		{name: "ConfigMap", resource: resource("v1", "configmaps"), shortNames: []string{"cm"}, namespaced: true},
		{name: "PersistentVolume", resource: resource("v1", "persistentvolumes"), shortNames: []string{"pv"}, hasStatus: true},
		{name: "PersistentVolumeClaim", resource: resource("v1", "persistentvolumeclaims"), shortNames: []string{"pvc"}, namespaced: true, hasStatus: true},
		{name: "Pod", resource: resource("v1", "pods"), shortNames: []string{"po"}, namespaced: true, hasStatus: true, hasGeneration: true},
		{name: "Service", resource: resource("v1", "services"), shortNames: []string{"svc"}, namespaced: true, hasStatus: true},
		{name: "ServiceAccount", resource: resource("v1", "serviceaccounts"), shortNames: []string{"sa"}, namespaced: true},
		{name: "Deployment", resource: resource("apps/v1", "deployments"), shortNames: []string{"deploy"}, namespaced: true, hasStatus: true, hasGeneration: true},
		{name: "StatefulSet", resource: resource("apps/v1", "statefulsets"), shortNames: []string{"sts"}, namespaced: true, hasStatus: true, hasGeneration: true},
		{name: "Job", resource: resource("batch/v1", "jobs"), namespaced: true, hasStatus: true, hasGeneration: true},
		{name: "PodDisruptionBudget", resource: resource("policy/v1", "poddisruptionbudgets"), shortNames: []string{"pdb"}, namespaced: true, hasStatus: true, hasGeneration: true},
		{name: "StorageClass", resource: resource("storage.k8s.io/v1", "storageclasses"), shortNames: []string{"sc"}},
		{name: "ClusterRole", resource: resource("rbac.authorization.k8s.io/v1", "clusterroles")},
		{name: "ClusterRoleBinding", resource: resource("rbac.authorization.k8s.io/v1", "clusterrolebindings")},
		{name: "Role", resource: resource("rbac.authorization.k8s.io/v1", "roles"), namespaced: true},
		{name: "RoleBinding", resource: resource("rbac.authorization.k8s.io/v1", "rolebindings"), namespaced: true},
	}
)

// define serves the kind of a new CRD in its first version, and stops serving that of a deleted one.
func (s *Server) define(old, next *object) {
	name := schema.ParseGroupResource(cmp.Or(next, old).name)
	switch {
	case next == nil:
		delete(s.kinds, name)
	case old == nil:
		k := &kind{custom: true, hasGeneration: true}
		k.name, _, _ = unstructured.NestedString(next.body, "spec", "names", "kind")
		k.shortNames, _, _ = unstructured.NestedStringSlice(next.body, "spec", "names", "shortNames")
		scope, _, _ := unstructured.NestedString(next.body, "spec", "scope")
		versions, _, _ := unstructured.NestedFieldNoCopy(next.body, "spec", "versions")
		version := versions.([]any)[0].(map[string]any)
		k.resource, k.namespaced = name.WithVersion(version["name"].(string)), scope == "Namespaced"
		_, k.hasStatus, _ = unstructured.NestedFieldNoCopy(version, "subresources", "status")
		k.firstStatus, _, _ = unstructured.NestedFieldNoCopy(version, "schema", "openAPIV3Schema", "properties", "status", "default")
		s.kinds[name] = k
	}
}

var verbs = metav1.Verbs{"create", "delete", "get", "list", "patch", "update", "watch"}

// ServerGroupsAndResources implements cluster.API.
func (s *Server) ServerGroupsAndResources() (groups []*metav1.APIGroup, lists []*metav1.APIResourceList, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, k := range slices.SortedFunc(maps.Values(s.kinds), func(a, b *kind) int {
		return cmp.Or(cmp.Compare(a.resource.Group, b.resource.Group), cmp.Compare(a.resource.Version, b.resource.Version), cmp.Compare(a.name, b.name))
	}) {
		version := metav1.GroupVersionForDiscovery{GroupVersion: k.resource.GroupVersion().String(), Version: k.resource.Version}
		if len(lists) == 0 || lists[len(lists)-1].GroupVersion != version.GroupVersion {
			groups = append(groups, &metav1.APIGroup{Name: k.resource.Group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version})
			lists = append(lists, &metav1.APIResourceList{GroupVersion: version.GroupVersion})
		}
		list := lists[len(lists)-1]
		list.APIResources = append(list.APIResources, metav1.APIResource{
			Name: k.resource.Resource, SingularName: strings.ToLower(k.name), ShortNames: k.shortNames, Kind: k.name, Namespaced: k.namespaced, Verbs: verbs,
		})
	}
	return groups, lists, nil
}
