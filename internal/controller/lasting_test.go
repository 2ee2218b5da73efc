package controller

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/policy"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// runAtItsOwnPace runs the controller until the test ends. Unlike a sequence, it has the real queue and so the real waits.
func runAtItsOwnPace(s *sandbox.Sandbox, meddler memory.Meddler) {
	ctx, client := logr.NewContext(s.Context(), logr.Discard()), s.Connect(meddler)
	guard := newGuardWatch(client, func(*object.Settings) {})
	s.Check(guard.check(ctx))
	r := newReconciler(guard, noEvents{}, Shard{}, nil, policy.DefaultPatience)
	queue := priorityqueue.New("", func(o *priorityqueue.Opts[object.AppKey]) { o.RateLimiter = &backoff{} })
	s.Cleanup(queue.ShutDown)
	s.Check(r.start(ctx, queue))
	go func() {
		for key, closed := queue.Get(); !closed; key, closed = queue.Get() {
			if result, err := r.Reconcile(ctx, key); err != nil {
				queue.AddRateLimited(key)
			} else if queue.Forget(key); result.RequeueAfter > 0 {
				queue.AddAfter(key, result.RequeueAfter)
			}
			queue.Done(key)
		}
	}()
}

// elapse moves the clock of testing/synctest.
func elapse(length time.Duration) {
	time.Sleep(length)
	synctest.Wait()
}

func policyIsReady(s *sandbox.Sandbox) bool {
	var p v1alpha1.KeepPolicy
	return s.Get("keeppolicy/databases", &p) && meta.IsStatusConditionTrue(p.Status.Conditions, "Ready")
}

func TestALasting404IsRetriedEverMoreSlowlyAndFreezesNoPolicy(t *testing.T) {
	for _, request := range []string{
		"patch persistentvolumeclaims shop/", "create retentions shop", "update retentions/status shop/", "get secrets shop/", "update secrets shop/",
		"patch keeppolicies/status shop/",
	} {
		t.Run(request, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := sandbox.WithKeeper(t, object.Settings{})
				other := s.In("other")
				s.Install("db", sandbox.Claim())
				other.Install("db", sandbox.Claim())
				s.Create(sandbox.Policy("keep: [{kind: pvc}]"))
				var (
					tries  atomic.Int32
					mended atomic.Bool
				)
				runAtItsOwnPace(s, func(_ context.Context, r memory.Request, send func() error) error {
					if mended.Load() || !strings.HasPrefix(r.String(), request) {
						return send()
					}
					tries.Add(1)
					return apierrors.NewNotFound(schema.GroupResource{}, "")
				})
				elapse(5 * time.Minute)
				s.Equal("whether the troubled policy is Ready", false, policyIsReady(s))
				if tries.Swap(0) == 0 {
					t.Fatal("the request was never made")
				}

				other.Create(sandbox.Policy("keep: [{kind: pvc}]"))
				elapse(10 * time.Second)
				s.Equal("whether another namespace's new policy is Ready", true, policyIsReady(other))
				elapse(10 * time.Minute)
				most := int32(30)
				if strings.Contains(request, "keeppolicies/status") {
					most = int32(11 * time.Minute / statusRetry) // one loop writes all of those, at a steady pace
				}
				if n := tries.Load(); n > most {
					t.Errorf("the request was made %d times in ten minutes", n)
				}

				mended.Store(true)
				elapse(2 * longestWait)
				s.Equal("whether the policy is Ready after the trouble", true, policyIsReady(s))
			})
		})
	}
}

func TestAnAPIGroupThatStaysDownCostsFewRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := sandbox.WithKeeper(t, object.Settings{})
		var namespaces []*sandbox.Sandbox
		for i := range 20 {
			namespaces = append(namespaces, s.In(fmt.Sprint("shop-", i)))
			namespaces[i].Create(sandbox.Config("annotations: {keeper.dev/keep: 'true'}"))
		}
		var (
			requests atomic.Int32
			mended   atomic.Bool
		)
		runAtItsOwnPace(s, func(_ context.Context, r memory.Request, send func() error) error {
			requests.Add(1)
			if err := send(); err != nil || r.Verb != memory.VerbDiscover || mended.Load() {
				return err
			}
			return &discovery.ErrGroupDiscoveryFailed{Groups: map[schema.GroupVersion]error{{Group: "down.example.com", Version: "v1"}: errFault}}
		})
		elapse(time.Minute)
		requests.Store(0)
		for _, in := range namespaces {
			in.Annotate("configmap/config", object.KeepKey+"-")
		}
		elapse(30 * time.Second)
		s.Equal("whether the Namespace is guarded", true, s.Guarded("namespace/shop-0"))
		if n := int(requests.Load()) / len(namespaces); n > 20 {
			t.Errorf("Keeper has made %d requests for each namespace in 30 s", n)
		}

		mended.Store(true)
		elapse(2 * longestWait)
		s.Equal("whether it is guarded once the group answers", false, s.Guarded("namespace/shop-0"))
	})
}

func TestAPolicyForAKindThatNothingCanGuardIsNotReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := sandbox.WithKeeper(t, object.Settings{})
		s.Create(sandbox.Claim())
		s.Create(sandbox.Policy("keep: [{kind: pvc}, {kind: ValidatingAdmissionPolicyBinding}]"))
		runAtItsOwnPace(s, func(_ context.Context, _ memory.Request, send func() error) error { return send() })
		elapse(time.Minute)
		var p v1alpha1.KeepPolicy
		s.Get("keeppolicy/databases", &p)
		if ready := meta.FindStatusCondition(p.Status.Conditions, "Ready"); policyIsReady(s) || !strings.Contains(ready.Message, "exempts that kind") {
			t.Errorf("its status is %+v", ready)
		}
		s.Equal("whether the claim is guarded", true, s.Guarded("pvc/data"))
	})
}
