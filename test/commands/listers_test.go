package commands

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/test/internal/world"
)

// listTwice installs release twin in another namespace, and then db, which takes the object from it.
func listTwice(h world.Helm, ref core.Ref) (there world.Helm) {
	h.Helper()
	there = h.Beside("there").Helm(h.Major)
	metadata := "name: " + ref.Name
	if ref.Namespace != "" {
		metadata += ", namespace: " + ref.Namespace
	}
	values := extra(document(schema.GroupVersion{Group: ref.Group, Version: "v1"}.String(), ref.Kind, metadata, ""))
	there.Deploy("twin", values).OK()
	h.Deploy("db", values, "--take-ownership").OK()
	return there
}

func TestAdoptFindsAListerInAnotherNamespace(t *testing.T) {
	for name, pick := range map[string]func(*world.Story) core.Ref{
		"ClusterScoped": func(s *world.Story) core.Ref { return world.ClusterRef("ClusterRole.rbac.authorization.k8s.io", s.NS) },
		"Namespaced":    func(s *world.Story) core.Ref { return s.Ref("ConfigMap", "shared") },
	} {
		t.Run(name, func(t *testing.T) {
			h := begin(t, worlds.Bare, 3)
			ref := pick(h.Story)
			there := listTwice(h, ref)
			noted := h.Note(ref)
			h.Keeper("adopt", world.Arg(ref), "--to", "release/db").Fails(there.NS+"/twin", "--force")
			h.Keeper("adopt", world.Arg(ref), "--to", "release/db", "--force").OK()
			there.Do("uninstall", "twin").OK()
			noted.Remain()
		})
	}
	t.Run("Control", func(t *testing.T) {
		h := begin(t, worlds.Bare, 3)
		shared := h.Ref("ConfigMap", "shared")
		there := listTwice(h, shared)
		noted := h.Note(shared)
		there.Do("uninstall", "twin").OK()
		noted.Lost()
	})
}

func TestAdoptRefusesWhileAListerCannotBeRead(t *testing.T) {
	h := begin(t, worlds.Kept, 3)
	there := listTwice(h, h.Ref("ConfigMap", "shared"))
	// This user sees every record, but the Retentions of only one namespace.
	h.Kubectl("create", "rolebinding", "owner", "--clusterrole", "admin", "--user", h.NS).OK()
	h.Kubectl("create", "clusterrole", h.NS, "--verb", "get,list", "--resource", "secrets,configmaps").OK()
	h.Kubectl("create", "clusterrolebinding", h.NS, "--clusterrole", h.NS, "--user", h.NS).OK()
	h.Keeper("adopt", "configmap/shared", "--to", "release/db", "--force", "--as", h.NS).Fails(there.NS+"/twin", "could not be read")
}
