package record_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
)

const (
	claim = "---\n# Source: shop/templates/claim.yaml\napiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: data # <&>\n"
	// opening is the least that a record needs, less its last brace.
	opening = `{"name":"db","info":{"status":"deployed"}`
)

var sealed = []manifest.Edit{{Seal: manifest.SealEarly}}

// must turns an error into a panic, for steps that are not what a test is about.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func quote(text string) string { return string(must(json.Marshal(text))) }

// pack compresses less than Keeper does, so that tests notice a needless rewrite.
func pack(data string) []byte {
	var zipped bytes.Buffer
	w := must(gzip.NewWriterLevel(&zipped, gzip.BestSpeed))
	must(io.WriteString(w, data))
	must(0, w.Close())
	return base64.StdEncoding.AppendEncode(nil, zipped.Bytes())
}

func unpack(stored []byte) string {
	return string(must(io.ReadAll(must(gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(stored)))))))
}

// In these records MANIFEST and EVENT stand for the only bytes that an edit may change.
var shapes = map[string]struct{ reason, json string }{
	"Helm3": {
		reason: "Helm 3 writes a time that is not set as an empty string.",
		json: `{"name":"db","info":{"first_deployed":"2026-03-04T05:06:07Z","deleted":"","status":"deployed"},` +
			`"chart":{"metadata":{"name":"shop","version":"1.2.3","annotations":{"team":"shop"}},"lock":null,` +
			`"templates":[{"name":"templates/claim.yaml","data":"eA=="}],"values":{"size":1},"schema":null,"files":null},` +
			`"manifest":MANIFEST,"hooks":[{"name":"drain","kind":"Job","manifest":"kind: Job","events":["pre-upgrade",EVENT],` +
			`"last_run":{"started_at":"","completed_at":"","phase":""}}],"version":3,"namespace":"shop"}`,
	},
	"Helm4": {
		reason: "Helm 4 writes fields that Helm 3 lacks.",
		json: `{"name":"db","info":{"status":"deployed"},"chart":{"metadata":{"version":"1.2.3","annotations":{"team":"shop"}},` +
			`"templates":[{"name":"templates/claim.yaml","data":"eA==","modtime":"2026-03-04T05:06:07Z"}],"values":{"size":1}},` +
			`"manifest":MANIFEST,"hooks":[{"name":"drain","kind":"Job","manifest":"kind: Job","events":["pre-upgrade",EVENT],` +
			`"last_run":{"phase":""},"output_log_policies":["hook-failed"]}],"version":3,"namespace":"shop","apply_method":"ssa"}`,
	},
	"Unknown": {
		reason: "Another writer's order, spacing, escapes and numbers survive, as do fields with the same names further down.",
		json: ` { "next": {"manifest": "x", "hooks": [{"events": ["pre-delete"]}], "n": [1.0, 1e400, 12345678901234567890]},
			"hooks" : [ { "next": "<\u00e9\/>", "events" : [ "pre\u002dupgrade" , EVENT ], "name": "drain", "kind": "Job",
			"manifest": "kind: Job" } ], "manifest" :	MANIFEST , "version": 3, "namespace": "shop", "name": "db",
			"info": {"status": "deployed"}, "chart": {"metadata": {"annotations": {"team": "shop"}}} } `,
	},
}

func fill(shape, text, event string) string {
	return strings.NewReplacer("MANIFEST", quote(text), "EVENT", quote(event)).Replace(shape)
}

func TestDecode(t *testing.T) {
	want := &record.Release{
		Name: "db", Namespace: "shop", Revision: 3, Status: "deployed", ChartAnnotations: map[string]string{"team": "shop"},
		Hooks: []record.Hook{{Kind: "Job", Name: "drain", Events: []string{"pre-upgrade", "pre-delete"}}},
	}
	ignore := cmp.Options{cmpopts.IgnoreUnexported(*want), cmpopts.IgnoreFields(*want, "Inputs", "Manifest", "FirstDeployed")}
	for name, tc := range shapes {
		t.Run(name, func(t *testing.T) {
			data := fill(tc.json, claim, "pre-delete")
			// Helm also reads a record that is not compressed.
			for _, stored := range [][]byte{pack(data), base64.StdEncoding.AppendEncode(nil, []byte(data))} {
				if diff := cmp.Diff(want, must(record.Decode(stored)), ignore); diff != "" {
					t.Errorf("%s (-want +got):\n%s", tc.reason, diff)
				}
			}
		})
	}
}

