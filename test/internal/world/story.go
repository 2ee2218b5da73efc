package world

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"keeper.dev/keeper/internal/testenv/toolbox"
)

const (
	// patience bounds each wait. It is far above what a healthy run needs.
	patience     = 2 * time.Minute
	pollInterval = 50 * time.Millisecond
)

// Story is one test in a namespace of its own. A step that fails ends the test.
type Story struct {
	*testing.T
	*World
	NS string
}

// Story makes a namespace for the test. It is left behind, as the cluster is thrown away.
func (w *World) Story(t *testing.T) *Story {
	t.Helper()
	s := w.StoryIn(t, fmt.Sprintf("story-%d", w.stories.Add(1)))
	t.Cleanup(func() {
		if t.Failed() && w.Controller != nil {
			for line := range strings.Lines(w.Controller.Log()) {
				if strings.Contains(line, s.NS+"/") {
					t.Log(strings.TrimSpace(line))
				}
			}
		}
	})
	return s
}

// StoryIn is Story with a namespace of the given name.
func (w *World) StoryIn(t *testing.T, namespace string) *Story {
	t.Helper()
	s := &Story{T: t, World: w, NS: namespace}
	s.Check(w.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}))
	return s
}

// Beside returns the same story in a second namespace.
func (s *Story) Beside(suffix string) *Story { return s.StoryIn(s.T, s.NS+"-"+suffix) }

// Check ends the test on an error.
func (s *Story) Check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// Poll waits until the condition returns nil, and returns its last error if it never does.
func Poll(ctx context.Context, condition func() error) error {
	var last error
	if err := wait.PollUntilContextTimeout(ctx, pollInterval, patience, true, func(context.Context) (bool, error) {
		last = condition()
		return last == nil, nil
	}); err != nil {
		return fmt.Errorf("gave up waiting: %w", last)
	}
	return nil
}

// Eventually waits until the condition returns nil.
func (s *Story) Eventually(condition func() error) {
	s.Helper()
	s.Check(Poll(s.Context(), condition))
}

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

// Contains ends the test unless the text has each of the phrases.
func (s *Story) Contains(text string, phrases ...string) {
	s.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			s.Fatalf("%q is missing from:\n%s", phrase, text)
		}
	}
}

// Exec runs a program against the cluster, with more environment variables if any.
func (s *Story) Exec(env []string, binary string, args ...string) Ran {
	s.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.Context()), 2*patience)
	defer cancel()
	cmd := s.Command(ctx, binary, args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.Env = &stdout, &stderr, append(cmd.Env, env...)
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

// File stores text for the length of the test, and returns the path.
func (s *Story) File(text string) string {
	s.Helper()
	path := filepath.Join(s.TempDir(), "file.yaml")
	s.Check(os.WriteFile(path, []byte(text), 0o600))
	return path
}
