// Package helmoprig runs operator-sdk's real helm-operator on a test cluster.
package helmoprig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/internal/testenv/toolbox"
	"keeper.dev/keeper/test/internal/world"
)

// An Operator makes a release of the chart test/charts/app for each App of its API group.
type Operator struct {
	*testenv.Process
	world *world.World
	Kind  schema.GroupVersionKind
}

// New describes an operator. It neither installs its kind nor starts it.
func New(w *world.World, group string) *Operator {
	return &Operator{world: w, Kind: schema.GroupVersionKind{Group: group, Version: "v1", Kind: "App"}}
}

// Install makes the cluster serve the operator's kind, and starts the operator.
func Install(ctx context.Context, w *world.World, group string) (*Operator, error) {
	o := New(w, group)
	var crd unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(world.CRD(group, o.Kind.Kind)), &crd); err != nil {
		return nil, err
	}
	if err := w.Client.Create(ctx, &crd); err != nil {
		return nil, err
	}
	if err := world.Poll(ctx, func() error {
		var apps unstructured.UnstructuredList
		apps.SetGroupVersionKind(o.Kind)
		return w.Client.List(ctx, &apps)
	}); err != nil {
		return nil, err
	}
	return o, o.Start(ctx)
}

// Start starts the operator, with more environment variables if any, and waits until it works.
func (o *Operator) Start(ctx context.Context, env ...string) error {
	ctx = context.WithoutCancel(ctx)
	binary, err := toolbox.Path(ctx, toolbox.HelmOperator)
	if err != nil {
		return err
	}
	watches := filepath.Join(o.world.Dir, o.Kind.Group+".yaml")
	entry := fmt.Appendf(nil, "- {group: %s, version: %s, kind: %s, chart: %q}\n", o.Kind.Group, o.Kind.Version, o.Kind.Kind, world.Chart("app"))
	if err := os.WriteFile(watches, entry, 0o600); err != nil {
		return err
	}
	// The period is so long that no story can get by on a periodic reconcile.
	cmd := o.world.Command(ctx, binary, "run", "--watches-file", watches, "--reconcile-period", "1h",
		"--max-concurrent-reconciles", "4", "--metrics-bind-address", "0", "--health-probe-bind-address", "0")
	cmd.Env = slices.Concat(cmd.Env, []string{"WATCH_NAMESPACE=", testenv.LazyGC}, env)
	if o.Process, err = o.world.Spawn("helm-operator", cmd); err != nil {
		return err
	}
	return world.Poll(ctx, func() error {
		if log := o.Log(); !strings.Contains(log, "Starting workers") {
			return errors.New("helm-operator has not started:\n" + log)
		}
		return nil
	})
}
