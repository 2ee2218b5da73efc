package request_test

import (
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

func TestAnUnkeepPassesOverWhatIsAbsentOnlyIfToldTo(t *testing.T) {
	s := sandbox.WithKeeper(t, object.Settings{})
	s.Create(sandbox.Config())
	s.Annotate("configmap/config", "keeper.dev/keep=true")
	var warnings []string
	open := func(forbidden ...string) *request.Session {
		session := &request.Session{Client: s.Connect(sandbox.Forbid(forbidden...)), Warn: func(message string) { warnings = append(warnings, message) }}
		s.Check(session.Open(t.Context()))
		return session
	}
	for name, c := range map[string]struct {
		targets request.Targets
		freed   int
	}{
		"Release":   {targets: request.Targets{Releases: []object.AppKey{{Namespace: "shop", Name: "gone"}}}},
		"Namespace": {targets: request.Targets{Namespace: "gone"}},
		"Objects":   {request.Targets{Objects: []object.Ref{s.Ref("pvc/gone"), s.Ref("configmap/config")}}, 1},
	} {
		if _, err := open().Unkeep(t.Context(), c.targets, false); err == nil {
			t.Errorf("%s: it is passed over unasked", name)
		}
		warnings, c.targets.MayBeAbsent = nil, true
		if done, err := open().Unkeep(t.Context(), c.targets, false); err != nil || len(done) != c.freed || len(warnings) == 0 {
			t.Errorf("%s: got %v, %v and the warnings %q", name, done, err, warnings)
		}
	}
	unread := request.Targets{Objects: []object.Ref{s.Ref("pvc/gone")}, MayBeAbsent: true}
	if _, err := open("list persistentvolumeclaims").Unkeep(t.Context(), unread, false); err == nil {
		t.Error("what cannot be read is taken for absent")
	}
}
