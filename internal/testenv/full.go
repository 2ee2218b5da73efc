package testenv

import "os"

// OnlyInFull is the reason to give for skipping a test unless Full.
const OnlyInFull = "only make test-full runs this, or go test with KEEPER_FULL=1"

// Full reports whether this is `make test-full`, which adds the repeats and the long runs to `make test`.
func Full() bool { return os.Getenv("KEEPER_FULL") == "1" }
