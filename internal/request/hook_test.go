package request_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/discard"
	"keeper.dev/keeper/internal/request"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// editRecord changes a stored revision.
func editRecord(s *sandbox.Sandbox, name string, edit func(map[string]any)) {
	u, err := s.API.Get(s.Context(), s.Address(name))
	s.Check(err)
	text, _, _ := unstructured.NestedString(u.Object, "data", "release")
	raw := []byte(text)
	for range 2 {
		raw, err = base64.StdEncoding.DecodeString(string(raw))
		s.Check(err)
	}
	r, err := gzip.NewReader(bytes.NewReader(raw))
	s.Check(err)
	var release map[string]any
	s.Check(json.NewDecoder(r).Decode(&release))
	edit(release)
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	s.Check(json.NewEncoder(w).Encode(release))
	s.Check(w.Close())
	e := base64.StdEncoding.EncodeToString
	status, _, _ := unstructured.NestedString(release, "info", "status")
	s.Patch(name, "helm", map[string]any{
		"data": map[string]any{"release": e([]byte(e(out.Bytes())))}, "metadata": map[string]any{"labels": map[string]any{"status": status}},
	})
}

// becameHook has a kept claim, whose password the newest revision makes a hook.
func becameHook(t *testing.T) pinning {
	t.Helper()
	s := sandbox.WithKeeper(t, object.Settings{})
	p := pinning{s, s.Install("db", sandbox.Claim(), sandbox.Password())}
	p.keep(pinned, 0)
	s.Check(p.helm.Upgrade(sandbox.Claim()))
	editRecord(s, p.helm.Record(2), func(r map[string]any) {
		r["hooks"] = []any{map[string]any{"name": "password", "kind": "Secret", "path": "x.yaml", "events": []string{"pre-upgrade"},
			"manifest": sandbox.Password("annotations: {helm.sh/hook: pre-upgrade}"), "last_run": map[string]any{"phase": ""}}}
	})
	s.Settle("db", "secret/password")
	s.Equal("the password is kept", true, s.Guarded("secret/password"))
	return p
}

func TestUnkeepTellsOfAReplacement(t *testing.T) {
	const password = "secret/password"
	for _, named := range []string{password, pinned, "release"} {
		t.Run(named, func(t *testing.T) {
			p := becameHook(t)
			session, warnings := p.session(), ""
			session.Warn = func(w string) { warnings += w }
			targets := p.release()
			if named != "release" {
				targets = request.Targets{Objects: []object.Ref{p.Ref(named)}}
			}
			_, err := session.Unkeep(t.Context(), targets, false)
			refused := named == password
			p.Equal("it fails, the password is guarded, it warns", []bool{refused, refused, !refused},
				[]bool{err != nil, p.Guarded(password), strings.Contains(warnings, "will replace it")})
		})
	}
}

func TestDiscardTakesWhatARemovedReleaseWouldHaveReplaced(t *testing.T) {
	p := becameHook(t)
	editRecord(p.Sandbox, p.helm.Record(2), func(r map[string]any) { p.Check(unstructured.SetNestedField(r, "uninstalled", "info", "status")) })
	p.Settle("db", "secret/password")
	plan, err := discard.Prepare(t.Context(), p.session(), discard.Request{Namespace: "shop", Releases: []object.AppKey{p.Key("db")}})
	p.Check(err)
	p.Check(plan.Run(t.Context()))
	p.Equal("the password is gone", true, p.Metadata("secret/password") == nil)
}
