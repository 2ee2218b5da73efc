package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// LazyGC is for a Go program's environment. It trades memory for the processor time that the suites are short of.
const LazyGC = "GOGC=400"

// Command returns a command that talks to the cluster as its admin, and neither
// reads nor writes the user's own Helm and kubectl settings. To override a
// variable, append to Env.
func (c *Cluster) Command(ctx context.Context, binary string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, binary, args...)
	// Variables such as HELM_KUBEAPISERVER would win over the kubeconfig.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "HELM_") || strings.HasPrefix(variable, "KUBE") || strings.HasPrefix(variable, "XDG_")
	})
	cmd.Env = append(cmd.Env,
		"KUBECONFIG="+c.Kubeconfig,
		"HOME="+c.path("home"),
		"KUBECACHEDIR="+c.path("home", "kube-cache"),
		"HELM_CACHE_HOME="+c.path("home", "helm-cache"),
		"HELM_CONFIG_HOME="+c.path("home", "helm-config"),
		"HELM_DATA_HOME="+c.path("home", "helm-data"),
		c.raceSettings(),
	)
	c.reaper.adopt(cmd)
	return cmd
}

// Process is a program running in the background.
type Process struct {
	name    string
	cmd     *exec.Cmd
	logPath string
	done    chan struct{}
	err     error // from Wait; read it only after done
}

// Spawn starts cmd in the background, sending to Log whichever of its outputs
// are unset. It ends with the cluster, or with the context that cmd was given.
func (c *Cluster) Spawn(name string, cmd *exec.Cmd) (*Process, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return nil, fmt.Errorf("start %s: the cluster has stopped", name)
	}

	// Names repeat when a test restarts a program, and a subtest's has slashes.
	log, err := os.CreateTemp(c.path("logs"), strings.ReplaceAll(name, "/", "-")+"-*.log")
	if err != nil {
		return nil, fmt.Errorf("create a log for %s: %w", name, err)
	}
	defer func() { _ = log.Close() }()
	if cmd.Stdout == nil {
		cmd.Stdout = log
	}
	if cmd.Stderr == nil {
		cmd.Stderr = log
	}
	c.reaper.adopt(cmd)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", name, err)
	}

	p := &Process{name: name, cmd: cmd, logPath: log.Name(), done: make(chan struct{})}
	go func() {
		p.err = cmd.Wait()
		close(p.done)
	}()
	c.processes = append(c.processes, p)
	return p, nil
}

// Stop sends SIGTERM and waits for the process to end. It returns an error if
// the process failed, now or earlier, or was so slow that it had to be killed.
func (p *Process) Stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // It may have ended already.
	select {
	case <-p.done:
	case <-time.After(stopTimeout):
		p.Kill()
		return fmt.Errorf("%s was killed, having ignored SIGTERM for %s", p.name, stopTimeout)
	}
	if exit, ok := errors.AsType[*exec.ExitError](p.err); ok {
		if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signal() == syscall.SIGTERM {
			return nil
		}
	}
	if p.err != nil {
		return fmt.Errorf("%s: %w", p.name, p.err)
	}
	return nil
}

// Kill ends the process as a crash would, and waits until it is gone.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.done
}

// PID is the id of the process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done returns a channel that is closed once the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// While returns a context that ends with the process, since there is no use in waiting for one that has died.
func (p *Process) While(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		<-p.done
		cancel()
	}()
	return ctx, cancel
}

// Log returns what the process has printed so far. It works until the cluster stops.
func (p *Process) Log() string { return readLog(p.logPath) }

func readLog(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return fmt.Sprintf("(no log: %v)", err)
	}
	return string(content)
}

// tail returns the end of a log, for an error that will outlive the file.
func tail(path string) string {
	lines := strings.Split(strings.TrimSpace(readLog(path)), "\n")
	return "--- " + path + "\n" + strings.Join(lines[max(0, len(lines)-20):], "\n")
}
