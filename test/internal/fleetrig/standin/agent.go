package main

import (
	"context"
	"fmt"
	"log"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
)

const (
	workers = 8
	// The real agent waits five seconds before it looks at a changed object. The
	// stand-in reports sooner, and rolls back only once the story allows it.
	lookDelay = 100 * time.Millisecond
)

type agent struct {
	namespace       string // its own, downstream
	deployments     string // the namespace of its BundleDeployments, upstream
	local, upstream cluster
	collectEvery    time.Duration

	queue     workqueue.TypedRateLimitingInterface[task]
	collector sync.Once
	busy      sync.Map // a mutex for each deployment
	owners    sync.Map // deployment by object set hash
	watched   sync.Map // resources that have an informer
}

type task struct {
	deployment string
	step       step
}

type step int

const (
	stepDeploy step = iota // the BundleDeployment changed
	stepLook               // one of its objects changed
)

func (a *agent) run(ctx context.Context) error {
	resource := fleetapi.GroupVersion.WithResource("bundledeployments")
	informer, err := watch(ctx, a.upstream, resource, a.deployments, "", func(object metav1.Object) {
		a.queue.Add(task{object.GetName(), stepDeploy})
	})
	if err != nil {
		return err
	}
	if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		return nil
	}
	// The rig waits for these words, which the real agent also says.
	log.Print("Starting workers for bundledeployments")
	var running sync.WaitGroup
	for range workers {
		running.Go(func() { a.work(ctx) })
	}
	<-ctx.Done()
	a.queue.ShutDown()
	running.Wait()
	return nil
}

func (a *agent) lock(deployment string) (unlock func()) {
	entry, _ := a.busy.LoadOrStore(deployment, &sync.Mutex{})
	busy := entry.(*sync.Mutex)
	busy.Lock()
	return busy.Unlock
}

func (a *agent) work(ctx context.Context) {
	for {
		t, closed := a.queue.Get()
		if closed {
			return
		}
		unlock := a.lock(t.deployment)
		// A stop lets the pass finish, so that no record is left pending.
		err := a.reconcile(context.WithoutCancel(ctx), t)
		unlock()
		if err != nil {
			log.Printf("%s: %v", t.deployment, err)
			a.queue.AddRateLimited(t)
		} else {
			a.queue.Forget(t)
		}
		a.queue.Done(t)
		a.collector.Do(func() { go a.collectForever(ctx) })
	}
}

// watchForDrift makes a change to any labelled object of the resource lead to a look at its deployment.
func (a *agent) watchForDrift(ctx context.Context, resource schema.GroupVersionResource) error {
	if _, known := a.watched.LoadOrStore(resource, true); known {
		return nil
	}
	_, err := watch(ctx, a.local, resource, metav1.NamespaceAll, fleetapi.HashLabel, func(object metav1.Object) {
		if deployment, ok := a.owners.Load(object.GetLabels()[fleetapi.HashLabel]); ok {
			a.queue.AddAfter(task{deployment.(string), stepLook}, lookDelay)
		}
	})
	return err
}

func watch(ctx context.Context, c cluster, resource schema.GroupVersionResource, namespace, selector string,
	changed func(metav1.Object),
) (cache.SharedIndexInformer, error) {
	informer := metadatainformer.NewFilteredMetadataInformer(c.metadata, resource, namespace, 0, nil,
		func(options *metav1.ListOptions) { options.LabelSelector = selector }).Informer()
	notify := func(object any) {
		if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
			object = tombstone.Obj
		}
		changed(object.(metav1.Object))
	}
	if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(_, object any) { notify(object) },
	}); err != nil {
		return nil, fmt.Errorf("watch %s: %w", resource.Resource, err)
	}
	go informer.RunWithContext(ctx)
	return informer, nil
}
