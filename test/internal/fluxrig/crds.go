package fluxrig

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/internal/testenv/toolbox"
	"keeper.dev/keeper/test/internal/world"
)

var apiPackages = []string{
	"github.com/fluxcd/helm-controller/api/v2",
	"github.com/fluxcd/kustomize-controller/api/v1",
}

// InstallCRDs makes a world serve Flux's kinds, with nothing to act on them.
func InstallCRDs(ctx context.Context, w *world.World) error { return new(Rig).installCRDs(ctx, w) }

func (r *Rig) installCRDs(ctx context.Context, w *world.World) error {
	options := envtest.CRDInstallOptions{ErrorIfPathMissing: true, MaxTime: time.Minute}
	if upstream := os.Getenv("UPSTREAM_CRDS"); r.Real && upstream != "" {
		options.Paths = []string{filepath.Join(upstream, "flux")}
	} else {
		generated, err := generateCRDs(ctx)
		if err != nil {
			return err
		}
		options.Paths = []string{generated, filepath.Join(testenv.RepoRoot(), "test", "internal", "fluxrig", "testdata", "sources.yaml")}
	}
	_, err := envtest.InstallCRDs(w.Config, options)
	return err
}

// generateCRDs returns a folder with the CRDs of the API versions that go.mod pins.
// It lies beside controller-gen in the toolbox's cache, so a new generator starts afresh.
func generateCRDs(ctx context.Context) (string, error) {
	generator, err := toolbox.Path(ctx, toolbox.ControllerGen)
	if err != nil {
		return "", err
	}
	// The schemas take in types from other modules, whose versions therefore count too.
	versions, err := inRepo(ctx, "go", append([]string{"list", "-deps", "-f", "{{with .Module}}{{.}}{{end}}"}, apiPackages...)...)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(filepath.Dir(generator), fmt.Sprintf("flux-crds-%.8x", sha256.Sum256(versions)))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}

	draft, err := os.MkdirTemp(filepath.Dir(dir), "draft-")
	if err != nil {
		return "", fmt.Errorf("create a folder for CRDs: %w", err)
	}
	defer func() { _ = os.RemoveAll(draft) }()
	if _, err := inRepo(ctx, generator, "crd", "paths="+strings.Join(apiPackages, ";"), "output:crd:dir="+draft); err != nil {
		return "", err
	}
	// Losing the race to another test process is as good as winning it.
	if err := os.Rename(draft, dir); err != nil && !os.IsExist(err) {
		return "", fmt.Errorf("cache the CRDs: %w", err)
	}
	return dir, nil
}

func inRepo(ctx context.Context, binary string, args ...string) ([]byte, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir, cmd.Stderr = testenv.RepoRoot(), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return out, nil
}
