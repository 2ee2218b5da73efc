package faults

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/test/internal/meddler"
	"keeper.dev/keeper/test/internal/world"
)

var (
	sequences = flag.Int("sequences", world.Rounds(4, 24), "how many random sequences to run")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first sequence; each later one has the next")
)

const stepsEach, sideBySide = 14, 12

// soak is what all sequences share.
type soak struct {
	cluster *world.World
	client  client.Client
	// admission reads and probes the admission policies.
	admission cluster.Cluster
	getter    genericclioptions.RESTClientGetter
	spoiler   *meddler.Spoiler
	keeper    *restartable
	fuses     fuses
	// checks counts the keeps that something Ready has vouched for.
	checks atomic.Int64
}

func newSoak(s *world.Story) *soak {
	config := rest.CopyConfig(s.Config)
	config.QPS = -1
	admission, err := cluster.Connect(config, adapters.All())
	s.Check(err)
	return &soak{cluster: s.World, client: s.Client, admission: admission, getter: connectHelm(s), spoiler: meddler.NewSpoiler(*firstSeed)}
}

func (k *soak) newModel(ctx context.Context, namespace string) (*model, error) {
	m := &model{soak: k, namespace: namespace, secret: &modelled{kind: "Secret", name: "a"}, claim: &modelled{kind: "PersistentVolumeClaim", name: "data"}}
	m.objects = []*modelled{m.secret, {kind: "ConfigMap", name: "b"}, {kind: "ConfigMap", name: "c"}, m.claim}
	err := k.client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
	if err == nil {
		m.helm, err = newSDK(k.getter, namespace)
	}
	return m, err
}

// outage lasts until Keeper admits that it is blind, and returns once it is ready again.
func (k *soak) outage(ctx context.Context) error {
	k.keeper.mu.Lock()
	defer k.keeper.mu.Unlock()
	ready := func() error { return k.keeper.controller.Ready(ctx) }
	err := k.spoiler.Outage(func() error {
		return world.Poll(ctx, func() error {
			if ready() == nil {
				return errors.New("the controller is ready without an API server")
			}
			return nil
		})
	})
	return errors.Join(err, world.Poll(ctx, ready))
}

// run does the steps, and checks after each that nothing kept is lost, and that whatever is Ready holds.
func (m *model) run(ctx context.Context, steps ...step) error {
	for _, step := range steps {
		m.done = append(m.done, step.name)
		err := step.do(ctx)
		if err == nil {
			err = m.observe(ctx)
		}
		if err == nil {
			err = errors.Join(m.checkReady(ctx), m.forgetOldRules(ctx))
		}
		if err != nil {
			return fmt.Errorf("after %s:\n%w", strings.Join(m.done, "; "), err)
		}
	}
	return nil
}

func (m *model) runAtRandom(ctx context.Context, seed uint64) error {
	random := rand.New(rand.NewPCG(seed, 0))
	for range stepsEach {
		if err := m.run(ctx, m.choose(random)); err != nil {
			return err
		}
	}
	return nil
}

// opening installs the release, marks its first object and has a policy select the second.
func (m *model) opening() (install, mark, policy step) {
	return step{"install", func(ctx context.Context) error { return m.install(ctx, true) }},
		step{"mark a", func(ctx context.Context) error { return m.toggleMark(ctx, m.objects[0]) }},
		step{"select b", func(ctx context.Context) error { return m.togglePolicy(ctx, m.objects[1]) }}
}

// scripts make sure that even a short soak meets each fault where it could do harm.
func scripts() (all []func(*model) []step) {
	for _, trouble := range meddler.Troubles() {
		all = append(all, func(m *model) []step {
			install, mark, policy := m.opening()
			return []step{install, m.afflict(trouble), mark, policy, {"wait for the policy's status", m.awaitVerdict}, {"uninstall", m.uninstall}}
		})
	}
	return append(all, func(m *model) []step {
		install, mark, policy := m.opening()
		return slices.Concat([]step{install, mark, policy, {"an outage", m.outage}, {"wait", m.settle}}, m.mishaps(m.objects[0], 1))
	}, func(m *model) []step {
		install, _, _ := m.opening()
		mark := step{"mark the claim", func(ctx context.Context) error { return m.toggleMark(ctx, m.claim) }}
		return []step{install, mark, {"wait", m.settle}, {"uninstall", m.uninstall}, {"delete the Retention", m.deleteRetention}, {"wait", m.settle}}
	})
}

