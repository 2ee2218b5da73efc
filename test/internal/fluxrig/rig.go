// Package fluxrig runs Flux's helm-controller, or a stand-in for it, on a test
// cluster, and gives stories the words to use it. A file server on loopback takes
// the place of source-controller. Sync, Prune and Kustomization take that of kustomize-controller.
//
//	UPSTREAM_BIN=DIR    run DIR/helm-controller instead of the stand-in
//	UPSTREAM_CRDS=DIR   with UPSTREAM_BIN, install the CRDs in DIR/flux instead of generated ones,
//	                    and run kustomize-controller too, if that is there
package fluxrig

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/world"
)

var (
	// Retries are quick so that stories see them, and a story that waits on a hook holds a worker.
	commonFlags = []string{"--concurrent=32", "--min-retry-delay=200ms", "--max-retry-delay=2s"}
	// The address 0 turns off a listener, which would otherwise be on every interface.
	upstreamFlags = []string{"--metrics-addr=0", "--health-addr=0", "--requeue-dependency=1s"}
)

// Rig is Flux on one cluster. It ends with the cluster.
type Rig struct {
	// Real is true if the controller is Flux's own.
	Real bool
	// Controller is helm-controller or its stand-in.
	Controller *testenv.Process

	// kustomize is nil unless the real kustomize-controller runs.
	kustomize *testenv.Process

	chartDir, chartURL string
}

// Start installs Flux's CRDs and returns once the controller works. It teaches the
// world's client HelmReleases and Kustomizations, so no story may be running yet.
//
// Both programs take --concurrent, --min-retry-delay and --max-retry-delay.
func Start(ctx context.Context, w *world.World, flags ...string) (*Rig, error) {
	r := &Rig{Real: os.Getenv("UPSTREAM_BIN") != "", chartDir: filepath.Join(w.Dir, "charts")}
	binary, ownFlags, err := r.program(ctx)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(helmv2.AddToScheme(w.Client.Scheme()), kustomizev1.AddToScheme(w.Client.Scheme())); err != nil {
		return nil, fmt.Errorf("register Flux's kinds: %w", err)
	}
	if err := r.installCRDs(ctx, w); err != nil {
		return nil, fmt.Errorf("install Flux's CRDs: %w", err)
	}
	if err := os.MkdirAll(r.chartDir, 0o700); err != nil {
		return nil, fmt.Errorf("create a folder for charts: %w", err)
	}

	if r.Controller, err = startController(ctx, w, "helm-controller", binary, slices.Concat(commonFlags, ownFlags, flags)); err != nil {
		return nil, err
	}
	charts := httptest.NewServer(http.FileServer(http.Dir(r.chartDir)))
	r.chartURL = charts.URL
	go func() {
		<-r.Controller.Done()
		charts.Close()
	}()
	if !r.Real || os.Getenv("UPSTREAM_CRDS") == "" {
		return r, nil
	}
	if binary, missing := exec.LookPath(filepath.Join(os.Getenv("UPSTREAM_BIN"), kustomizeManager)); missing == nil {
		fmt.Println("fluxrig: running the real kustomize-controller,", binary)
		r.kustomize, err = startController(ctx, w, kustomizeManager, binary, slices.Concat(commonFlags, upstreamFlags))
	}
	return r, err
}

// Kustomizes reports whether the real kustomize-controller runs.
func (r *Rig) Kustomizes() bool { return r.kustomize != nil }

// StartSources runs the real source-controller, for the sources that have the label alone. The rig imitates it for all others.
func StartSources(ctx context.Context, w *world.World, label string) error {
	address, err := testenv.FreeAddress()
	storage := filepath.Join(w.Dir, "artifacts")
	if err := errors.Join(err, os.MkdirAll(storage, 0o700)); err != nil {
		return err
	}
	flags := []string{"--watch-label-selector=" + label, "--storage-path=" + storage, "--storage-addr=" + address, "--storage-adv-addr=" + address}
	_, err = startController(ctx, w, "source-controller", filepath.Join(os.Getenv("UPSTREAM_BIN"), "source-controller"), slices.Concat(commonFlags, upstreamFlags, flags))
	return err
}

// startController returns once the controller works.
func startController(ctx context.Context, w *world.World, name, binary string, flags []string) (*testenv.Process, error) {
	process, err := w.Spawn(name, w.Command(context.WithoutCancel(ctx), binary, flags...))
	if err != nil {
		return nil, err
	}
	ctx, cancel := process.While(ctx)
	defer cancel()
	err = world.Poll(ctx, func() error {
		if !strings.Contains(process.Log(), "Starting workers") {
			return errors.New("it has not started its workers")
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start %s: %w\n%s", binary, err, process.Log()), process.Stop())
	}
	return process, nil
}

// program says which controller runs, so that no result is credited to the wrong one.
func (r *Rig) program(ctx context.Context) (binary string, flags []string, err error) {
	if !r.Real {
		fmt.Println("fluxrig: running the stand-in; set UPSTREAM_BIN to run the real helm-controller")
		binary, err = testenv.Build(ctx, "./test/internal/fluxrig/standin")
		return binary, nil, err
	}
	if binary, err = exec.LookPath(filepath.Join(os.Getenv("UPSTREAM_BIN"), "helm-controller")); err != nil {
		return "", nil, fmt.Errorf("UPSTREAM_BIN is set, but has no helm-controller: %w", err)
	}
	fmt.Println("fluxrig: running the real helm-controller,", binary)
	return binary, append([]string{"--graceful-shutdown-timeout=2s"}, upstreamFlags...), nil
}
