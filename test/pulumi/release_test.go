//go:build pulumi

package pulumi

import (
	"os"
	"path/filepath"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestReleaseKeepsThroughAScript(t *testing.T) {
	withFilter(t, func(s stack) {
		args := []string{"-release"}
		if !s.control {
			script := filepath.Join(s.TempDir(), "keep.sh")
			s.Check(os.WriteFile(script, []byte("#!/bin/sh\nexec keeper post-render --kind=pvc\n"), 0o700))
			args = append(args, script)
		}
		s.up(world.Values{}, args...).OK()
		s.destroyKeeps([]object.Ref{s.claim(), s.secret()}, s.config())
		s.NoRecords("app")
	})
}
