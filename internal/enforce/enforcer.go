package enforce

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
)

const (
	// shortestPause lies between two rounds, so that many changes share one write.
	shortestPause = 47 * time.Millisecond
	// While something is unsettled, the pause grows with the time that this has lasted, up to longestPause.
	longestPause = 15 * time.Second
	// roundTimeout bounds one round of requests.
	roundTimeout = 30 * time.Second
	// bindingDelay is how long the API server may take to notice a change of a binding.
	bindingDelay = 2 * time.Second
)

// Controller is what an Enforcer needs of the controller. No method may block.
type Controller interface {
	Settings() object.Settings
	// Rules lists those of the policies that exist, oldest first.
	Rules() []*guard.Rule
	// Registered is told of the apps for which Register.Enter has another answer.
	Registered(apps []object.AppKey)
	// Changed is called when more or less is enforced. lifted is true if something has ceased to be.
	Changed(lifted bool)
}

// Enforcer does all the writing and probing in one goroutine.
type Enforcer struct {
	Policies *Policies
	Register *Register
	Hold     *Hold

	place place
	due   chan struct{}
	// busy is true from a poke until all is settled.
	busy atomic.Bool
	// bindingChanged is set until the next round has seen that.
	bindingChanged atomic.Bool
}

// place is the cluster as the mirrors see it.
type place struct {
	Controller
	cache *cluster.Cache
}

func (p place) bound(name string) bool { return p.cache.Peek(guard.BindingRef(name)) != nil }

// New makes no request. writesRules is true in the one shard that looks after the rules of policies; the others only follow them.
func New(cache *cluster.Cache, controller Controller, writesRules bool) *Enforcer {
	e := &Enforcer{place: place{controller, cache}, due: make(chan struct{}, 1)}
	e.Policies, e.Register, e.Hold = newPolicies(e, writesRules), newRegister(e), newHold(e, writesRules)
	return e
}

// Load reads what an earlier controller has left. What it cannot read is unknown until Run has.
func (e *Enforcer) Load(ctx context.Context) {
	_ = errors.Join(e.Policies.cluster.read(ctx), e.Policies.namespaced.read(ctx), e.Register.mirror.read(ctx)) // Run tries again, and tells
}

// Poke asks for a round.
func (e *Enforcer) Poke() {
	e.busy.Store(true)
	select {
	case e.due <- struct{}{}:
	default:
	}
}

// Busy reports whether a write or a probe is still to come.
func (e *Enforcer) Busy() bool { return e.busy.Load() }

// Saw is told of each admission policy or binding that a watch delivers. It is no change if it comes with the first list.
func (e *Enforcer) Saw(ref object.Ref, change bool) {
	if !slices.Contains(guard.CompiledNames(), ref.Name) {
		return
	}
	if ref == guard.PolicyRef(ref.Name) {
		e.outdated()[ref.Name].Store(true)
	} else if change {
		e.bindingChanged.Store(true)
	}
	e.Poke()
}

// Reread has each admission policy read again, since any of them may have changed with no word from a watch.
func (e *Enforcer) Reread() {
	for _, outdated := range e.outdated() {
		outdated.Store(true)
	}
	e.Poke()
}

// outdated has the flag of each mirror, by the name of its admission policy.
func (e *Enforcer) outdated() map[string]*atomic.Bool {
	return map[string]*atomic.Bool{
		guard.ClusterRulesName: &e.Policies.cluster.outdated, guard.NamespaceRulesName: &e.Policies.namespaced.outdated,
		guard.RegisterName: &e.Register.mirror.outdated, guard.HoldName: &e.Hold.mirror.outdated,
	}
}

// InForce is what a pass has to know.
func (e *Enforcer) InForce() app.InForce {
	f := e.Policies.inForce()
	f.Registered = e.Register.mayHave()
	return f
}

// Run serves until ctx ends.
func (e *Enforcer) Run(ctx context.Context) {
	var (
		unsettledSince time.Time
		lastProblem    string
		// doubtAt is when to probe once more, since the first probe after a change of a binding may have come too soon.
		doubtAt time.Time
	)
	for {
		began := time.Now()
		changed := e.bindingChanged.Swap(false)
		if changed || !doubtAt.IsZero() && !began.Before(doubtAt) {
			e.Policies.cluster.doubt()
			e.Policies.namespaced.doubt()
			e.Hold.mirror.doubt()
			if doubtAt = (time.Time{}); changed {
				doubtAt = began.Add(bindingDelay)
			}
		}
		settled, err := e.round(ctx)
		if problem := phrase.Cause(err); problem != lastProblem && ctx.Err() == nil {
			if lastProblem = problem; err != nil {
				log.FromContext(ctx).Error(err, "cannot bring the compiled admission policies up to date")
			}
		}
		// The API server has to compile each write, so the longer that takes, the fewer it gets.
		if !sleep(ctx, min(max(time.Since(began), shortestPause), time.Second)) {
			return
		}
		var retry <-chan time.Time
		if settled && doubtAt.IsZero() {
			unsettledSince = time.Time{}
			e.busy.Store(len(e.due) > 0)
		} else {
			unsettledSince = cmp.Or(unsettledSince, began)
			retry = time.After(min(time.Since(unsettledSince)/8+time.Nanosecond, longestPause))
		}
		select {
		case <-ctx.Done():
			return
		case <-e.due:
			e.busy.Store(true)
			unsettledSince = time.Time{}
		case <-retry:
		}
	}
}

func (e *Enforcer) round(ctx context.Context) (settled bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()
	registered, registerErr := e.Register.sync(ctx)
	enforced, policiesErr := e.Policies.sync(ctx)
	held, holdErr := e.Hold.sync(ctx)
	if errors.Is(registerErr, app.ErrStale) {
		registerErr = nil
	}
	return registered && enforced && held, errors.Join(registerErr, policiesErr, holdErr)
}

func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
