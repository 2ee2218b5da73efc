package world

import (
	"strings"
	"sync"
	"testing"

	"keeper.dev/keeper/internal/testenv"
)

// Full reports whether this is `make test-full`, which adds the repeats and the long runs to `make test`.
func Full() bool { return testenv.Full() }

// OnlyInFull skips a test that repeats what another one in `make test` shows.
func OnlyInFull(t *testing.T) {
	t.Helper()
	if !Full() {
		t.Skip(testenv.OnlyInFull)
	}
}

// Rounds returns how often to do something: the first number in `make test`, the second in `make test-full`.
func Rounds(quick, full int) int {
	if Full() {
		return full
	}
	return quick
}

// Promise is one of the things that Keeper promises under every tool.
type Promise string

// The five promises. Each tool's suite has a scenario for each, which calls Shows.
const (
	KeptObjectSurvives Promise = "a kept object survives"
	RemovalFinishes    Promise = "the removal still finishes"
	ReadyIsTrue        Promise = "Ready is true"
	KeepCanBeTakenBack Promise = "a keep can be taken back"
	KeeperIsQuiet      Promise = "Keeper is quiet"
)

// Shows says that the test is a tool's scenario for a promise, so `make test` runs its control too.
func Shows(t *testing.T, promise Promise) {
	t.Helper()
	t.Log("this shows that", promise)
	AlwaysRepeat(t)
}

// repeated holds the names of the tests that have called AlwaysRepeat.
var repeated sync.Map

// AlwaysRepeat makes `make test` run the test's control, and each Helm, as `make test-full` does.
func AlwaysRepeat(t *testing.T) { repeated.Store(t.Name(), true) }

// SkipRepeat is OnlyInFull for a subtest that is a control or a second Helm, which AlwaysRepeat can ask for.
func SkipRepeat(t *testing.T) {
	t.Helper()
	for name := range repeated.Range {
		if strings.HasPrefix(t.Name(), name.(string)+"/") {
			return
		}
	}
	OnlyInFull(t)
}
