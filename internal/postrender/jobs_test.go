package postrender_test

import (
	"strings"
	"testing"

	"keeper.dev/keeper/internal/postrender"
)

func TestAPolicyKeepsAJobThatExpiresOnlyByItsKind(t *testing.T) {
	for entry, kept := range map[string]string{"{}": "Job/lasting", "{kind: all}": "Job/lasting", "{name: '*'}": "Job/lasting", "{kind: job}": "Job/migrate Job/lasting"} {
		policies, err := postrender.ReadPolicies(strings.NewReader(policy("KeepPolicy", "", "{keep: ["+entry+"]}")))
		if err != nil {
			t.Fatal(err)
		}
		t.Run(entry, choice{input: expiring + doc("batch/v1", "Job", "lasting", ""), options: postrender.Options{Policies: policies}, kept: strings.Fields(kept)}.run)
	}
}
