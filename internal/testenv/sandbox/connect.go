package sandbox

import (
	"context"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/guard"
)

// Connect returns the cluster as a newly started Keeper has it. In memory, its requests can go through meddlers, in order.
func (s *Sandbox) Connect(meddlers ...memory.Meddler) cluster.Cluster {
	s.Helper()
	api := s.API
	if len(meddlers) > 0 {
		api = s.Server.Through(func(ctx context.Context, request memory.Request, send func() error) error {
			for _, meddler := range slices.Backward(meddlers) {
				next := send
				send = func() error { return meddler(ctx, request, next) }
			}
			return send()
		})
	}
	c, err := cluster.New(api, adapters.All())
	s.Check(err)
	return c
}

// Forbid refuses the requests that begin with one of these words, such as "list secrets" or "patch".
func Forbid(beginnings ...string) memory.Meddler {
	return func(_ context.Context, request memory.Request, send func() error) error {
		if slices.ContainsFunc(beginnings, func(words string) bool { return strings.HasPrefix(request.String(), words) }) {
			return apierrors.NewForbidden(request.Resource.GroupResource(), request.Name, errors.New("the test says so"))
		}
		return send()
	}
}

// ReadOnly fails the test at any request that is no read.
func (s *Sandbox) ReadOnly(_ context.Context, request memory.Request, send func() error) error {
	if request.Writes() || request.Verb == memory.VerbDryRun {
		s.Errorf("a reader has sent: %s", request)
	}
	return send()
}

// Key names a release of the namespace.
func (s *Sandbox) Key(release string) object.AppKey {
	return object.AppKey{Namespace: s.Namespace, Name: release}
}

// Events collects what the engine publishes.
type Events []engine.Event

// Event implements engine.Reporter.
func (e *Events) Event(event engine.Event) { *e = append(*e, event) }

// Engine is set up as the controller's, with the installed settings. It also looks at the named objects, which nothing has to list.
func (s *Sandbox) Engine(c cluster.Cluster, strays ...string) *engine.Engine {
	s.Helper()
	settings, err := guard.Installed(s.Context(), s.Connect())
	s.Check(err)
	var index engine.Named
	for _, stray := range strays {
		index = append(index, s.Ref(stray))
	}
	return &engine.Engine{Cluster: c, Settings: *settings, Index: index, Reporter: &Events{}}
}

// Settle does the controller's work for a release: passes, until one has nothing to do.
func (s *Sandbox) Settle(release string, strays ...string) {
	s.Helper()
	s.Check(s.Passes(s.Engine(s.Connect(), strays...), release))
}

// Passes is Settle with any engine. It stops at the first error.
func (s *Sandbox) Passes(e *engine.Engine, release string) error {
	for range 10 {
		if result, err := e.Pass(s.Context(), s.Key(release)); err != nil || !result.Wrote {
			return err
		}
	}
	return errors.New("every pass has something to write")
}
