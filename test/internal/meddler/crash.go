package meddler

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"

	"keeper.dev/keeper/test/internal/world"
)

// crashEvery is how many writes there are to each that `make test` crashes at.
const crashEvery = 5

var errCrashed = errors.New("the controller has been killed")

// Crasher replaces the world's controller with one that is killed just before each
// write of a story, and again just after it. It does nothing in a control.
// Outside `make test-full`, it lets most writes pass.
type Crasher struct {
	story *world.Story
	// stop asks for the running controller to be killed and another to be started.
	stop chan struct{}

	mu sync.Mutex
	// dying is true from a crash point until the next controller starts. tried has the writes that were held back.
	dying   bool
	tried   map[string]bool
	writes  int
	crashes int
	kept    []world.Noted
}

// Crash takes over until the story ends. Only a test that does not run in parallel with others may call it.
func Crash(s *world.Story) *Crasher {
	s.Helper()
	c := &Crasher{story: s, stop: make(chan struct{}, 1), tried: map[string]bool{}}
	if s.Bare {
		return c
	}
	s.StopKeeper()
	flag := Proxy(s, c.meddle)
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.Context()))
	var running sync.WaitGroup
	running.Go(func() { c.supervise(ctx, flag) })
	s.Cleanup(func() {
		cancel()
		running.Wait()
		if s.Logf("killed Keeper %d times", c.crashes); c.crashes == 0 {
			s.Error("the story has no crash point")
		}
	})
	return c
}

// Expect makes each later crash check that the objects remain.
func (c *Crasher) Expect(kept ...world.Noted) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kept = kept
}

func (c *Crasher) meddle(r *http.Request, server http.RoundTripper) (response *http.Response, err error) {
	// A story's cluster-scoped objects have its namespace in their names, as one of the parts between dots.
	if !isWrite(r) || !slices.Contains(strings.FieldsFunc(r.URL.Path, func(r rune) bool { return r == '/' || r == '.' }), c.story.NS) {
		return server.RoundTrip(r)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.dying || r.Context().Err() != nil {
		return nil, errCrashed
	}
	write := r.Method + " " + r.URL.Path
	if !c.tried[write] {
		if c.writes++; c.writes%crashEvery != 1 && !world.Full() {
			return server.RoundTrip(r)
		}
	}
	if c.tried[write] = !c.tried[write]; !c.tried[write] {
		if response, err = server.RoundTrip(r); err == nil {
			_ = response.Body.Close() // Keeper never sees the answer
		}
	}
	c.dying = true
	c.stop <- struct{}{}
	return nil, errCrashed
}

func (c *Crasher) supervise(ctx context.Context, flag string) {
	for ctx.Err() == nil {
		controller, err := c.story.SpawnController(ctx, flag)
		if err != nil {
			if ctx.Err() == nil {
				c.story.Error(err)
			}
			return
		}
		select {
		case <-ctx.Done():
			controller.Kill()
			return
		case <-controller.Done():
			c.story.Errorf("the controller has ended by itself:\n%s", controller.Log())
			return
		case <-c.stop:
			controller.Kill()
		}
		c.mu.Lock()
		c.dying = false
		c.crashes++
		err = c.story.CheckRecords(ctx)
		for _, kept := range c.kept {
			err = errors.Join(err, kept.Check(ctx))
		}
		c.mu.Unlock()
		if err != nil && ctx.Err() == nil {
			c.story.Errorf("at crash %d: %v", c.crashes, err)
		}
	}
}
