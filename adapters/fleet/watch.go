package fleet

import (
	"context"
	"sync"
	"time"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// upstreams has one upstream for each credential that a release has asked for. Most clusters have one agent, and so one.
type upstreams struct {
	mu  sync.Mutex
	all map[access]*upstream
	// start is nil until Watch runs.
	start func(*upstream)
}

// of returns the upstream of a credential, which is followed from the first call.
func (us *upstreams) of(a access) *upstream {
	us.mu.Lock()
	defer us.mu.Unlock()
	if us.all == nil {
		us.all = map[access]*upstream{}
	}
	if us.all[a] == nil {
		us.all[a] = newUpstream(a)
		if us.start != nil {
			go us.start(us.all[a])
		}
	}
	return us.all[a]
}

func (us *upstreams) forget(a access) {
	us.mu.Lock()
	defer us.mu.Unlock()
	delete(us.all, a)
}

// Watch implements app.Watcher.
func (a *Agent) Watch(ctx context.Context, from app.Fetcher, settings func() object.Settings, changed func(...object.AppKey)) {
	us := &a.upstreams
	us.mu.Lock()
	us.start = func(u *upstream) {
		(&follower{upstream: u, from: from, settings: settings, changed: changed}).run(ctx)
		// A cache may still show the credential, so without a pause a release would start the next follower at once.
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
			us.forget(u.access)
			changed()
		}
	}
	for _, u := range us.all {
		go us.start(u)
	}
	us.mu.Unlock()
	<-ctx.Done()
}
