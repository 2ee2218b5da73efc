package world

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/internal/testenv/toolbox"
)

// Ran is a command that has ended.
type Ran struct {
	story          *Story
	line           string
	Stdout, Stderr string
	Code           int
}

// OK ends the test unless the command succeeded, and returns its standard output.
func (r Ran) OK() string {
	r.story.Helper()
	if r.Code != 0 {
		r.story.Fatalf("%s: exit %d\n%s%s", r.line, r.Code, r.Stdout, r.Stderr)
	}
	return r.Stdout
}

// Fails ends the test unless the command failed and said each of the phrases.
func (r Ran) Fails(phrases ...string) {
	r.story.Helper()
	if r.Code == 0 {
		r.story.Fatalf("%s succeeded, but should have failed\n%s%s", r.line, r.Stdout, r.Stderr)
	}
	r.story.Contains(r.Stderr, phrases...)
}

// Exec runs a program against the cluster, with more environment variables if any.
func (s *Story) Exec(env []string, binary string, args ...string) Ran {
	s.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.Context()), 2*patience)
	defer cancel()
	cmd := s.Command(ctx, binary, args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.Env = &stdout, &stderr, slices.Concat(cmd.Env, []string{testenv.LazyGC}, env)
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.Fatal(err)
	}
	return Ran{s, filepath.Base(binary) + " " + strings.Join(args, " "), stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Tool returns the path of a program of the toolbox.
func (s *Story) Tool(tool toolbox.Tool) string {
	s.Helper()
	path, err := toolbox.Path(context.WithoutCancel(s.Context()), tool)
	s.Check(err)
	return path
}

// Kubectl runs kubectl in the story's namespace.
func (s *Story) Kubectl(args ...string) Ran {
	s.Helper()
	return s.Exec(nil, s.Tool(toolbox.Kubectl), append([]string{"-n", s.NS}, args...)...)
}

// Keeper runs a command of Keeper's in the story's namespace.
func (s *Story) Keeper(args ...string) Ran {
	s.Helper()
	return s.Exec(nil, s.keeper, append([]string{"-n", s.NS}, args...)...)
}

// Apply applies YAML with kubectl. Objects without a namespace go into the story's.
func (s *Story) Apply(manifest string, flags ...string) {
	s.Helper()
	s.Kubectl(append([]string{"apply", "-f", s.File(manifest)}, flags...)...).OK()
}
