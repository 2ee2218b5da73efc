package toolbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

func useConda() bool {
	_, err := exec.LookPath("micromamba")
	return err == nil && os.Getenv("KEEPER_TOOLS") != "source"
}

// fromConda installs a tool's packages from conda-forge.
func fromConda(ctx context.Context, r recipe) (string, error) {
	packages := strings.Join(r.conda, " ")
	e, err := acquire(ctx, "conda-"+r.module, packages, runtime.GOOS, runtime.GOARCH)
	if err != nil {
		return "", err
	}
	defer e.release()

	err = e.fillOnce("installing "+packages+" from conda-forge", func() error {
		args := append([]string{"create", "-y", "-p", e.dir, "-c", "conda-forge"}, r.conda...)
		return e.run(exec.CommandContext(ctx, "micromamba", args...))
	})
	if err != nil {
		return "", fmt.Errorf("install from conda-forge (KEEPER_TOOLS=source builds it instead): %w", err)
	}
	return filepath.Join(e.dir, "bin", r.file), nil
}
