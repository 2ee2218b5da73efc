package toolbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// ErrUnavailable is returned for a tool that is too large to pin under tools/, where nothing provides it.
var ErrUnavailable = errors.New("it is not on PATH, and apt-get does not provide it")

// unpack needs no root, and unlike an installation it starts no service.
const unpack = `set -e
mkdir -p lists/partial
private="-o Dir::State::Lists=$PWD/lists -o Dir::Cache=$PWD/lists"
apt-get $private update
apt-get $private download "$1"
dpkg-deb -x ./*.deb .
rm -r lists ./*.deb`

// fromDebian takes a tool from PATH, or else out of its Debian package.
func fromDebian(ctx context.Context, r recipe) (string, error) {
	if path, err := exec.LookPath(r.file); err == nil {
		return path, nil
	}
	if _, err := exec.LookPath("apt-get"); err != nil {
		return "", ErrUnavailable
	}
	e, err := acquire(ctx, "debian-"+r.debian, runtime.GOARCH)
	if err != nil {
		return "", err
	}
	defer e.release()

	if err := e.fillOnce("unpacking the Debian package "+r.debian, func() error {
		cmd := exec.CommandContext(ctx, "sh", "-c", unpack, "unpack", r.debian)
		cmd.Dir = e.dir
		return errors.Join(os.MkdirAll(e.dir, 0o755), e.run(cmd))
	}); err != nil {
		return "", fmt.Errorf("unpack %s: %w", r.debian, err)
	}
	path := filepath.Join(e.dir, "usr", "bin", r.file)
	if _, err := os.Stat(path); err != nil {
		return "", ErrUnavailable
	}
	return path, nil
}
