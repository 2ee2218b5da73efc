package faults

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/meddler"
	"keeper.dev/keeper/test/internal/world"
)

// pod starts a controller again and again with the same addresses, as a kubelet does.
type pod struct {
	*testenv.Process
	story  *world.Story
	health string
	args   []string
}

func newPod(s *world.Story, flags ...string) *pod {
	s.Helper()
	kubeconfig, err := s.ServiceAccountKubeconfig(s.Context(), object.Namespace, "keeper")
	s.Check(err)
	health, err := testenv.FreeAddress()
	s.Check(err)
	return &pod{story: s, health: health, args: append([]string{"run", "--kubeconfig", kubeconfig, "--health-addr", health, "--metrics-addr=0"}, flags...)}
}

func (p *pod) start() {
	s := p.story
	s.Helper()
	var err error
	p.Process, err = s.Spawn("keeper", s.Command(s.Context(), s.Binary(), p.args...))
	s.Check(err)
	s.Cleanup(p.Kill)
}

func (p *pod) awaitProbe(path string, want int) {
	s := p.story
	s.Helper()
	request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, "http://"+p.health+path, nil)
	s.Check(err)
	s.Eventually(func() error {
		response, err := http.DefaultClient.Do(request)
		if err == nil {
			if err = response.Body.Close(); response.StatusCode != want {
				err = errors.New(response.Status)
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w\n%s", path, err, p.Log())
		}
		return nil
	})
}

func awaitExit(s *world.Story, p *testenv.Process) {
	s.Helper()
	s.Eventually(func() error {
		select {
		case <-p.Done():
			return nil
		default:
			return errors.New("the controller still runs:\n" + p.Log())
		}
	})
}

func TestAnOutageThatCostsTheLease(t *testing.T) {
	s := worlds.Kept.Story(t)
	s.StopKeeper()
	dropLease := func() { s.Kubectl("delete", "lease/keeper", "-n", object.Namespace, "--ignore-not-found").OK() }
	dropLease()
	t.Cleanup(dropLease)
	// The leader gives up soon, but the story is too short for anybody to wait out the lease.
	election := []string{"--enable-leader-election",
		"--leader-election-lease-duration=1h", "--leader-election-renew-deadline=8s", "--leader-election-retry-period=1s"}
	leader := newPod(s, election...)
	leader.start()
	leader.awaitProbe("/readyz", http.StatusOK)
	standby, err := s.World.Run(t.Context(), election...)
	s.Check(err)
	t.Cleanup(standby.Kill)

	s.Check(s.StopAPIServer())
	awaitExit(s, leader.Process)
	s.Contains(leader.Log(), "leader election lost")
	leader.start()
	leader.awaitProbe("/healthz", http.StatusOK)
	leader.awaitProbe("/readyz", http.StatusInternalServerError)
	s.Contains(leader.Log(), "waiting for the API server")

	s.Check(s.StartAPIServer(t.Context()))
	back := time.Now()
	leader.awaitProbe("/readyz", http.StatusOK)
	t.Log("ready after", time.Since(back))
	keepsWorking(s, "db")
	s.Eventually(func() error { return standby.Ready(t.Context()) })
	if strings.Contains(standby.Log(), "Starting workers") {
		t.Fatal("two replicas of one host lead at once")
	}

	leader.Kill()
	awaitBlind(s, standby)
}

func TestAControllerIsBlindUntilItsFirstLists(t *testing.T) {
	s := worlds.Kept.Story(t)
	held, proceed := context.WithCancel(t.Context())
	defer proceed()
	listing, asked := context.WithCancel(t.Context())
	c := runThrough(s, func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if r.URL.Path == "/api/v1/secrets" {
			asked()
			<-held.Done()
		}
		return server.RoundTrip(r)
	})
	s.Eventually(func() error {
		if listing.Err() == nil {
			return errors.New("the controller has not asked for Secrets")
		}
		return c.Healthy(t.Context())
	})
	awaitBlind(s, c)
	proceed()
	s.Eventually(func() error { return c.Ready(t.Context()) })
}

func TestAControllerThatIsRefusedDoesNotWait(t *testing.T) {
	s := worlds.Kept.Story(t)
	c, err := s.SpawnController(t.Context(), "--enable-leader-election", meddler.Proxy(s, func(*http.Request, http.RoundTripper) (*http.Response, error) {
		return refusal(http.StatusForbidden), nil
	}))
	s.Check(err)
	t.Cleanup(c.Kill)
	awaitExit(s, c.Process)
	s.Contains(fmt.Sprint(c.Stop(), c.Log()), "exit status 1", "ask the cluster for its kinds")
}
