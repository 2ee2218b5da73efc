package controller

import (
	"cmp"
	"sync"
	"time"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/policy"
)

const grace = policy.Grace

// progress knows the apps that are not known to be in line: those with work due, and those whose last pass left gaps.
type progress struct {
	mu   sync.Mutex
	apps map[object.AppKey]workState
}

type workState struct {
	// due is the work that no pass has begun, and begun the work that none has finished.
	due, begun work
	// firstPass is when the first pass over the begun work started.
	firstPass time.Time
	// fruitlessSince is when passes began to fail or to conflict; zero if the last one did neither.
	fruitlessSince time.Time
	gaps           []policy.Gap
}

// work is zero if there is none.
type work struct {
	since time.Time
	// unchecked is true if it includes a new app or a changed policy. No policy turns Ready before that is done.
	unchecked bool
}

func (w work) and(later work) work {
	return work{since: cmp.Or(w.since, later.since), unchecked: w.unchecked || later.unchecked}
}

func newProgress() *progress { return &progress{apps: map[object.AppKey]workState{}} }

func (p *progress) change(key object.AppKey, change func(*workState)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.apps[key]
	change(&s)
	if p.apps[key] = s; s.due.and(s.begun) == (work{}) && s.fruitlessSince.IsZero() && len(s.gaps) == 0 {
		delete(p.apps, key)
	}
}

// due notes that an app needs a pass. One has to follow.
func (p *progress) due(key object.AppKey, unchecked bool) {
	p.change(key, func(s *workState) { s.due = s.due.and(work{time.Now(), unchecked}) })
}

// begin notes the start of a pass, which takes on all that is due.
func (p *progress) begin(key object.AppKey) {
	p.change(key, func(s *workState) {
		s.firstPass = cmp.Or(s.firstPass, time.Now())
		s.begun, s.due = s.begun.and(s.due).and(work{since: time.Now()}), work{}
	})
}

// finish notes that a pass has found nothing more that it can do.
func (p *progress) finish(key object.AppKey, gaps []policy.Gap) {
	p.change(key, func(s *workState) { s.begun, s.firstPass, s.gaps = work{}, time.Time{}, gaps })
}

// fruitlessFor takes in whether a pass was fruitless, and returns for how long all have been.
func (p *progress) fruitlessFor(key object.AppKey, fruitless bool) (length time.Duration) {
	p.change(key, func(s *workState) {
		if !fruitless {
			s.fruitlessSince = time.Time{}
			return
		}
		s.fruitlessSince = cmp.Or(s.fruitlessSince, time.Now())
		length = time.Since(s.fruitlessSince)
	})
	return length
}

// busy reports whether any app has work, and so may become overdue with no further event.
func (p *progress) busy() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.apps {
		if s.due.and(s.begun) != (work{}) {
			return true
		}
	}
	return false
}

// unchecked reports whether a new app or a changed policy still waits for the end of a pass.
func (p *progress) unchecked() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.apps {
		if s.due.and(s.begun).unchecked {
			return true
		}
	}
	return false
}

// lagging lists the apps that bear on the status of policies, without their namespaces.
func (p *progress) lagging() []policy.LaggingApp {
	p.mu.Lock()
	defer p.mu.Unlock()
	late := func(since time.Time) bool { return !since.IsZero() && time.Since(since) >= grace }
	var all []policy.LaggingApp
	for key, s := range p.apps {
		l := policy.LaggingApp{Key: key, Gaps: s.gaps}
		switch open := s.begun.and(s.due); {
		case late(s.firstPass):
			l.Lag = policy.Slow
		case late(open.since):
			l.Lag = policy.Queued
		case open.unchecked:
			l.Lag = policy.Unchecked
		}
		if l.Lag != policy.NoLag || len(l.Gaps) > 0 {
			all = append(all, l)
		}
	}
	return all
}
