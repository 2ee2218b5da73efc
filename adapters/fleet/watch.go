package fleet

import (
	"context"
	"errors"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core"
)

const firstRetry, lastRetry = 500 * time.Millisecond, 15 * time.Second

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

// Watch implements core.Watcher.
func (a *Adapter) Watch(ctx context.Context, from core.Fetcher, settings func() core.Settings, changed func(...core.ReleaseKey)) {
	us := &a.upstreams
	us.mu.Lock()
	us.start = func(u *upstream) {
		u.run(ctx, from, settings, changed)
		us.forget(u.access)
		if ctx.Err() == nil {
			changed()
		}
	}
	for _, u := range us.all {
		go us.start(u)
	}
	us.mu.Unlock()
	<-ctx.Done()
}

// run follows the upstream cluster for as long as its credential exists and is trusted.
func (u *upstream) run(ctx context.Context, from core.Fetcher, settings func() core.Settings, changed func(...core.ReleaseKey)) {
	for pause := firstRetry; ; {
		trusted, err := u.access.trusted(ctx, from, settings())
		if trusted {
			err = u.follow(ctx, from, changed)
		}
		ended := !trusted && err == nil || errors.Is(err, errNoCredential)
		switch pause = min(2*pause, lastRetry); {
		case ended:
			u.replace(nil, changed)
		case err == nil:
			pause = firstRetry
		case ctx.Err() == nil:
			log.FromContext(ctx).Error(err, "cannot watch BundleDeployments upstream", "secret", u.access.secret.Namespace+"/"+u.access.secret.Name)
			u.replace(nil, changed)
		}
		// The pause comes before the end too, since a release may ask again while a cache still shows the credential.
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
			if ended {
				return
			}
		}
	}
}
