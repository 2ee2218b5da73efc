package faults

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"keeper.dev/keeper/test/internal/meddler"
	"keeper.dev/keeper/test/internal/world"
)

var (
	sequences = flag.Int("sequences", 24, "how many random sequences to run")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first sequence; each later one has the next")
)

const stepsEach, sideBySide = 12, 12

func newModel(ctx context.Context, s *world.Story, cluster genericclioptions.RESTClientGetter, seed uint64) (*model, error) {
	m := &model{client: s.Client, namespace: fmt.Sprintf("%s-seed-%d", s.NS, seed),
		objects: []*object{{kind: "Secret", name: "a"}, {kind: "ConfigMap", name: "b"}, {kind: "ConfigMap", name: "c"}}}
	err := s.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: m.namespace}})
	if err == nil {
		m.helm, err = newSDK(cluster, m.namespace)
	}
	return m, err
}

// run does the steps, and checks after each that nothing kept is lost.
func (m *model) run(ctx context.Context, done *[]string, steps ...step) error {
	for _, step := range steps {
		*done = append(*done, step.name)
		err := step.do(ctx)
		if err == nil {
			err = m.observe(ctx)
		}
		if err != nil {
			return fmt.Errorf("after %s:\n%w", strings.Join(*done, "; "), err)
		}
	}
	return nil
}

func TestRandomSequencesUnderFaults(t *testing.T) {
	s := worlds.Kept.Story(t)
	s.StopKeeper()
	spoiler := meddler.NewSpoiler(*firstSeed)
	keeper := &restartable{story: s, flags: []string{meddler.Proxy(s, spoiler.Meddle), "--lapse-after=0s"}}
	s.Check(keeper.restart(t.Context()))
	t.Cleanup(func() { keeper.controller.Kill() })

	cluster := connectHelm(s)
	var group errgroup.Group
	var ran, steps atomic.Int64
	group.SetLimit(sideBySide)
	for seed := *firstSeed; seed < *firstSeed+uint64(*sequences) && !t.Failed(); seed++ {
		group.Go(func() error {
			ctx, random := t.Context(), rand.New(rand.NewPCG(seed, 0))
			var done []string
			m, err := newModel(ctx, s, cluster, seed)
			for range stepsEach {
				if err == nil {
					err = m.run(ctx, &done, m.choose(random, keeper.restart))
				}
			}
			if err == nil {
				err = m.run(ctx, &done, m.ending()...)
			}
			if err != nil {
				t.Errorf("to replay, run: make soak SEED=%d SEQUENCES=1\n%v\n%s", seed, err, keeper.logOf(m.namespace))
			}
			ran.Add(1)
			steps.Add(int64(len(done)))
			return nil
		})
	}
	s.Check(group.Wait())
	t.Logf("%d sequences, %d steps, %d starts of Keeper, faults: %v", ran.Load(), steps.Load(), len(keeper.all), spoiler.Counts())
	if *sequences > 1 && len(spoiler.Counts()) == 0 {
		t.Error("no fault was injected")
	}
}

func TestTheModelNoticesALossWithoutKeeper(t *testing.T) {
	s := worlds.Bare.Story(t)
	m, err := newModel(t.Context(), s, connectHelm(s), 0)
	s.Check(err)
	err = m.run(t.Context(), new([]string),
		step{"install", func(ctx context.Context) error { return m.install(ctx, true) }},
		step{"mark", func(ctx context.Context) error { return m.toggleMark(ctx, m.objects[0]) }},
		step{"uninstall", m.uninstall})
	s.Contains(fmt.Sprint(err), "the kept object a is lost")
}

// restartable is the one controller that all sequences share.
type restartable struct {
	story *world.Story
	flags []string

	mu         sync.Mutex
	controller *world.Controller
	all        []*world.Controller
}

func (r *restartable) restart(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.controller != nil {
		r.controller.Kill()
	}
	controller, err := r.story.World.Run(ctx, r.flags...)
	if err == nil {
		r.controller, r.all = controller, append(r.all, controller)
	}
	return err
}

func (r *restartable) logOf(namespace string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var lines strings.Builder
	for _, controller := range r.all {
		for line := range strings.Lines(controller.Log()) {
			if strings.Contains(line, namespace+"/") {
				lines.WriteString(line)
			}
		}
	}
	return lines.String()
}
