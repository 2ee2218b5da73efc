// Package test holds a check of the suites in its folders.
package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// make test skips most controls. This keeps a promise from losing the last one under some tool.
func TestEachToolShowsEachPromise(t *testing.T) {
	for _, suite := range []string{"envtest", "flux", "fleet", "helmop"} {
		files, err := filepath.Glob(filepath.Join(suite, "*_test.go"))
		if err != nil {
			t.Fatal(err)
		}
		var source strings.Builder
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			source.Write(text)
		}
		for _, promise := range []string{"KeptObjectSurvives", "RemovalFinishes", "ReadyIsTrue", "KeepCanBeTakenBack", "KeeperIsQuiet"} {
			if call := "world.Shows(t, world." + promise + ")"; !strings.Contains(source.String(), call) {
				t.Errorf("no scenario in test/%s calls %s", suite, call)
			}
		}
	}
}
