// Package version says which build of Keeper this is.
package version

import (
	"cmp"
	"runtime/debug"
)

// Unreleased is the version of a build that has no other.
const Unreleased = "v0.0.0-dev"

// stamped is set by the linker in a packaged build.
var stamped string

// Get returns the packaged version, or else the one that the Go toolchain recorded.
func Get() string {
	recorded := ""
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		recorded = info.Main.Version
	}
	return cmp.Or(stamped, recorded, Unreleased)
}
