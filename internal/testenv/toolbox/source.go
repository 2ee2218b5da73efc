package toolbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// fromSource builds a tool from the module that pins it.
func fromSource(ctx context.Context, r recipe) (string, error) {
	module := filepath.Join(RepoRoot(), "tools", r.module)

	// The Go version counts: a linter cannot read a newer standard library than it was built with.
	key := append([]string{r.pkg, r.file, runtime.Version(), runtime.GOOS, runtime.GOARCH}, r.stamps...)
	for _, name := range []string{"go.mod", "go.sum"} {
		pins, err := os.ReadFile(filepath.Join(module, name))
		if err != nil {
			return "", fmt.Errorf("read the pinned versions: %w", err)
		}
		key = append(key, string(pins))
	}
	e, err := acquire(ctx, r.module, key...)
	if err != nil {
		return "", err
	}
	defer e.release()

	path := filepath.Join(e.dir, r.file)
	err = e.fillOnce("building "+r.pkg, func() error {
		ldflags, err := versionFlags(ctx, module, r)
		if err != nil {
			return err
		}
		e.name, e.packages = r.file, toCompile(ctx, module, r.pkg)
		return e.run(goCommand(ctx, module, "build", "-v", "-ldflags", "-s -w"+ldflags, "-o", path, r.pkg))
	})
	if err != nil {
		return "", err
	}
	return path, nil
}

// versionFlags turns a recipe's stamps into linker flags, filling their
// placeholders from the pinned versions. Unstamped, Kubernetes calls itself
// v0.0.0, which fails every chart's kubeVersion.
func versionFlags(ctx context.Context, module string, r recipe) (string, error) {
	if len(r.stamps) == 0 {
		return "", nil
	}
	own, err := pinnedVersion(ctx, module, r.pkg)
	if err != nil {
		return "", err
	}
	flags := strings.NewReplacer(
		"{version}", "v"+own.String(),
		"{major}", fmt.Sprint(own.Major()),
		"{minor}", fmt.Sprint(own.Minor()),
	).Replace(" -X " + strings.Join(r.stamps, " -X "))

	if strings.Contains(flags, "{client-go-minor}") {
		client, err := pinnedVersion(ctx, module, "k8s.io/client-go/rest")
		if err != nil {
			return "", err
		}
		flags = strings.ReplaceAll(flags, "{client-go-minor}", fmt.Sprint(client.Minor()))
	}
	return flags, nil
}

func pinnedVersion(ctx context.Context, module, pkg string) (*version.Version, error) {
	list := goCommand(ctx, module, "list", "-find", "-f", "{{.Module.Version}}", pkg)
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("find the version of %s: %w", pkg, err)
	}
	v, err := version.ParseSemantic(strings.TrimSpace(string(out)))
	if err != nil {
		return nil, fmt.Errorf("parse the version of %s: %w", pkg, err)
	}
	return v, nil
}

// goCommand leaves -trimpath out on purpose: it would stop these builds from
// sharing compiled packages with go test.
func goCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	return cmd
}
