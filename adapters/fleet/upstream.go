package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core"
)

const (
	// watchFor is how long one watch lasts. Each begins with a fresh read of the credential.
	watchFor = 5 * time.Minute
	// listWait bounds the first request, so that a cluster that does not answer counts as unreachable.
	listWait              = 30 * time.Second
	firstRetry, lastRetry = 500 * time.Millisecond, 15 * time.Second
)

var errUnreachable = errors.New("the upstream cluster cannot be reached; Keeper's log says why")

// upstream mirrors this cluster's BundleDeployments from the cluster that manages it. It only reads.
type upstream struct {
	mu      sync.Mutex
	running bool
	// mirror is nil while the upstream cluster cannot be reached.
	mirror map[string]core.Found
	// askers has, for each BundleDeployment, the releases that have asked for it since it last changed.
	askers map[string]map[core.ReleaseKey]bool
}

// follows is false in a command, which runs no watch.
func (u *upstream) follows(settings core.Settings) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.running && settings.Upstream != "" && settings.Reads((*Adapter)(nil).Name())
}

func (u *upstream) find(name string, asker core.ReleaseKey) (*sighted, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.mirror == nil {
		return nil, errUnreachable
	}
	if u.askers[name] == nil {
		u.askers[name] = map[core.ReleaseKey]bool{}
	}
	u.askers[name][asker] = true
	if found, ok := u.mirror[name]; ok {
		return &sighted{Found: found}, nil
	}
	return nil, nil
}

// Watch implements core.Watcher.
func (a *Adapter) Watch(ctx context.Context, from core.Fetcher, settings func() core.Settings, changed func(...core.ReleaseKey)) {
	u := &a.upstream
	u.mu.Lock()
	u.running = true
	u.mu.Unlock()
	for pause := firstRetry; ; {
		if s := settings(); u.follows(s) {
			namespace, name, _ := strings.Cut(s.Upstream, "/")
			err := u.follow(ctx, from, core.NewRef(core.SecretKind, namespace, name), changed)
			if pause = min(2*pause, lastRetry); err == nil {
				pause = firstRetry
			} else if ctx.Err() == nil {
				log.FromContext(ctx).Error(err, "cannot watch BundleDeployments upstream", "secret", s.Upstream)
				u.replace(nil, changed)
			}
		} else {
			u.replace(nil, changed) // it would be out of date when the setting comes back
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// follow lists and then watches. A watch that ends is no failure: the next list tells.
func (u *upstream) follow(ctx context.Context, from core.Fetcher, secret core.Ref, changed func(...core.ReleaseKey)) error {
	c, err := readCredential(ctx, from, secret)
	if err != nil {
		return err
	}
	if c.namespace == "" {
		return errors.New("neither its kubeconfig's context nor its key deploymentNamespace names a namespace")
	}
	config, err := clientcmd.NewDefaultClientConfig(*c.kubeconfig, nil).ClientConfig()
	if err != nil {
		return err
	}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	api := client.Resource(deploymentResource).Namespace(c.namespace)
	soon, cancel := context.WithTimeout(ctx, listWait)
	defer cancel()
	list, err := api.List(soon, metav1.ListOptions{})
	if err != nil {
		return err
	}
	mirror := map[string]core.Found{}
	for i := range list.Items {
		if mirror[list.Items[i].GetName()], err = toFound(&list.Items[i]); err != nil {
			return err
		}
	}
	ctx, stop := context.WithTimeout(ctx, watchFor)
	defer stop()
	events, err := api.Watch(ctx, metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
	if err != nil {
		return err
	}
	defer events.Stop()
	u.replace(mirror, changed)
	for event := range events.ResultChan() {
		whole, ok := event.Object.(*unstructured.Unstructured)
		if event.Type == watch.Error || !ok {
			log.FromContext(ctx).V(1).Info("the watch upstream has ended", "error", apierrors.FromObject(event.Object).Error())
			return nil
		}
		mirror = maps.Clone(mirror)
		if event.Type == watch.Deleted {
			delete(mirror, whole.GetName())
		} else if mirror[whole.GetName()], err = toFound(whole); err != nil {
			return err
		}
		u.replace(mirror, changed)
	}
	return nil
}

func toFound(whole *unstructured.Unstructured) (core.Found, error) {
	d, err := ReadDeployment(whole)
	if err != nil {
		return core.Found{}, fmt.Errorf("BundleDeployment %s has fields of other types than Keeper expects", whole.GetName())
	}
	return core.Found{Object: core.NewObject(DeploymentKind, whole), Value: d}, nil
}

// replace swaps the mirror, and tells of the releases for which that changes something.
func (u *upstream) replace(next map[string]core.Found, changed func(...core.ReleaseKey)) {
	u.mu.Lock()
	old := u.mirror
	u.mirror = next
	var due []core.ReleaseKey
	for name, askers := range u.askers {
		was, is := old[name], next[name]
		if was.Value != is.Value || was.Object != nil && !was.Object.Same(is.Object) {
			due = slices.AppendSeq(due, maps.Keys(askers))
			delete(u.askers, name)
		}
	}
	if u.askers == nil {
		u.askers = map[string]map[core.ReleaseKey]bool{}
	}
	u.mu.Unlock()
	if (old == nil) != (next == nil) {
		changed()
	} else if len(due) > 0 {
		changed(due...)
	}
}
