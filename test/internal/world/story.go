package world

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// patience bounds each wait. It is far above what a healthy run needs.
	patience = 2 * time.Minute
	// These bound the time between two polls.
	shortestPause, longestPause = 40 * time.Millisecond, 500 * time.Millisecond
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
// The longer it has waited, the less often it asks: on a busy machine, the API server would do little but answer polls.
func Poll(ctx context.Context, condition func() error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var last error
	pauses := wait.Backoff{Duration: shortestPause, Factor: 1.4, Cap: longestPause, Steps: math.MaxInt}
	if err := pauses.DelayFunc().Until(ctx, true, true, func(context.Context) (bool, error) {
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

// Contains ends the test unless the text has each of the phrases.
func (s *Story) Contains(text string, phrases ...string) {
	s.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			s.Fatalf("%q is missing from:\n%s", phrase, text)
		}
	}
}

// File stores text for the length of the test, and returns the path.
func (s *Story) File(text string) string {
	s.Helper()
	path := filepath.Join(s.TempDir(), "file.yaml")
	s.Check(os.WriteFile(path, []byte(text), 0o600))
	return path
}
