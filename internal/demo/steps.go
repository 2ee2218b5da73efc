package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv"
)

// A step takes a command line as words with spaces between. No shell reads it.

// say prints a paragraph of the story.
func (s *stage) say(format string, args ...any) {
	fmt.Fprintf(s.out, "\n"+format+"\n", args...)
}

// tell is say, unless the story has already gone wrong.
func (s *stage) tell(paragraph string) {
	if s.err == nil {
		s.say("%s", paragraph)
	}
}

// expect ends the story unless the claim is true.
func (s *stage) expect(holds bool, claim string) {
	if s.err == nil && !holds {
		s.err = fmt.Errorf("the story expects that %s, and that is not so", claim)
	}
}

// ask runs a command unseen, and returns its standard output.
func (s *stage) ask(ctx context.Context, line string) string {
	if s.err != nil {
		return ""
	}
	var stderr strings.Builder
	cmd := s.command(ctx, line)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		s.err = fmt.Errorf("%s: %w\n%s", line, err, &stderr)
	}
	return string(stdout)
}

// do prints a command and runs it.
func (s *stage) do(ctx context.Context, line string) string {
	s.indent("  $ ", line)
	return s.ask(ctx, line)
}

// show is do, and prints the output too.
func (s *stage) show(ctx context.Context, line string) { s.indent("  ", s.do(ctx, line)) }

// showSaying is show for a command whose output has to have the phrase.
func (s *stage) showSaying(ctx context.Context, line, phrase string) {
	output := s.do(ctx, line)
	s.indent("  ", output)
	s.expect(strings.Contains(output, phrase), fmt.Sprintf("%s says %q", line, phrase))
}

// showFailure is show for a command that has to fail with the phrase.
func (s *stage) showFailure(ctx context.Context, line, phrase string) {
	if s.err != nil {
		return
	}
	s.indent("  $ ", line)
	output, err := s.command(ctx, line).CombinedOutput()
	s.indent("  ", string(output))
	s.expect(err != nil && strings.Contains(string(output), phrase), fmt.Sprintf("%s fails with %q", line, phrase))
}

// startController runs Keeper's controller under its own service account, until the cluster stops.
func (s *stage) startController(ctx context.Context, line string) {
	if s.err != nil {
		return
	}
	s.indent("  $ ", line+" &")
	var kubeconfig string
	if kubeconfig, s.err = s.cluster.ServiceAccountKubeconfig(ctx, object.Namespace, "keeper"); s.err != nil {
		return
	}
	cmd := s.command(context.WithoutCancel(ctx), line)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+kubeconfig)
	s.controller, s.err = s.cluster.Spawn("keeper", cmd)
}

func (s *stage) command(ctx context.Context, line string) *exec.Cmd {
	words := strings.Fields(line)
	cmd := s.cluster.Command(ctx, filepath.Join(s.bin, words[0]), words[1:]...)
	cmd.Dir = testenv.RepoRoot()
	return cmd
}

func (s *stage) indent(prefix, text string) {
	if s.err != nil {
		return
	}
	for line := range strings.Lines(strings.TrimSpace(text)) {
		fmt.Fprintln(s.out, strings.TrimRight(prefix+line, " \n"))
	}
}
