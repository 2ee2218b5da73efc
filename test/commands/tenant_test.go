package commands

import (
	"errors"
	"strings"
	"testing"

	"keeper.dev/keeper/test/internal/world"
)

// asAdmin gives a user the role admin in the story's namespace, and returns the flag to act as that user.
func asAdmin(s *world.Story) string {
	s.Kubectl("create", "rolebinding", "owner", "--clusterrole", "admin", "--user", "owner").OK()
	s.Eventually(func() error {
		if ran := s.Kubectl("get", "secrets", "--as=owner"); ran.Code != 0 {
			return errors.New(ran.Stderr)
		}
		return nil
	})
	return "--as=owner"
}

// settledFor asserts that a command exits 0, and has no doubt to tell.
func settledFor(s *world.Story, args ...string) string {
	s.Helper()
	ran := s.Keeper(args...)
	if ran.Code != 0 || ran.Stderr != "" {
		s.Errorf("keeper %s exits %d:\n%s%s", strings.Join(args, " "), ran.Code, ran.Stdout, ran.Stderr)
	}
	return ran.Stdout
}

// The cluster is its own, since the kinds that other stories add would bear on the answers.
func TestANamespacesAdminGetsAnswersWithNoIdleDoubts(t *testing.T) {
	t.Parallel()
	w := world.Fresh(t)
	h := w.Story(t).Helm(4)
	admin := asAdmin(h.Story)
	h.Deploy("db", chartKeep()).OK()
	h.Contains(settledFor(h.Story, "preview", "release/db", "--fail-on", "marked", admin), "stays")
	h.Contains(h.Keeper("list", admin).OK(), "pvc/db-data", "Spared")

	h = w.Story(t).Helm(3)
	_, err := w.Install(t.Context())
	h.Check(err)
	h.StartKeeper()
	asAdmin(h.Story)
	h.Apply(`{apiVersion: keeper.dev/v1alpha1, kind: ClusterKeepPolicy, metadata: {name: ` + h.NS + `},
spec: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ` + h.NS + `}}, keep: [{kind: pvc, name: "db-*"}]}}`)
	h.Kubectl("wait", "clusterkeeppolicy/"+h.NS, "--for=condition=Ready", "--timeout=2m").OK()
	h.Deploy("db", extra(h.DiskClaim("db-data", ""))).OK()
	h.Fill(h.Claim("db-data"))
	h.Sealed("db", h.Claim("db-data"))

	h.Contains(settledFor(h.Story, "wait", "release/db", admin), "db-data is kept")
	h.Contains(settledFor(h.Story, "preview", "release/db", "--fail-on", "marked,data", admin), "stays")
	h.Contains(settledFor(h.Story, "list", admin), "pvc/db-data", "Sealed")
	h.Contains(settledFor(h.Story, "audit", "--fail-on", "exposed", admin), "0 problems")

	// An Application that the admin cannot see may have claims elsewhere. It has none here, and the guard would keep the marked ones.
	h.Serve("argoproj.io", "Application")
	h.Contains(settledFor(h.Story, "preview", "release/db", "--fail-on", "marked", admin), "stays")
	h.Contains(settledFor(h.Story, "list", admin), "pvc/db-data", "Sealed")
	h.Contains(settledFor(h.Story, "audit", "--fail-on", "exposed", admin), "0 problems")
	h.Keeper("preview", "release/db", "--fail-on", "data", admin).Fails("cannot pass")
	applied := h.Ref("ConfigMap", "applied")
	h.Kubectl("create", "configmap", applied.Name).OK()
	h.On(applied, "annotate", "argocd.argoproj.io/tracking-id=shop:/ConfigMap:"+h.NS+"/applied").OK()
	h.Keeper("list", admin).Fails("Application")
	h.On(applied, "delete").OK()

	// What becomes of an unkept disk depends on its volume, and that is the one thing said.
	h.NewDisk("loose", "")
	if unread := audited(h.Story, 1, nil, admin).Unread; len(unread) != 1 || !strings.HasPrefix(unread[0], "PersistentVolume:") {
		t.Errorf("unread: %q", unread)
	}
	// A kind counts once an app has it.
	h.Deploy("web", extra(document("v1", "PodTemplate", "name: web", "template: {spec: {containers: [{name: web, image: web}]}}"))).OK()
	h.Keeper("list", admin).Fails("Not read: PodTemplate")
	h.Keeper("preview", "release/web", "--fail-on", "marked", admin).Fails("cannot pass")
	h.Keeper("wait", "release/web", admin).Fails("cannot tell", "PodTemplate")
}
