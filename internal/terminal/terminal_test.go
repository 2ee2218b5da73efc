package terminal

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestAFileGetsPlainTextAndNoBar(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	if got := Of(file); got != (Screen{}) {
		t.Errorf("screen = %+v, want none", got)
	}
	bar := NewProgress(file, "Reading")
	bar.Add(1)
	bar.Step()
	bar.Close()
	if bar != nil {
		t.Error("a file got a bar")
	}
}

func TestColourFollowsTheEnvironment(t *testing.T) {
	for name, c := range map[string]struct {
		env  map[string]string
		want string
	}{
		"Terminal": {map[string]string{"TERM": "xterm"}, "\x1b[31mgone\x1b[0m"},
		"NoColor":  {map[string]string{"TERM": "xterm", "NO_COLOR": "1"}, "gone"},
		"Dumb":     {map[string]string{"TERM": "dumb"}, "gone"},
	} {
		if got := describe(80, func(key string) string { return c.env[key] }).Paint(Red, "gone"); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWrapKeepsWordsWhole(t *testing.T) {
	const text = "the claim PersistentVolumeClaim/data-postgres-primary-0 goes with its release, and so does its volume"
	want := []string{"the claim", "PersistentVolumeClaim/data-postgres-primary-0", "goes with its release, and so does", "its volume"}
	if diff := cmp.Diff(want, Screen{Width: 40}.Wrap(text, 4)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{text}, Screen{}.Wrap(text, 4)); diff != "" {
		t.Error(diff)
	}
}

func TestTheBarWaitsAndIsErased(t *testing.T) {
	var out bytes.Buffer
	bar := &Progress{out: &out, label: "Read", width: 21, from: time.Now().Add(time.Hour)}
	bar.Add(4)
	if out.Len() > 0 {
		t.Errorf("a short scan printed %q", out.String())
	}
	bar.from = time.Time{}
	bar.Step()
	bar.Close()
	if want := "\rRead [======        \r                    \r"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
