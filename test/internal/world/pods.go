package world

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
)

// Pods runs a controller for each pod of Keeper's Deployment, and makes the pod as ready as its probe says.
type Pods struct {
	*Story
	// Crashing keeps every controller from running.
	Crashing atomic.Bool
	running  map[types.UID]*Controller
}

// RunPods does that until the story ends.
func (s *Story) RunPods() *Pods {
	p := &Pods{Story: s, running: map[types.UID]*Controller{}}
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

func (p *Pods) round(ctx context.Context) (err error) {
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

func (p *Pods) tend(ctx context.Context, pod *corev1.Pod) (err error) {
	c := p.running[pod.UID]
	switch crashing := p.Crashing.Load(); {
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
