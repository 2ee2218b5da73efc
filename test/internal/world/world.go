// Package world gives scenarios a real control plane, with Keeper or without,
// and the words to tell a user's story on it.
package world

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/internal/testenv"
)

// World is one cluster.
type World struct {
	*testenv.Cluster
	Client client.Client
	// Bare is true while Keeper is not installed.
	Bare bool
	// Controller is the Keeper that runs, or nil.
	Controller *Controller

	keeper  string
	stories atomic.Int32
}

var buildKeeper = sync.OnceValues(func() (string, error) { return testenv.Build(context.Background(), "./cmd/keeper") })

// Start starts a cluster without Keeper.
func Start(ctx context.Context) (*World, error) {
	log.SetLogger(logr.Discard())
	keeper, err := buildKeeper()
	if err != nil {
		return nil, err
	}
	cluster, err := testenv.Start(ctx)
	if err != nil {
		return nil, err
	}
	w := &World{Cluster: cluster, Bare: true, keeper: keeper}
	scheme := runtime.NewScheme()
	if err = errors.Join(clientscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err == nil {
		w.Client, err = client.New(cluster.Config, client.Options{Scheme: scheme})
	}
	if err != nil {
		return nil, errors.Join(err, cluster.Stop())
	}
	return w, nil
}

// Fresh starts a cluster without Keeper for one test.
func Fresh(t *testing.T) *World {
	t.Helper()
	w, err := Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := w.Stop(); err != nil {
			t.Error(err)
		}
	})
	return w
}

// Install runs `keeper install`, and returns what it printed.
func (w *World) Install(ctx context.Context, flags ...string) (string, error) {
	out, err := w.Command(ctx, w.keeper, append([]string{"install"}, flags...)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("keeper install: %w\n%s", err, out)
	}
	w.Bare = false
	return string(out), nil
}

// Pair is two clusters that a suite's tests share: one where Keeper runs, and one for the controls.
type Pair struct{ Kept, Bare *World }

// Main is a suite's TestMain. It runs prepare on each cluster, the first after Keeper has started there.
func (p *Pair) Main(m *testing.M, prepare func(context.Context, *World) error) {
	flag.Parse()
	if testing.Short() {
		fmt.Println("skipped: these scenarios need a control plane, and -short was given")
		return
	}
	code, err := p.run(m, prepare)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func (p *Pair) run(m *testing.M, prepare func(context.Context, *World) error) (code int, err error) {
	ctx := context.Background()
	for _, w := range []**World{&p.Kept, &p.Bare} {
		if *w, err = Start(ctx); err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, (*w).Stop()) }()
	}
	if _, err := p.Kept.Install(ctx); err != nil {
		return 0, err
	}
	if p.Kept.Controller, err = p.Kept.Run(ctx); err != nil {
		return 0, err
	}
	if err := errors.Join(prepare(ctx, p.Kept), prepare(ctx, p.Bare)); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// Both tells a story with Keeper, and again without it as the control.
func (p *Pair) Both(t *testing.T, tell func(*Story)) {
	t.Helper()
	for name, w := range map[string]*World{"keeper": p.Kept, "control": p.Bare} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tell(w.Story(t))
		})
	}
}
