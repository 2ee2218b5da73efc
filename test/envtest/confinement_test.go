package envtest

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestKeepersTokenIsConfined(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	kubeconfig, err := h.ServiceAccountKubeconfig(h.Context(), object.Namespace, "keeper")
	h.Check(err)
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	h.Check(err)
	keeper, err := corev1.NewForConfig(config)
	h.Check(err)
	h.Deploy("db", world.Values{}).OK()
	h.Serve(h.Group(), "Database")
	h.Apply("apiVersion: " + h.Group() + "/v1\nkind: Database\nmetadata: {name: db}\nspec: {size: 1}")
	h.On(h.Ref("Database."+h.Group(), "db"), "patch", "--subresource=status", "--type=merge", "-p",
		`{"status": {"phase": "Up", "deployedRelease": {"name": "db", "manifest": "a"}}}`).OK()
	h.Kubectl("create", "secret", "generic", "sh.helm.release.v1.fake.v1").OK()
	h.Kubectl("label", "secret/sh.helm.release.v1.fake.v1", "secret/db-auth", "owner=helm").OK()

	within := "/api/v1/namespaces/" + h.NS
	secret, claim := within+"/secrets/db-auth", within+"/persistentvolumeclaims/db-data"
	record, fake := within+"/secrets/sh.helm.release.v1.db.v1", within+"/secrets/sh.helm.release.v1.fake.v1"
	database := "/apis/" + h.Group() + "/v1/namespaces/" + h.NS + "/databases/db"
	// An empty patch stands for a DELETE.
	for _, tc := range []struct{ path, patch, refusal string }{
		{claim, `{"metadata": {"labels": {"a": "b"}, "annotations": {"a": "b"}}}`, ""},
		{database, `{"metadata": {"annotations": {"a": "b"}}}`, ""},
		{database + "/status", `{"status": {"deployedRelease": {"manifest": "b"}}}`, ""},
		{record, `{"data": {"extra": "eA=="}}`, ""},
		{secret, `{"data": {"password": "eA=="}}`, "may change only"},
		{secret, `{"data": null}`, "may change only"},
		{fake, `{"data": {"a": "eA=="}}`, "may change only"},
		{claim, `{"metadata": {"finalizers": null}}`, "may change only"},
		{claim, `{"spec": {"volumeName": "other"}}`, "may change only"},
		{claim + "/status", `{"status": {"phase": "Lost"}}`, "may change only"},
		{database, `{"spec": {"size": 2}}`, "may change only"},
		{database + "/status", `{"status": {"phase": "Down"}}`, "may change only"},
		{database + "/status", `{"status": {"deployedRelease": {"name": "other"}}}`, "may change only"},
		{claim, `{"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "none", "uid": "1"}]}}`, "not add one"},
		{within + "/services/none/proxy", `{}`, "may not connect"},
		{secret, "", "may delete only"},
		{fake, "", "may delete only"},
		{within + "/configmaps/db-config", "", "may delete only"},
		{claim, "", "may delete only"},
		{database, "", "cannot delete resource"},
		{record, "", ""},
	} {
		request := keeper.RESTClient().Delete()
		if tc.patch != "" {
			request = keeper.RESTClient().Patch(types.MergePatchType).Body([]byte(tc.patch))
		}
		err := request.AbsPath(tc.path).Do(h.Context()).Error()
		if (err == nil) != (tc.refusal == "") || !strings.Contains(fmt.Sprint(err), tc.refusal) {
			t.Errorf("%s %s: got %v, want the refusal %q", tc.path, tc.patch, err, tc.refusal)
		}
	}
}

func TestRolesAndBindingsCanBeKept(t *testing.T) {
	withPolicies(t, func(h world.Helm) {
		applyPolicy(h.Story, "all", "{keep: [{}]}")
		h.Deploy("db", world.Values{Extra: []string{`apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: db}
rules: [{apiGroups: [""], resources: [pods], verbs: [create]}]`, `apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: db}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: db}
subjects: [{kind: ServiceAccount, name: default}]`}}).OK()
		refs := []object.Ref{h.Ref("Role.rbac.authorization.k8s.io", "db"), h.Ref("RoleBinding.rbac.authorization.k8s.io", "db")}
		kept := h.Note(refs...)
		h.Sealed("db", refs...)
		h.Do("uninstall", "db").OK()
		kept.Survive()
	})
}
