package world

import (
	"os"
	"testing"
)

// Full reports whether this is `make test-full`, which adds the repeats and the long runs to `make test`.
func Full() bool { return os.Getenv("KEEPER_FULL") == "1" }

// OnlyInFull skips a test that repeats what another one in `make test` shows.
func OnlyInFull(t *testing.T) {
	t.Helper()
	if !Full() {
		t.Skip("only make test-full runs this, or go test with KEEPER_FULL=1")
	}
}