func TestRandomSequencesUnderFaults(t *testing.T) {
	s := worlds.Kept.Story(t)
	s.StopKeeper()
	s.Busiest()
	k := newSoak(s)
	k.fuses.kubeconfig = meddler.Between(s, s.Kubeconfig, k.fuses.meddle)
	k.keeper = &restartable{story: s, flags: []string{meddler.Proxy(s, k.spoiler.Meddle), "--lapse-after=0s"}}
	s.Check(k.keeper.restart(t.Context()))
	t.Cleanup(func() { k.keeper.controller.Kill() })

	var group errgroup.Group
	var ran, steps atomic.Int64
	group.SetLimit(sideBySide)
	begin := func(name string, seed uint64, play func(*model) error) {
		group.Go(func() error {
			m, err := k.newModel(t.Context(), s.NS+"-"+name)
			if err == nil {
				err = play(m)
			}
			if err == nil {
				err = m.run(t.Context(), m.ending()...)
			}
			if err != nil {
				t.Errorf("to replay, run: make soak SEED=%d SEQUENCES=1\n%v\n%s", seed, err, k.keeper.logOf(m.namespace))
			}
			ran.Add(1)
			steps.Add(int64(len(m.done)))
			return nil
		})
	}
	for i, script := range scripts() {
		begin(fmt.Sprint("script-", i), *firstSeed, func(m *model) error { return m.run(t.Context(), script(m)...) })
	}
	for seed := *firstSeed; seed < *firstSeed+uint64(*sequences) && !t.Failed(); seed++ {
		begin(fmt.Sprint("seed-", seed), seed, func(m *model) error { return m.runAtRandom(t.Context(), seed) })
	}
	s.Check(group.Wait())
	t.Logf("%d sequences, %d steps, %d checks of Ready, %d starts of Keeper, faults: %v",
		ran.Load(), steps.Load(), k.checks.Load(), len(k.keeper.all), k.spoiler.Counts())
	if len(k.spoiler.Counts()) == 0 || k.checks.Load() == 0 {
		t.Error("no fault was injected, or nothing was ever Ready")
	}
}

func TestTheModelNoticesALossWithoutKeeper(t *testing.T) {
	world.OnlyInFull(t)
	s := worlds.Bare.Story(t)
	m, err := newSoak(s).newModel(t.Context(), s.NS+"-model")
	s.Check(err)
	install, mark, _ := m.opening()
	err = errors.Join(install.do(t.Context()), m.observe(t.Context()), mark.do(t.Context()), m.uninstall(t.Context()), m.observe(t.Context()))
	s.Contains(fmt.Sprint(err), "the kept object a is lost")
}

func TestTheModelAllowsForAnOldRuleOnlyWhileThatIsInForce(t *testing.T) {
	s := worlds.Kept.Story(t)
	m, err := newSoak(s).newModel(t.Context(), s.NS+"-model")
	s.Check(err)
	install, _, toggle := m.opening()
	b := m.objects[1]
	lookUntil := func(want string, done func() bool) {
		s.Eventually(func() error {
			if s.Check(m.run(t.Context(), step{"look", func(context.Context) error { return nil }})); !done() {
				return errors.New(want)
			}
			return nil
		})
	}
	s.Check(m.run(t.Context(), install, toggle))
	lookUntil("the policy is not Ready", func() bool { return b.ruleWritten })
	s.StopKeeper()
	if s.Check(m.run(t.Context(), toggle)); !b.onceSelected {
		t.Fatal("the model has forgotten a rule that is in force")
	}
	s.StartKeeper()
	lookUntil("the model still allows for the rule", func() bool { return !b.onceSelected })
}

func TestTheModelNoticesAnUntrueReady(t *testing.T) {
	s := worlds.Kept.Story(t)
	m, err := newSoak(s).newModel(t.Context(), s.NS+"-model")
	s.Check(err)
	install, _, policy := m.opening()
	s.Check(m.run(t.Context(), install, policy, step{"wait", m.settle}))
	s.Kubectl("wait", "keeppolicy/"+modelPolicy, "-n", m.namespace, "--for=condition=Ready", "--timeout=2m").OK()
	s.StopKeeper()
	s.Kubectl("annotate", "configmap/b", "-n", m.namespace, object.KeepKey+"=false").OK()
	s.Contains(fmt.Sprint(m.checkReady(t.Context())), "the policy is Ready, but b is not guarded", `the Retention is Ready and says "Sealed", but b is not guarded`)
}
