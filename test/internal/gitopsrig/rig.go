// Package gitopsrig runs Flux's Kustomizations and Argo CD's Applications from a story's Git repository. It
// runs stand-ins, unless UPSTREAM_BIN has the real programs and UPSTREAM_CRDS their CRDs; see docs/development.md.
package gitopsrig

import (
	"context"
	"fmt"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"

	"keeper.dev/keeper/test/internal/fluxrig"
	"keeper.dev/keeper/test/internal/world"
)

// Rig is both tools on one cluster. It ends with the cluster.
type Rig struct {
	// Flux has helm-controller.
	Flux *fluxrig.Rig

	realFlux, realArgo bool
	// repositories is the folder of the stories' Git repositories, which gitURL serves to Flux.
	repositories, gitURL string
}

// RealSources is the label of the GitRepositories that the real source-controller fetches.
const RealSources = "rig.example.com/real"

// Start installs the tools' CRDs, and returns once the real programs, if any, work.
func Start(ctx context.Context, w *world.World) (r *Rig, err error) {
	r = &Rig{repositories: filepath.Join(w.Dir, "git"), realArgo: upstream("argocd") != ""}
	if r.Flux, err = fluxrig.Start(ctx, w); err != nil {
		return nil, err
	}
	if r.realFlux = r.Flux.Kustomizes(); r.realFlux {
		git, err := exec.LookPath("git")
		if err != nil {
			return nil, err
		}
		server := httptest.NewServer(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + r.repositories, "GIT_HTTP_EXPORT_ALL=1"}})
		go func() {
			<-r.Flux.Controller.Done()
			server.Close()
		}()
		r.gitURL = server.URL
		if err := fluxrig.StartSources(ctx, w, RealSources); err != nil {
			return nil, err
		}
	}
	fmt.Printf("gitopsrig: the real source- and kustomize-controller run: %t; the real Argo CD runs: %t\n", r.realFlux, r.realArgo)
	return r, r.startArgo(ctx, w)
}

// upstream returns the path of a real program, or nothing.
func upstream(name string) string {
	if os.Getenv("UPSTREAM_BIN") == "" || os.Getenv("UPSTREAM_CRDS") == "" {
		return ""
	}
	path, _ := exec.LookPath(filepath.Join(os.Getenv("UPSTREAM_BIN"), name))
	return path
}
