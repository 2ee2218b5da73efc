package toolbox

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"sync"
)

// Found at start-up, before a test can change the working directory.
var repoRoot = findRepoRoot()

// RepoRoot returns the top of the checkout that the program was started in,
// or "." if it was started outside one.
func RepoRoot() string { return repoRoot }

func findRepoRoot() string {
	dir, err := os.Getwd()
	if err != nil {
		return "."
	}
	// The nearest go.mod might be a tool's, so look for this package instead.
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "internal", "testenv", "toolbox")); err == nil {
			return dir
		}
	}
	return "."
}

type program struct {
	pkg  string
	race bool
}

// built has the path of each program that this process has built. Asking go build again would take a second.
var built sync.Map

// Build compiles a main package of this repository, such as ./cmd/keeper, into
// the cache. The file is named after the package's last element.
func Build(ctx context.Context, pkg string, race bool) (string, error) {
	name, this := path.Base(pkg), program{pkg, race}
	if file, done := built.Load(this); done {
		return file.(string), nil
	}
	e, err := acquire(ctx, name, RepoRoot(), pkg, fmt.Sprint(race))
	if err != nil {
		return "", fmt.Errorf("build %s: %w", pkg, err)
	}
	defer e.release()

	// Only go build knows whether the sources changed, and it is quick if not.
	file := filepath.Join(e.dir, name)
	// Symbols and DWARF take most of the linker's time, and stack traces need neither.
	build := goCommand(ctx, RepoRoot(), "build", fmt.Sprint("-race=", race), "-ldflags", "-s -w", "-o", file, pkg)
	if race {
		build.Env = append(build.Env, "CGO_ENABLED=1")
	}
	if err := e.run(build); err != nil {
		return "", fmt.Errorf("build %s: %w", pkg, err)
	}
	built.Store(this, file)
	return file, nil
}
