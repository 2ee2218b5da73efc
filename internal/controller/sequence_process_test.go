package controller

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/engine"
	"keeper.dev/keeper/internal/policy"
)

// process is one run of the controller. Only its work queue and its workers are the test's.
type process struct {
	priorityqueue.PriorityQueue[object.AppKey]
	*reconciler
	ctx  context.Context
	kill context.CancelFunc
	// toWorker reaches a worker that has nothing to do.
	toWorker chan object.AppKey

	mu sync.Mutex
	// due says when each release in the queue may have its pass.
	due     map[object.AppKey]time.Time
	running map[object.AppKey]bool
}

type noEvents struct{}

func (noEvents) Event(engine.Event) {}

// connect starts a program that reaches the cluster through the network.
func (q *sequence) connect() (context.Context, context.CancelFunc, cluster.Cluster) {
	ctx, kill := context.WithCancel(logr.NewContext(q.Context(), logr.Discard()))
	return ctx, kill, q.Connect(q.meddler(ctx))
}

func (q *sequence) startKeeper() {
	if q.keeper != nil {
		return
	}
	if q.trouble == outage {
		q.afflict("")
	}
	ctx, kill, client := q.connect()
	guard := newGuardWatch(client, func(*object.Settings) {})
	q.Check(guard.check(ctx))
	q.Check(guard.state().unready)
	q.keeper = &process{reconciler: newReconciler(guard, noEvents{}, Shard{}, nil, policy.DefaultPatience), ctx: ctx, kill: kill, toWorker: make(chan object.AppKey),
		due: map[object.AppKey]time.Time{}, running: map[object.AppKey]bool{}}
	q.Check(q.keeper.start(ctx, q.keeper))
	q.sleep(0)
	q.tally["start of the controller"]++
}

// stopKeeper kills the controller between two of its requests.
func (q *sequence) stopKeeper() {
	if q.keeper != nil {
		q.keeper.kill()
		q.keeper = nil
		synctest.Wait()
	}
}

// AddWithOpts implements priorityqueue.PriorityQueue. The dice stand in for the priorities.
func (p *process) AddWithOpts(options priorityqueue.AddOpts, keys ...object.AppKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, key := range keys {
		if at := time.Now().Add(options.After); p.due[key].IsZero() || at.Before(p.due[key]) {
			p.due[key] = at
		}
	}
}

// ready lists the releases whose pass may begin.
func (p *process) ready() (keys []object.AppKey) {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.running) > 0 && p.blind() != nil {
		return nil // see beginOutage
	}
	for key, at := range p.due {
		if !p.running[key] && !at.After(time.Now()) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, object.CompareAppKeys)
	return keys
}

// passes counts those that are under way.
func (p *process) passes() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.running)
}

func (p *process) dueWithin(length time.Duration) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, at := range p.due {
		if time.Until(at) <= length {
			return true
		}
	}
	return false
}

// idle ignores a pass that is due later than any retry, as at the end of a countdown.
// While an API group is down, it also ignores those that Keeper repeats by the clock. After that, Keeper has to have found the group again.
func (p *process) idle(groupIsDown bool) bool {
	horizon := longestWait
	if groupIsDown {
		horizon = longestWait / 2
	} else if len(p.client.Kinds().Failed()) > 0 {
		return false
	}
	return !p.dueWithin(horizon) && p.passes() == 0 && p.blind() == nil && !p.enforcer.Busy() && len(p.enforcer.Policies.Retired(p.Rules())) == 0
}

func (p *process) begin(t testing.TB, key object.AppKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.due, key)
	p.running[key] = true
	select {
	case p.toWorker <- key:
	default:
		go p.worker(t, key)
	}
}

// worker stays for more passes, since a new goroutine would take a while to grow its stack.
func (p *process) worker(t testing.TB, key object.AppKey) {
	defer func() { reportPanic(t, recover()) }()
	for {
		result, err := p.Reconcile(context.WithValue(p.ctx, callerKey{}, key.String()), key)
		if err != nil {
			result.RequeueAfter = statusPace
		}
		if result.RequeueAfter > 0 {
			p.AddWithOpts(priorityqueue.AddOpts{After: result.RequeueAfter}, key)
		}
		p.mu.Lock()
		delete(p.running, key)
		p.mu.Unlock()
		select {
		case key = <-p.toWorker:
		case <-p.ctx.Done():
			return
		}
	}
}

// rest ends all faults, and returns once Keeper has nothing left to do. Only its own watches and timers drive it.
func (q *sequence) rest() {
	q.afflict("")
	q.calm = true
	defer func() { q.calm = false }()
	q.startKeeper()
	// An app that waits for a dead API group always has another pass due, so Keeper is at rest once it has had one.
	if q.runUntilIdle(); q.groupIsDown && q.keeper.dueWithin(longestWait) {
		q.sleep(longestWait)
		q.runUntilIdle()
	}
}

func (q *sequence) runUntilIdle() {
	const mostMoves = 5000
	deadline, moves := time.Now().Add(2*longestWait), 0
	for idleBefore := false; ; q.sleep(statusPace) {
		before := moves
		for moves < mostMoves && q.move() {
			moves++
		}
		if idleBefore && moves == before && q.keeper.idle(q.groupIsDown) && time.Now().After(q.statusRetryAt) {
			return
		}
		if idleBefore = q.keeper.idle(q.groupIsDown); moves == mostMoves || time.Now().After(deadline) {
			q.Fatal("Keeper does not come to rest")
		}
	}
}

// command runs one of Keeper's commands beside the controller. It is killed once there have been that many writes.
func (q *sequence) command(name string, writes int, run func(context.Context, cluster.Cluster) error) error {
	if q.trouble == outage {
		q.afflict("")
	}
	ctx, kill, client := q.connect()
	defer kill()
	done := make(chan error, 1)
	go func() { done <- run(context.WithValue(ctx, callerKey{}, name), client) }()
	timeout, limit := time.Now().Add(20*time.Second), q.writes+writes
	for moves := 0; len(done) == 0; moves++ {
		if q.writes >= limit || time.Now().After(timeout) || moves > 2000 {
			kill()
		}
		if !q.move() {
			q.sleep(statusPace)
		}
	}
	return <-done
}
