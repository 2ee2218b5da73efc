// Package world gives scenarios a real control plane, with Keeper or without,
// and the words to tell a user's story on it.
package world

import (
	"context"
	"errors"
	"fmt"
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

// Start starts a cluster without Keeper.
func Start(ctx context.Context, admissionPlugins ...string) (*World, error) {
	log.SetLogger(logr.Discard())
	keeper, err := buildKeeper(ctx)
	if err != nil {
		return nil, err
	}
	cluster, err := testenv.Start(ctx, admissionPlugins...)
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
func Fresh(t *testing.T, admissionPlugins ...string) *World {
	t.Helper()
	w, err := Start(t.Context(), admissionPlugins...)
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

// Install runs `keeper install` for a controller that the test runs, whatever keeps that ends, and returns what it printed.
func (w *World) Install(ctx context.Context, flags ...string) (string, error) {
	out, err := w.Command(ctx, w.keeper, append([]string{"install", "--external-controller", "--force"}, flags...)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("keeper install: %w\n%s", err, out)
	}
	w.Bare = false
	return string(out), nil
}

// Binary returns the path of the keeper that the world runs, for tools that start it themselves.
func (w *World) Binary() string { return w.keeper }
