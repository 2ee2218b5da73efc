package engine_test

import (
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// strippers apply the claim for the first time, from a manifest with no mark.
var strippers = map[string]func(*sandbox.Sandbox){
	"Kustomization": undoKubectl("kustomize-controller", "kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: shop"),
	"ResourceSet":   undoKubectl("flux-operator", "resourceset.fluxcd.controlplane.io/name: apps"),
	"kapp": func(s *sandbox.Sandbox) {
		replaceMetadata(s, "pvc/data", "kapp", map[string]string{"kapp.k14s.io/app": "1"})
	},
}

func undoKubectl(tool, labels string) func(*sandbox.Sandbox) {
	return func(s *sandbox.Sandbox) {
		for _, entry := range s.Metadata("pvc/data").ManagedFields {
			if strings.HasPrefix(entry.Manager, "kubectl") {
				s.TakeOver("pvc/data", entry.Manager, tool)
			}
		}
		s.Apply(tool, sandbox.Claim("labels: {"+labels+"}"))
	}
}

// replaceMetadata is an update that leaves the object with these labels, and no annotations.
func replaceMetadata(s *sandbox.Sandbox, name, manager string, labels map[string]string) {
	u, err := s.API.Get(s.Context(), s.Address(name))
	s.Check(err)
	u.SetLabels(labels)
	u.SetAnnotations(nil)
	_, err = s.API.Update(s.Context(), s.Address(name), u, manager)
	s.Check(err)
}

func TestAMarkOutlastsTheFirstApplyOfAnotherTool(t *testing.T) {
	for how, write := range map[string]func(*sandbox.Sandbox){
		"Annotation":      func(s *sandbox.Sandbox) { s.Annotate("pvc/data", mark) },
		"Label":           func(s *sandbox.Sandbox) { s.Label("pvc/data", mark) },
		"HelmsKeep":       func(s *sandbox.Sandbox) { s.Annotate("pvc/data", "helm.sh/resource-policy=keep") },
		"ServerSide":      func(s *sandbox.Sandbox) { s.Apply("kubectl", onlyMetadata(`annotations: {keeper.dev/keep: "true"}`)) },
		"ServerSideLabel": func(s *sandbox.Sandbox) { s.Apply("kubectl", onlyMetadata(`labels: {keeper.dev/keep: "true"}`)) },
		"ServerSideHelmsKeep": func(s *sandbox.Sandbox) {
			s.Apply("kubectl", onlyMetadata(`annotations: {helm.sh/resource-policy: keep}`))
		},
	} {
		for tool, strip := range strippers {
			t.Run(how+"/"+tool, func(t *testing.T) {
				for _, withKeeper := range []bool{true, false} {
					s := sandbox.WithKeeper(t, object.Settings{})
					control := func() {
						if withKeeper {
							s.Settle("db", "pvc/data")
							s.Settle(object.Unmanaged, "pvc/data")
						}
					}
					h := s.Install("db", sandbox.Claim())
					write(s)
					control()
					strip(s)
					control()
					s.Equal("the claim is guarded", withKeeper, s.Guarded("pvc/data"))
					if withKeeper {
						s.Check(h.Uninstall())
						control()
						s.Equal("the claim is guarded after the uninstall", true, s.Guarded("pvc/data"))
					}
				}
			})
		}
	}
}

func onlyMetadata(metadata string) string {
	return "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, " + metadata + "}}"
}

func TestOnlyItsWriterTakesBackAMarkFromAServerSideKubectl(t *testing.T) {
	const marked, inGit = `annotations: {keeper.dev/keep: "true"}`, "labels: {resourceset.fluxcd.controlplane.io/name: apps}"
	byKubectl := func(metadata ...string) func(*sandbox.Sandbox) {
		return func(s *sandbox.Sandbox) { s.Apply("kubectl", sandbox.Claim(metadata...)) }
	}
	byTool := func(metadata ...string) func(*sandbox.Sandbox) {
		return func(s *sandbox.Sandbox) { s.Apply("flux-operator", sandbox.Claim(append(metadata, inGit)...)) }
	}
	// The tool's first write makes it the owner of kubectl's fields, and changes none.
	takeOver := func(s *sandbox.Sandbox) {
		entries := s.Metadata("pvc/data").ManagedFields
		for i := range entries {
			entries[i].Manager = strings.Replace(entries[i].Manager, "kubectl", "flux-operator", 1)
		}
		s.Patch("pvc/data", "flux-operator", map[string]any{"metadata": map[string]any{"managedFields": entries}})
	}
	unmark := func(s *sandbox.Sandbox) { s.Annotate("pvc/data", "keeper.dev/keep-") }
	for name, c := range map[string]struct {
		steps []func(*sandbox.Sandbox)
		kept  bool
	}{
		"KubectlLeavesItOut":       {[]func(*sandbox.Sandbox){byKubectl()}, false},
		"ItWasGoneBeforeTheTool":   {[]func(*sandbox.Sandbox){byKubectl(), takeOver, byTool()}, false},
		"TheToolLeavesItOut":       {[]func(*sandbox.Sandbox){takeOver, byTool(), byTool()}, true},
		"APersonRemovesItThen":     {[]func(*sandbox.Sandbox){takeOver, byTool(), unmark}, false},
		"GitHasItAndThenRemovesIt": {[]func(*sandbox.Sandbox){takeOver, byTool(marked), byTool()}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := sandbox.WithKeeper(t, object.Settings{})
			for _, step := range append([]func(*sandbox.Sandbox){byKubectl(marked)}, c.steps...) {
				step(s)
				s.Settle(object.Unmanaged, "pvc/data")
			}
			s.Equal("the claim is guarded", c.kept, s.Guarded("pvc/data"))
			s.Equal("Keeper has left traces", c.kept, len(s.Traces("pvc/data")) > 0)
		})
	}
}

func TestEveryKeepComesBackAfterAReplacementAndAnUninstallThatKeeperMissed(t *testing.T) {
	for name, ask := range map[string]func(*sandbox.Sandbox){
		"Mark":   func(s *sandbox.Sandbox) { s.Annotate("pvc/data", mark) },
		"Label":  func(s *sandbox.Sandbox) { s.Label("pvc/data", mark) },
		"Policy": func(s *sandbox.Sandbox) { s.Create(sandbox.Policy("keep: [{kind: pvc}]")) },
		"StalePolicy": func(s *sandbox.Sandbox) {
			s.Create(sandbox.Policy("keep: [{kind: pvc}]"))
			s.Settle("db")
			s.Check(s.Delete("keeppolicy/databases"))
		},
		"Release": func(s *sandbox.Sandbox) {
			s.Create("{apiVersion: keeper.dev/v1alpha1, kind: Retention, metadata: {name: db}, spec: {keep: [{kind: pvc}]}}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := sandbox.WithKeeper(t, object.Settings{})
			h := s.Install("db", sandbox.Claim(), sandbox.Password(), sandbox.Config())
			ask(s)
			s.Settle("db")
			all := []string{"pvc/data", "secret/password", "configmap/config"}
			for _, name := range all[:2] {
				replaceMetadata(s, name, "kubectl-replace", nil)
			}
			s.Check(h.Uninstall())
			s.Settle("db")
			s.Equal("what is left", all[:2], existing(s, all...))
			s.Equal("the claim and the password are guarded", []bool{true, true}, []bool{s.Guarded(all[0]), s.Guarded(all[1])})
		})
	}
}
