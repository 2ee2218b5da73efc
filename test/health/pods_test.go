// Package health shows that the real Fleet, Flux and Argo CD tell whether a cluster is protected. Without
// those programs its tests are skipped; test/faults and test/fleet test the conditions that they read.
package health

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/world"
)

func sample(s *world.Story, name string) string {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.RepoRoot(), "config", "samples", name))
	s.Check(err)
	return string(text)
}

// pods runs a controller for each pod of Keeper's Deployment, and makes the pod as ready as its probe says.
type pods struct {
	*world.Story
	// crashing keeps every controller from running.
	crashing atomic.Bool
	running  map[types.UID]*world.Controller
}

func runPods(s *world.Story) *pods {
	p := &pods{Story: s, running: map[types.UID]*world.Controller{}}
	var loop sync.WaitGroup
	loop.Go(func() {
		for tick := time.Tick(time.Second); s.Context().Err() == nil; <-tick {
			if err := p.round(s.Context()); err != nil && s.Context().Err() == nil {
				s.Log("pods:", err)
			}
		}
	})
	s.Cleanup(func() {
		loop.Wait()
		for _, c := range p.running {
			if s.Failed() {
				s.Log(c.Log())
			}
		}
	})
	return p
}

func (p *pods) round(ctx context.Context) (err error) {
	var list corev1.PodList
	if err := p.Client.List(ctx, &list, client.InNamespace(object.Namespace)); err != nil {
		return err
	}
	present := map[types.UID]bool{}
	for _, pod := range list.Items {
		present[pod.UID] = true
		err = errors.Join(err, p.tend(ctx, &pod))
	}
	for uid, c := range p.running {
		if !present[uid] {
			err = errors.Join(err, c.Stop())
			delete(p.running, uid)
		}
	}
	return err
}

func (p *pods) tend(ctx context.Context, pod *corev1.Pod) (err error) {
	c := p.running[pod.UID]
	switch crashing := p.crashing.Load(); {
	case crashing && c != nil:
		c.Kill()
		delete(p.running, pod.UID)
	case !crashing && c == nil:
		if c, err = p.SpawnAs(ctx, pod.Namespace, pod.Spec.ServiceAccountName, p.Binary(), pod.Spec.Containers[0].Args...); err != nil {
			return err
		}
		p.running[pod.UID] = c
	}
	ready := corev1.ConditionFalse
	if c != nil && c.Ready(ctx) == nil {
		ready = corev1.ConditionTrue
	}
	if len(pod.Status.Conditions) > 0 && pod.Status.Conditions[0].Status == ready {
		return nil
	}
	patch := fmt.Appendf(nil, `{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": %q}]}}`, ready)
	return client.IgnoreNotFound(p.Client.Status().Patch(ctx, pod, client.RawPatch(types.MergePatchType, patch)))
}
