package testenv

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/testenv/toolbox"
)

// A reaper cleans up after a process that ends without calling Stop, as go test
// does on a timeout or Ctrl-C. It is a shell that waits on a pipe, which the
// kernel closes however this process ends. Unlike Linux's parent-death signal,
// that works on macOS, and for the processes that envtest starts.
//
// The reaper leads a process group that the cluster's commands join. That also
// keeps Ctrl-C from reaching them, so Stop can end them in order.
type reaper struct {
	cmd      *exec.Cmd
	lifeline io.WriteCloser
}

// A line on the pipe means that Stop has ended etcd and kube-apiserver, whose
// process IDs may by now be someone else's.
const reaperScript = `
read -r stopped || for file in "$1"/launchers/*.pid; do
	kill -s KILL -- "-$(cat "$file")"
done
rm -rf -- "$1"
kill -s KILL -- "-$$"
`

func startReaper(dir string) (*reaper, error) {
	cmd := exec.Command("/bin/sh", "-c", reaperScript, "testenv-reaper", dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &reaper{cmd: cmd, lifeline: lifeline}, nil
}

// adopt puts a command that has not yet started in the reaper's care.
func (r *reaper) adopt(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: r.cmd.Process.Pid}
}

// finish ends the reaper and whatever is left in its group.
func (r *reaper) finish() {
	_, _ = fmt.Fprintln(r.lifeline)
	_ = r.cmd.Wait() // It kills itself along with the group.
}

// launcher writes a script for envtest to run in place of a tool. envtest gives
// each process a group of its own and keeps its ID private, so the script leaves
// the ID where the reaper looks.
func (c *Cluster) launcher(ctx context.Context, tool toolbox.Tool) (string, error) {
	binary, err := toolbox.Path(ctx, tool)
	if err != nil {
		return "", err
	}
	path := c.path("launchers", string(tool))
	script := fmt.Sprintf("#!/bin/sh\necho $$ >%s\nexport %s\nexec %s \"$@\" 2>>%s\n",
		phrase.Command(path+".pid"), LazyGC, phrase.Command(binary), phrase.Command(c.launcherLog(tool)))

	// A child forked during the write would hold the script open, and Linux
	// would refuse to run it: "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, []byte(script), 0o700); err != nil {
		return "", fmt.Errorf("write a launcher for %s: %w", tool, err)
	}
	return path, nil
}

func (c *Cluster) launcherLog(tool toolbox.Tool) string {
	return c.path("logs", string(tool)+".log")
}
