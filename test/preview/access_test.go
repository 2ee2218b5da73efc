package preview

import (
	"fmt"
	"slices"
	"testing"

	"keeper.dev/keeper/core/cascade"
)

// grant lets a user read the resources in the scene's namespace, and returns the flag to act as that user.
func (s scene) grant(user, resources string) string {
	s.Helper()
	const rbac = "rbac.authorization.k8s.io"
	s.create(document(rbac+"/v1", "Role", user, fmt.Sprintf(`rules: [{apiGroups: ["*"], resources: [%s], verbs: [get, list]}]`, resources)),
		document(rbac+"/v1", "RoleBinding", user, fmt.Sprintf("roleRef: {apiGroup: %s, kind: Role, name: %s}\nsubjects: [{kind: User, name: %[2]s}]", rbac, user)))
	as := "--as=" + user
	s.Eventually(func() error {
		if s.Kubectl("get", "configmaps", as).Code != 0 {
			return errUnsettled
		}
		return nil
	})
	return as
}

func TestWhatCannotBeReadIsNotTakenForEmpty(t *testing.T) {
	s := stage(t, worlds.Bare, "access")
	s.create(volume("access-data", "1Gi", "Delete", s.NS, "data"))
	s.install("db", claim("data", "1Gi", "access-data"), plain("ConfigMap", "config"))
	s.install("web", plain("ConfigMap", "web"), clusterRole("access-web"))
	s.install("tiny", plain("ConfigMap", "tiny"))
	s.bound("data")
	all, few, none := s.grant("all", `"*"`), s.grant("few", "secrets, configmaps"), s.grant("none", "configmaps")

	s.golden("release/db "+all, "release/web "+all)
	s.exits(2, "data", "release/db", all)
	s.exits(0, "data", "release/tiny", all)

	result := s.result("release/db", few)
	if result.Summary.Unknown != 1 || !slices.Contains(result.Unread, cascade.Gap{Kind: "PersistentVolumeClaim", Namespace: s.NS, Why: "access is forbidden", MayHideData: true}) {
		t.Errorf("the claim is not reported as unknown: %+v", result)
	}
	s.exits(1, "data", "release/db", few)
	s.exits(1, "marked", "release/db", few)
	s.preview("release/db", none).Fails("records of release access/db", "forbidden")
	s.preview("pvc/data", none).Fails("PersistentVolumeClaim access/data cannot be listed", "forbidden")
}

func TestAPreviewWritesNothing(t *testing.T) {
	s := stage(t, worlds.Kept, "reader")
	s.install("db", claim("data", "1Gi", ""))
	s.Mark(s.Claim("data"))
	s.Sealed("db", s.Claim("data"))
	s.grant("reader", `"*"`)
	s.create(plain("ServiceAccount", "reader"))
	s.Kubectl("create", "rolebinding", "account", "--role=reader", "--serviceaccount=reader:reader").OK()
	kubeconfig, err := s.ServiceAccountKubeconfig(s.Context(), s.NS, "reader")
	s.Check(err)
	s.Eventually(func() error {
		if s.preview("release/db", "--kubeconfig", kubeconfig).Code != 0 {
			return errUnsettled
		}
		return nil
	})
	s.Contains(s.preview("pvc/data", "--kubeconfig", kubeconfig).OK(), "refused")
	s.exits(0, "data", "release/db", "--kubeconfig", kubeconfig)
	s.exits(0, "data", "pvc/data", "--kubeconfig", kubeconfig)
	writes, err := s.World.Writes("system:serviceaccount:reader:reader")
	if s.Check(err); len(writes) > 0 {
		t.Errorf("it tried to write: %v", writes)
	}
}

func TestTargetsAsPeopleTypeThem(t *testing.T) {
	s := stage(t, worlds.Bare, "typing")
	s.install("postgres", claim("data", "1Gi", ""))
	for _, args := range [][]string{{"Release/Postgres"}, {"releases", "postgres"}, {" PVC/data "}, {"persistentvolumeclaims", "data"}} {
		s.Contains(s.preview(args...).OK(), "DATA LOSS: 1Gi")
	}
	s.preview("release/postgers").Fails("release typing/postgers does not exist; did you mean postgres?")
	s.preview("release/postgers", "--ignore-not-found", "--fail-on", "any").OK()
	s.preview("release/postgres", "-n", "default").Fails("does not exist; did you mean -n typing?")
	s.preview("pvc/dat").Fails("did you mean data?")
	s.preview("volumeclaim/data").Fails(`no kind "volumeclaim"`)
	s.preview().Fails("release/NAME or KIND/NAME")
	s.preview("postgres").Fails("is not KIND/NAME")
	s.preview("pvc/data", "release/postgres").Fails("one target")
	s.preview("pvc/data", "--fail-on", "everything").Fails("data, loss, marked, unmounted, unkept, refused, any")
	s.exits(1, "data", "pvc/absent")
}
