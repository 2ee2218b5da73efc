package toolbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// An entry is a directory in the cache that this process has to itself until
// it calls release.
type entry struct {
	dir  string
	lock *os.File
	// name is for messages. packages is how many a build has to compile, if that is known.
	name     string
	packages int
}

// acquire waits for the entry that belongs to name and key.
func acquire(ctx context.Context, name string, key ...string) (*entry, error) {
	cache, err := cacheDir()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return nil, fmt.Errorf("create the cache: %w", err)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", key))
	dir := filepath.Join(cache, fmt.Sprintf("%s-%x", name, sum[:8]))

	lock, err := os.OpenFile(dir+".lock", os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return nil, fmt.Errorf("lock the cache: %w", err)
	}
	notice := time.AfterFunc(2*time.Second, func() { report("waiting for another process to prepare %s", name) })
	defer notice.Stop()

	// A blocking flock could not be cancelled.
	err = wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(context.Context) (bool, error) {
		err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return false, nil
		}
		return err == nil, err
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", dir, err), lock.Close())
	}
	return &entry{dir: dir, lock: lock, name: name}, nil
}

func (e *entry) release() { _ = e.lock.Close() }

// fillOnce calls fill unless an earlier call succeeded. A conda prefix cannot
// be renamed into place, so a marker tells whole entries from interrupted ones.
func (e *entry) fillOnce(doing string, fill func() error) error {
	marker := filepath.Join(e.dir, ".complete")
	if _, err := os.Stat(marker); err == nil {
		return nil
	}
	if err := os.RemoveAll(e.dir); err != nil {
		return fmt.Errorf("discard an interrupted attempt: %w", err)
	}
	report("%s; this happens once", doing)
	if err := fill(); err != nil {
		return err
	}
	return os.WriteFile(marker, nil, 0o644)
}

// run runs a command that writes to the entry. The command shares the lock, so
// that if this process is killed, the next does not start while it still writes.
func (e *entry) run(cmd *exec.Cmd) error {
	cmd.ExtraFiles = []*os.File{e.lock}
	// An interrupted go build does not remove its temporary files.
	scratch, err := os.MkdirTemp("", "keeper-toolbox-")
	if err != nil {
		return fmt.Errorf("create a scratch directory: %w", err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	cmd.Env = append(cmd.Environ(), "GOTMPDIR="+scratch)
	out := &progress{name: e.name, began: time.Now()}
	cmd.Stdout, cmd.Stderr = out, out
	defer out.follow(e.packages)()
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

func cacheDir() (string, error) {
	if dir := os.Getenv("KEEPER_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a cache directory (KEEPER_CACHE names one): %w", err)
	}
	return filepath.Join(dir, "keeper"), nil
}

func report(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "toolbox: "+format+"\n", args...)
}