func TestEncodeChangesNothingElse(t *testing.T) {
	sealedClaim := must(must(manifest.Parse(claim)).Render(sealed))
	for name, tc := range shapes {
		t.Run(name, func(t *testing.T) {
			stored := pack(fill(tc.json, claim, "pre-delete"))
			for _, step := range []struct {
				name        string
				edits       []manifest.Edit
				disarm      bool
				text, event string
			}{
				{"seal", sealed, false, sealedClaim, "pre-delete"},
				{"disarm", sealed, true, sealedClaim, "keeper.dev/pre-delete"},
				{"unseal", nil, true, claim, "keeper.dev/pre-delete"},
				{"arm", nil, false, claim, "pre-delete"},
			} {
				stored = must(must(record.Decode(stored)).Encode(step.edits, record.Disarm{Pre: step.disarm}))
				if diff := cmp.Diff(fill(tc.json, step.text, step.event), unpack(stored)); diff != "" {
					t.Fatalf("%s After %s (-want +got):\n%s", tc.reason, step.name, diff)
				}
			}
		})
	}
}

func TestEncodeWithNothingToDo(t *testing.T) {
	for name, tc := range map[string]struct{ reason, json string }{
		"NoManifest": {"Helm leaves out an empty manifest and empty hooks.", opening + `}`},
		"Nulls":      {"Null stands for nothing.", opening + `,"manifest":null,"hooks":null,"chart":{"templates":null}}`},
		"OtherHooks": {"Only pre-delete hooks are disarmed.", opening + `,"hooks":[null,{"events":["post-delete"]}]}`},
		"Escapes":    {"The manifest is not written anew.", opening + `,"manifest":"kind: \u0041 # <"}`},
	} {
		t.Run(name, func(t *testing.T) {
			stored := pack(tc.json)
			if diff := cmp.Diff(stored, must(must(record.Decode(stored)).Encode(nil, record.Disarm{Pre: true}))); diff != "" {
				t.Errorf("%s (-want +got):\n%s", tc.reason, diff)
			}
		})
	}
}

func TestHook(t *testing.T) {
	type answers struct{ PreDelete, PostDelete, Disarmed, Unfinished bool }
	for name, tc := range map[string]struct {
		reason, json string
		want         answers
	}{
		"NeverRun":  {"A hook that has not started is not unfinished.", `{"events":["pre-delete","post-delete"]}`, answers{PreDelete: true, PostDelete: true}},
		"Disarmed":  {"A disarmed hook does not run.", `{"events":["keeper.dev/pre-delete"]}`, answers{Disarmed: true}},
		"Succeeded": {"Only success finishes a hook.", `{"last_run":{"phase":"Succeeded"}}`, answers{}},
		"Failed":    {"A failed hook has work left.", `{"last_run":{"phase":"Failed"}}`, answers{Unfinished: true}},
		"Unknown":   {"So may one that Helm lost track of.", `{"last_run":{"phase":"Unknown"}}`, answers{Unfinished: true}},
	} {
		t.Run(name, func(t *testing.T) {
			h := must(record.Decode(pack(opening + `,"hooks":[` + tc.json + `]}`))).Hooks[0]
			if diff := cmp.Diff(tc.want, answers{h.PreDelete(), h.PostDelete(), h.Disarmed().Pre, h.Unfinished()}); diff != "" {
				t.Errorf("%s (-want +got):\n%s", tc.reason, diff)
			}
		})
	}
}

func TestInputs(t *testing.T) {
	base := fill(shapes["Helm4"].json, claim, "pre-delete")
	inputs := func(data string) string { return must(record.Decode(pack(data))).Inputs }
	for name, tc := range map[string]struct {
		reason, old, new string
		same             bool
	}{
		"Revision": {"A repeated upgrade has the same inputs.", `"version":3`, `"version":4`, true},
		"Manifest": {"A seal is not an input.", "name: data", "name: other", true},
		"ModTime":  {"Unpacking a chart again does not change it.", "2026-03-04", "2026-03-05", true},
		"Version":  {"This is another chart.", "1.2.3", "1.2.4", false},
		"Template": {"A chart from Git changes without a new version.", "eA==", "eQ==", false},
		"Defaults": {"So do its values.", `"size":1`, `"size":2`, false},
		"Values":   {"The user's values count.", `"version":3`, `"version":3,"config":{"size":2}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			if same := inputs(base) == inputs(strings.Replace(base, tc.old, tc.new, 1)); same != tc.same {
				t.Errorf("%s Same checksum: %t", tc.reason, same)
			}
		})
	}
}

func TestTheTimeOfTheInstall(t *testing.T) {
	for written, want := range map[string]time.Time{`"2026-03-04T06:06:07+01:00"`: time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC), `""`: {}, `7`: {}} {
		release := must(record.Decode(pack(`{"name": "db", "info": {"status": "deployed", "first_deployed": ` + written + `}}`)))
		if !release.FirstDeployed.Equal(want) {
			t.Errorf("%s gives %s, want %s", written, release.FirstDeployed, want)
		}
	}
}
