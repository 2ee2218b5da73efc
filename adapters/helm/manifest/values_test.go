package manifest_test

import (
	"maps"
	"testing"

	"keeper.dev/keeper/adapters/helm/manifest"
)

func secret(name string) string {
	return "apiVersion: v1\nkind: Secret\nmetadata:\n  name: " + name + "\n"
}

func TestValuesShowWhatChanged(t *testing.T) {
	values := func(text string) map[string]uint64 {
		return must(manifest.Parse(text)).Entries()[0].Document().Values
	}
	before := values(secret("a") + "data: {password: " + encoded("hunter2") + "}\n")
	for name, tc := range map[string]struct {
		reason, body string
		same         bool
	}{
		"StringData": {"Both fields give the same bytes.", "stringData: {password: hunter2}\n", true},
		"Both":       {"The API server lets stringData win.", "data: {password: eA==}\nstringData: {password: hunter2}\n", true},
		"Folded":     {"Base64 may span lines.", "data:\n  password: |\n    aHVu\n    dGVyMg==\n", true},
		"Changed":    {"This is a new password.", "stringData: {password: hunter3}\n", false},
		"Renamed":    {"The old key is gone.", "stringData: {secret: hunter2}\n", false},
	} {
		if same := maps.Equal(before, values(secret("a")+tc.body)); same != tc.same {
			t.Errorf("%s: %s The values are the same: %t", name, tc.reason, same)
		}
	}
	if got := values(configMap("a") + "data: {k: v}\n"); got != nil {
		t.Errorf("a ConfigMap has the values %v", got)
	}
}
