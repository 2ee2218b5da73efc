package main

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"keeper.dev/keeper/internal/testenv"
)

// A session is the demo as a terminal runs it: in a process group of its own.
type session struct {
	*testing.T
	cmd *exec.Cmd
	// tmp is its TMPDIR, which the command line of each of its servers names.
	tmp, log string
	done     chan struct{}
}

func needControlPlane(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("starts a control plane; run without -short")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func launch(t *testing.T, env []string, args ...string) *session {
	t.Helper()
	needControlPlane(t)
	binary, err := testenv.Build(t.Context(), "./internal/demo")
	must(t, err)
	s := &session{T: t, cmd: exec.Command(binary, args...), tmp: t.TempDir(), log: filepath.Join(t.TempDir(), "log"), done: make(chan struct{})}
	log, err := os.Create(s.log)
	must(t, err)
	s.cmd.Stdout, s.cmd.Stderr = log, log
	s.cmd.Env = append(append(os.Environ(), "TMPDIR="+s.tmp), env...)
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, s.cmd.Start())
	must(t, log.Close())
	go func() {
		_ = s.cmd.Wait() // ends reads the exit code
		close(s.done)
	}()
	t.Cleanup(func() {
		_ = s.cmd.Process.Signal(os.Interrupt) // it has ended, unless the test failed
		<-s.done
	})
	return s
}

func (s *session) output() string {
	text, err := os.ReadFile(s.log)
	must(s.T, err)
	return string(text)
}

// processes lists the command lines that name the demo's temporary folder.
func (s *session) processes() (lines string) {
	all, err := exec.Command("ps", "-A", "-ww", "-o", "args=").Output()
	must(s.T, err)
	for line := range strings.Lines(string(all)) {
		if strings.Contains(line, s.tmp) {
			lines += line
		}
	}
	return lines
}

// await waits until what look returns has the phrase.
func (s *session) await(look func() string, phrase string) {
	s.Helper()
	must(s.T, wait.PollUntilContextCancel(s.Context(), 100*time.Millisecond, true, func(context.Context) (bool, error) {
		select {
		case <-s.done:
			s.Fatalf("the demo ended before %q:\n%s", phrase, s.output())
		default:
		}
		return strings.Contains(look(), phrase), nil
	}))
}

func (s *session) pressCtrlC() { must(s.T, syscall.Kill(-s.cmd.Process.Pid, syscall.SIGINT)) }

// ends waits for the demo to exit with the code, and asserts that it left nothing behind.
func (s *session) ends(code int) {
	s.Helper()
	<-s.done
	if got := s.cmd.ProcessState.ExitCode(); got != code {
		s.Errorf("exit %d, want %d:\n%s", got, code, s.output())
	}
	// A compiler that had the same Ctrl-C may not have been scheduled yet.
	if wait.PollUntilContextTimeout(s.Context(), 100*time.Millisecond, 10*time.Second, true, func(context.Context) (bool, error) {
		return s.processes() == "", nil
	}) != nil {
		s.Errorf("processes are left:\n%s", s.processes())
	}
	files, err := os.ReadDir(s.tmp)
	must(s.T, err)
	if len(files) > 0 {
		s.Errorf("temporary files are left: %v", files)
	}
}

// toldTheStory asserts that the output has each step, in order.
func (s *session) toldTheStory() {
	s.Helper()
	rest := s.output()
	s.Log(rest)
	for _, phrase := range []string{
		"$ " + mark, "$ " + preview, "DATA LOSS", "$ " + uninstall, "not found", "The volume is lost",
		"$ keeper install", "$ " + mark, "$ " + preview, "sealed", "$ " + uninstall, "The volume is kept", "keeper unkeep",
		"$ " + deleteShop, "Trashed", "$ " + restoreShop, "$ " + installShop, "The same file is on its disk: " + order, "Stopping",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			s.Fatalf("%q is missing, or out of order", phrase)
		}
	}
}

// onlyInFull leaves make test with the one story that covers the most, as each starts a control plane.
func onlyInFull(t *testing.T) {
	t.Helper()
	if !testenv.Full() {
		t.Skip(testenv.OnlyInFull)
	}
}

func TestTheStory(t *testing.T) {
	onlyInFull(t)
	s := launch(t, nil)
	s.ends(0)
	s.toldTheStory()
}

func TestAStoryThatGoesOtherwiseFails(t *testing.T) {
	onlyInFull(t)
	needControlPlane(t)
	s, err := newStage(t.Context(), io.Discard)
	must(t, err)
	t.Cleanup(func() { must(t, s.cluster.Stop()) })
	// With Keeper there from the start, the first act cannot lose its volume.
	err = s.play(t.Context(), startKeeper, loseTheVolume)
	if err == nil || !regexp.MustCompile("Helm alone deletes the marked claim|says \"DATA LOSS\"|^"+uninstall).MatchString(err.Error()) {
		t.Fatalf("play() = %v, want a failure at the preview or the uninstall", err)
	}
}

func TestCtrlC(t *testing.T) {
	onlyInFull(t)
	t.Run("WhileBuilding", func(t *testing.T) {
		// With an empty cache there is something to compile.
		s := launch(t, []string{"GOCACHE=" + t.TempDir()})
		s.await(s.processes, "compile")
		s.pressCtrlC()
		s.ends(exitInterrupted)
	})
	t.Run("WhileStarting", func(t *testing.T) {
		s := launch(t, nil)
		s.await(s.processes, "--etcd-servers")
		s.pressCtrlC()
		s.ends(exitInterrupted)
	})
	t.Run("TwiceInTheStory", func(t *testing.T) {
		s := launch(t, nil)
		s.await(s.output, "3. With Keeper")
		s.pressCtrlC()
		s.await(s.output, "Stopping")
		s.pressCtrlC()
		s.ends(exitInterrupted)
	})
}

func TestStayLeavesAClusterToTryUntilCtrlC(t *testing.T) {
	s := launch(t, nil, "--stay")
	s.await(s.output, "Press Ctrl-C")
	_, invitation, _ := strings.Cut(s.output(), "in this folder:")
	commands, _, _ := strings.Cut(invitation, "Press Ctrl-C")

	// The commands are pasted as they stand. The uninstall then takes the claim and leaves the Secret.
	shell := exec.CommandContext(t.Context(), "sh", "-ec", commands+"kubectl wait pvc/db-data --for=delete\nkubectl get configmap/db-config")
	shell.Dir, shell.Env = testenv.RepoRoot(), []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	if out, err := shell.CombinedOutput(); err != nil {
		t.Fatalf("%s%v\n%s", commands, err, out)
	}
	s.pressCtrlC()
	s.ends(0)
	s.toldTheStory()
}
