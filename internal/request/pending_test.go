package request_test

import (
	"context"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// killHelm ends an operation of Helm's as soon as its record has the status.
func killHelm(h *sandbox.Helm, status string, operation func() error) {
	h.Meanwhile = func() {
		for _, written := range h.Statuses {
			if written == status {
				runtime.Goexit()
			}
		}
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = operation() // the caller checks the record
	}()
	<-ended
	h.Meanwhile = func() {}
}

func TestNoReleaseThatAKilledHelmLeftPendingBlocksUnkeepAll(t *testing.T) {
	for _, story := range []string{"other pending-install", "other pending-upgrade", "other pending-rollback", "db pending-upgrade", "db pending-rollback"} {
		for keptBy, metadata := range map[string]string{"a mark": "labels: {}", "the chart too": sandbox.HelmKeep} {
			t.Run(story+" and "+keptBy, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					s := sandbox.WithKeeper(t, object.Settings{})
					name, status, _ := strings.Cut(story, " ")
					chart := sandbox.Chart(sandbox.Claim(metadata), sandbox.Password())
					p := pinning{s, s.Install("db", chart)}
					p.keep(pinned, 0)
					h := p.helm
					if name != "db" {
						h, chart = s.Helm(name), sandbox.Config()
					}
					if name != "db" && status != "pending-install" {
						s.Check(h.Install(chart))
					}
					switch status {
					case "pending-install":
						killHelm(h, status, func() error { return h.Install(chart) })
					case "pending-upgrade":
						killHelm(h, status, func() error { return h.Upgrade(chart) })
					default:
						s.Check(h.Upgrade(chart))
						killHelm(h, status, h.Rollback)
					}
					history := h.History()
					s.Equal("the release's status", status, history[len(history)-1].Info.Status)
					s.Equal("whether the Namespace is guarded before", true, s.Guarded("namespace/shop"))

					ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
					defer cancel()
					_, err := p.session().Unkeep(ctx, request.Targets{Namespace: s.Namespace}, metadata == sandbox.HelmKeep)
					s.Check(err)
					for _, freed := range []string{"namespace/shop", pinned, "secret/password"} {
						s.Equal("whether "+freed+" is guarded", false, s.Guarded(freed))
					}
				})
			})
		}
	}
}
