// Package compat holds today's Keeper to what earlier releases have promised. Each has a folder in testdata:
//
//	surface.txt   what its manual showed, of which nothing goes without an upgrade step in CHANGELOG.md
//	guard.yaml    its admission policy, which holds the settings
//	stored/       a file for each story, with the objects as that release left them
//
// "make compat RELEASE=TAG" writes such a folder by running that release. Nobody edits one by hand.
package compat

import (
	"os"
	"path/filepath"
	"testing"

	"keeper.dev/keeper/test/internal/world"
)

// eachRelease runs a subtest for each release in the gate, with its folder.
func eachRelease(t *testing.T, test func(t *testing.T, folder string)) {
	t.Helper()
	t.Parallel()
	releases, err := os.ReadDir("testdata")
	if err != nil || len(releases) == 0 {
		t.Fatalf("testdata has no release: %v", err)
	}
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) { test(t, filepath.Join("testdata", release.Name())) })
	}
}

// begin starts a cluster of the test's own, without Keeper.
func begin(t *testing.T) *world.Story {
	t.Helper()
	if testing.Short() {
		t.Skip("starts a control plane; run without -short")
	}
	return &world.Story{T: t, World: world.Fresh(t), NS: "default"}
}

// in returns the story in a namespace that exists.
func in(s *world.Story, namespace string) *world.Story {
	return &world.Story{T: s.T, World: s.World, NS: namespace}
}

// install installs or updates Keeper. No kubelet will pull the image.
func install(s *world.Story, flags ...string) {
	s.Helper()
	s.Keeper(append([]string{"install", "--image=registry.invalid/keeper:test"}, flags...)...).OK()
	s.Bare = false
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
