package fanout

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"keeper.dev/keeper/internal/terminal"
)

// The defaults of Options.
const (
	DefaultParallel = 64
	DefaultTimeout  = time.Minute
)

// grace is how long a question may take to return once its time is up.
const grace = time.Second

// Options say how the contexts are asked.
type Options struct {
	// Parallel bounds the contexts that are asked at once.
	Parallel int
	// Timeout is the time that each context has for all questions together. Waiting for its turn does not count.
	Timeout time.Duration
	// Namespaced is true if the questions are about each connection's namespace only.
	Namespaced bool
	// Open connects to a context. Its ctx lasts as long as the connection is needed.
	Open func(ctx context.Context, name string) (Connection, error)
	// Progress may be nil.
	Progress *terminal.Progress
}

// Group is the contexts that one command asks. Each is connected at its first question.
type Group struct {
	Options
	Members []*Member
}

// Member is one context of a Group.
type Member struct {
	Name string
	// Connection is zero until the cluster has answered.
	Connection

	ctx        context.Context
	cancel     context.CancelFunc
	spent      time.Duration
	identity   identity
	protection Protection
	// lost says why the cluster is asked nothing more.
	lost error
}

// NewGroup makes no request. The connections end with ctx.
func NewGroup(ctx context.Context, names []string, options Options) *Group {
	g := &Group{Options: options}
	for _, name := range names {
		m := &Member{Name: name, protection: Protection{Protected: ProtectedUnknown}}
		m.ctx, m.cancel = context.WithCancel(ctx)
		g.Members = append(g.Members, m)
	}
	return g
}

// Reply is what one member has said to a question.
type Reply[T any] struct {
	*Member
	Value T
	Err   error
}

// Ask puts a question to the members side by side, and returns their replies in the same order. The question
// must change nothing that another goroutine reads, since it is left behind if it ignores the end of its time.
func Ask[T any](g *Group, question func(ctx context.Context, name string, c Connection) (T, error)) []Reply[T] {
	replies := make([]Reply[T], len(g.Members))
	g.Progress.Add(len(g.Members))
	var running errgroup.Group
	running.SetLimit(g.Parallel)
	for i, m := range g.Members {
		running.Go(func() error {
			defer g.Progress.Step()
			if replies[i] = (Reply[T]{Member: m, Err: m.lost}); m.lost == nil {
				replies[i].Value, replies[i].Err = askInTime(g, m, question)
			}
			return nil
		})
	}
	_ = running.Wait() // failures are in the replies
	return replies
}

// askInTime lets a copy of the member do the work, so that a question which is left behind changes nothing.
func askInTime[T any](g *Group, m *Member, question func(context.Context, string, Connection) (T, error)) (none T, _ error) {
	start, left := time.Now(), g.Timeout-m.spent
	deadline := time.AfterFunc(left, m.cancel)
	replied := make(chan Reply[T], 1)
	go func(working Member) { replied <- connectAndAsk(g, &working, question) }(*m)

	var reply Reply[T]
	select {
	case reply = <-replied:
		*m = *reply.Member
	case <-time.After(left + grace):
	}
	if m.spent += time.Since(start); deadline.Stop() {
		return reply.Value, reply.Err
	}
	// A read that was cut short would otherwise pass for a gap in an answer.
	m.lost = fmt.Errorf("no answer within %s", g.Timeout)
	if plugin, ok := errors.AsType[pluginError](reply.Err); ok {
		m.lost = fmt.Errorf("%w: %w", m.lost, plugin)
	}
	m.protection = Protection{Protected: ProtectedUnknown}
	return none, m.lost
}

func connectAndAsk[T any](g *Group, m *Member, question func(context.Context, string, Connection) (T, error)) Reply[T] {
	var beside sync.WaitGroup
	defer beside.Wait()
	if m.Client == nil {
		connection, err := g.Open(m.ctx, m.Name)
		if m.lost = err; err != nil {
			return Reply[T]{Member: m, Err: err}
		}
		m.Connection = connection
		scope := ""
		if g.Namespaced {
			scope = m.Namespace
		}
		beside.Go(func() { m.identity = readIdentity(m.ctx, connection) })
		beside.Go(func() { m.protection = readProtection(m.ctx, connection.Client, scope) })
	}
	value, err := question(m.ctx, m.Name, m.Connection)
	return Reply[T]{Member: m, Value: value, Err: err}
}
