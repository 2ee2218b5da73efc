package gitopsrig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/internal/testenv/toolbox"
	"keeper.dev/keeper/test/internal/world"
)

// startArgo installs the CRDs and the settings. If the real Argo CD is at hand, it starts that.
func (r *Rig) startArgo(ctx context.Context, w *world.World) error {
	testdata := filepath.Join(testenv.RepoRoot(), "test", "internal", "gitopsrig", "testdata")
	crds := []string{filepath.Join(testdata, "applicationsets.yaml"), filepath.Join(testdata, "standins.yaml")}
	if r.realArgo {
		crds[1] = filepath.Join(os.Getenv("UPSTREAM_CRDS"), "argocd")
	}
	if _, err := envtest.InstallCRDs(w.Config, envtest.CRDInstallOptions{Paths: crds, ErrorIfPathMissing: true, MaxTime: time.Minute}); err != nil {
		return fmt.Errorf("install Argo CD's CRDs: %w", err)
	}
	kubectl, err := toolbox.Path(ctx, toolbox.Kubectl)
	if err != nil {
		return err
	}
	if out, err := w.Command(ctx, kubectl, "apply", "-f", filepath.Join(testdata, "settings.yaml")).CombinedOutput(); err != nil {
		return fmt.Errorf("apply Argo CD's settings: %w\n%s", err, out)
	}
	if !r.realArgo {
		return nil
	}
	return runArgo(ctx, w)
}

// runArgo starts Redis, the repo server and the application controller.
func runArgo(ctx context.Context, w *world.World) error {
	home, binary := filepath.Join(w.Dir, "argocd"), upstream("argocd")
	controller := filepath.Join(home, "controller")
	err := os.Mkdir(home, 0o700)
	addresses := make([]string, 3)
	for i := range addresses {
		var failed error
		addresses[i], failed = testenv.FreeAddress()
		err = errors.Join(err, failed)
	}
	// The repo server runs a script of this name on each commit. Git exits with 1 on one that is not signed.
	verify := []byte("#!/bin/sh\ngit verify-commit \"$1\" 2>&1 || [ $? = 1 ]\n")
	helm, missing := toolbox.Path(ctx, toolbox.Helm4) // it renders charts with that
	if err := errors.Join(err, missing, os.Symlink(helm, filepath.Join(home, "helm")), copyOntoLoopback(binary, controller), os.WriteFile(filepath.Join(home, "git-verify-wrapper.sh"), verify, 0o700)); err != nil {
		return err
	}
	cache, repo := addresses[0], addresses[1]
	port := func(address string) string { _, number, _ := net.SplitHostPort(address); return number }
	start := func(name, program, ready string, args ...string) error {
		cmd := w.Command(context.WithoutCancel(ctx), program, args...)
		cmd.Dir = home
		cmd.Env = append(cmd.Env, "PATH="+os.Getenv("PATH")+":"+home, "HOME="+home, "TMPDIR="+home, "ARGOCD_BINARY_NAME="+name,
			"ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "ARGOCD_ASK_PASS_SOCK=askpass.sock")
		process, err := w.Spawn(name, cmd)
		if err != nil {
			return err
		}
		ctx, cancel := process.While(ctx)
		defer cancel()
		return world.Poll(ctx, func() error {
			if log := process.Log(); !strings.Contains(log, ready) {
				return fmt.Errorf("%s has not started:\n%s", name, log)
			}
			return nil
		})
	}
	return errors.Join(
		start("redis", upstream("redis-server"), "Ready to accept", "--bind", "127.0.0.1", "--port", port(cache), "--save", ""),
		start("argocd-repo-server", binary, "starting grpc server", "--redis", cache, "--address", "127.0.0.1", "--port", port(repo),
			"--metrics-address", "127.0.0.1", "--metrics-port", port(addresses[2]), "--disable-tls", "--client-ca-path", ""),
		// The commit server serves only the hydrator, which is off.
		start("argocd-application-controller", controller, "has been assigned", "--redis", cache, "--namespace", argoNamespace,
			"--repo-server", repo, "--repo-server-plaintext", "--commit-server", repo, "--metrics-port", "127"),
	)
}

// copyOntoLoopback is needed because no flag keeps the controller's metrics off the other interfaces.
// In the copy, the format of that address makes 127.0.0.1:0 out of the port 127.
func copyOntoLoopback(from, to string) error {
	program, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	anywhere := []byte("0.0.0.0:%d")
	if !bytes.Contains(program, anywhere) {
		return fmt.Errorf("the metrics of %s cannot be confined to loopback", from)
	}
	return os.WriteFile(to, bytes.ReplaceAll(program, anywhere, []byte("%d.0.0.1:0")), 0o700)
}
