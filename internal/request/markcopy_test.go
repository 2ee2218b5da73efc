package request_test

import (
	"fmt"
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

func TestEachSortOfMarkFromKubectlOutlastsAMoveIntoGit(t *testing.T) {
	past := "until 1999-01-01T00:00:00Z"
	for name, c := range map[string]struct{ byKubectl, inGit string }{
		"Plain":         {keepIt, ""},
		"Label":         {`labels: {keeper.dev/keep: "true"}`, ""},
		"Prune":         {`annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}`, ""},
		"PruneInGit":    {`annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}`, `annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}`},
		"Argo":          {`annotations: {argocd.argoproj.io/sync-options: "Prune=false,Delete=false"}`, ""},
		"HelmKeep":      {sandbox.HelmKeep, ""},
		"HelmKeepInGit": {sandbox.HelmKeep, sandbox.HelmKeep},
		"GitSaysNo":     {keepIt, `annotations: {keeper.dev/keep: "false"}`},
		"PinAndLasting": {`annotations: {keeper.dev/keep: "` + past + `"}, labels: {keeper.dev/keep: "true"}`, ""},
	} {
		for _, how := range []string{"kubectl", "kubectl-client-side-apply"} {
			for _, origin := range []string{"NoApp", "Release"} {
				t.Run(name+"/"+how+"/"+origin, func(t *testing.T) {
					s := sandbox.WithKeeper(t, object.Settings{})
					var h *sandbox.Helm
					if origin == "Release" {
						h = s.Install("db", sandbox.Claim())
						s.Apply(how, "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, "+c.byKubectl+"}}")
					} else {
						s.Apply(how, sandbox.Claim(c.byKubectl))
					}
					k := newApplier(s, "apps")
					k.seen = []string{pinned}
					settle := func() { s.Settle("db", pinned); k.settle(); s.Settle("db", pinned) }
					settle()
					s.Equal("at first it is guarded", true, s.Guarded(pinned))
					k.apply(pinned, sandbox.Claim(k.sign(), c.inGit))
					settle()
					s.Equal("after Flux's first apply it is guarded", true, s.Guarded(pinned))
					s.Equal("the copy", "", s.Metadata(pinned).Annotations[object.MarkCopyKey])
					if h != nil {
						s.Check(h.Uninstall())
						settle()
						s.Equal("after the uninstall it is there and guarded", true, s.Guarded(pinned))
					}
					_, err := pinning{s, h}.session().Unkeep(t.Context(), request.Targets{Objects: []object.Ref{s.Ref(pinned)}}, false)
					s.Check(err)
					settle()
					s.Equal("after unkeep it is guarded", false, s.Guarded(pinned))
				})
			}
		}
	}
}

func TestKeeperLeavesATagThatWasExportedIntoGit(t *testing.T) {
	for _, how := range []string{"kubectl", "kubectl-client-side-apply"} {
		t.Run(how, func(t *testing.T) {
			s := sandbox.WithKeeper(t, object.Settings{})
			s.Apply(how, sandbox.Claim(keepIt))
			s.Settle(object.Unmanaged, pinned)
			var notes []string
			exported := s.Metadata(pinned).Annotations
			for key, value := range exported {
				notes = append(notes, fmt.Sprintf("%s: %q", key, value))
			}
			k := newApplier(s, "apps")
			drifts := 0
			for range 4 {
				k.apply(pinned, sandbox.Claim(k.sign(), "annotations: {"+strings.Join(notes, ", ")+"}"))
				k.settle()
				for key, value := range exported {
					if s.Metadata(pinned).Annotations[key] != value {
						drifts++
					}
				}
			}
			s.Equal("the times that Keeper has undone Git", 0, drifts)
		})
	}
}
