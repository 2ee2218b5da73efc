package controller

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
)

const (
	// The guard is checked at the slow pace, and at the quick one while it fails
	// and for a while after it has changed: the API server takes a second to notice.
	slowCheck, quickCheck = 15 * time.Second, 500 * time.Millisecond
	quickChecks           = 8
)

// guardState is what the last check found.
type guardState struct {
	settings object.Settings
	// problem is set only when the guard is known not to hold; unready also when that cannot be told.
	problem string
	unready error
}

// guardWatch checks that the guard is enforced, and takes Keeper's settings from it.
type guardWatch struct {
	client cluster.Cluster
	// override applies the flags that were given.
	override func(*object.Settings)
	poked    chan struct{}

	mu      sync.Mutex
	last    guardState
	changed func()
}

func newGuardWatch(client cluster.Cluster, override func(*object.Settings)) *guardWatch {
	return &guardWatch{client: client, override: override, poked: make(chan struct{}, 1), changed: func() {}}
}

// NeedLeaderElection is false, because each replica has to tell whether it is ready.
func (*guardWatch) NeedLeaderElection() bool { return false }

// Start implements manager.Runnable.
func (g *guardWatch) Start(ctx context.Context) error {
	for quick := 0; ; quick = max(0, quick-1) {
		pause := slowCheck
		if quick > 0 || g.state().unready != nil {
			pause = quickCheck
		}
		select {
		case <-ctx.Done():
			return nil
		case <-g.poked:
			quick = quickChecks
		case <-time.After(pause):
			_ = g.check(ctx) // it shows in the state
		}
	}
}

// check updates the state. It returns an error if the settings could not be read, and leaves them as they were.
func (g *guardWatch) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, slowCheck)
	defer cancel()
	old := g.state()
	next := old
	installed, err := guard.Installed(ctx, g.client)
	if installed != nil {
		next.settings = *installed
	}
	g.override(&next.settings)

	switch {
	case err != nil:
		next.unready = err
	case next.settings.Audit && (installed == nil || installed.Audit):
		next.problem, next.unready = "", nil
	case installed != nil && !installed.SameScope(next.settings, g.client.Tools().Vocabulary):
		next.unready = fmt.Errorf("the policy %s was installed with other settings than this controller's flags; run keeper install with them", object.GuardName)
	default:
		if next.unready = guard.Check(ctx, g.client); next.unready == nil {
			next.problem = ""
		} else if installed == nil || errors.Is(next.unready, guard.ErrNotEnforced) {
			next.problem = guard.ErrNotEnforced.Error()
		}
	}

	if next.unready != nil && (old.unready == nil || old.unready.Error() != next.unready.Error()) && !errors.Is(ctx.Err(), context.Canceled) {
		log.FromContext(ctx).Error(next.unready, "not ready")
	} else if next.unready == nil && old.unready != nil {
		log.FromContext(ctx).Info("ready")
	}
	g.mu.Lock()
	g.last = next
	changed := g.changed
	g.mu.Unlock()
	if next.problem != old.problem || !reflect.DeepEqual(next.settings, old.settings) {
		changed()
	}
	return err
}

func (g *guardWatch) state() guardState {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.last
}

func (g *guardWatch) onChange(changed func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.changed = changed
}

func (g *guardWatch) poke() { signal(g.poked) }
