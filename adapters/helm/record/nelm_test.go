package record_test

import (
	"fmt"
	"testing"

	"keeper.dev/keeper/adapters/helm/record"
)

func TestByNelm(t *testing.T) {
	const nelms = "# Source: app/templates/a.yaml\napiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n"
	for name, c := range map[string]struct {
		reason, info, manifest string
		want                   bool
	}{
		"Nelm":         {"It writes no description and no first separator.", ``, nelms, true},
		"Helm":         {"It writes both.", `,"description":"Install complete"`, "---\n" + nelms, false},
		"PostRendered": {"A post-renderer may drop the separator.", `,"description":"Upgrade complete"`, nelms, false},
		"Undescribed":  {"Another program may leave the description out.", ``, "---\n" + nelms, false},
		"Mapped":       {"mapkubeapis describes its copy.", `,"description":"Kubernetes deprecated API upgrade - DO NOT rollback from this version"`, nelms, true},
		"Uninstalling": {"The default uninstall describes the record, and notes its phase.", `,"description":"Deletion in progress","last_phase":"uninstall"`, nelms, true},
	} {
		t.Run(name, func(t *testing.T) {
			release := must(record.Decode(pack(fmt.Sprintf(`{"name":"db","version":1,"info":{"status":"deployed"%s},"manifest":%s}`, c.info, quote(c.manifest)))))
			if got := release.ByNelm(); got != c.want {
				t.Errorf("%s\nByNelm() = %t", c.reason, got)
			}
		})
	}
}
