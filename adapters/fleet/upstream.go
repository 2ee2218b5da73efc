package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation"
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
	listWait = 30 * time.Second
	// answerWait is how long a pass waits for the upstream cluster.
	answerWait = 5 * time.Second
)

var (
	errUnreachable = errors.New("the upstream cluster cannot be reached; Keeper's log says why")
	errNoAnswer    = errors.New("a request beside the watch has failed")
)

// upstream mirrors this cluster's BundleDeployments from the cluster that manages it. It only reads.
type upstream struct {
	access access
	// answered is closed once the first list has arrived or has failed. Passes wait for that until
	// patientUntil, so that a restart of Keeper does not keep every claim provisionally.
	answered     chan struct{}
	answer       func()
	patientUntil time.Time

	mu sync.Mutex
	// mirror is nil while the upstream cluster cannot be reached.
	mirror map[string]core.Found
	// api is the client of the watch that fills the mirror, and abort ends that watch as a failure.
	api   dynamic.ResourceInterface
	abort context.CancelCauseFunc
	// doubted is true if a release has been told of a failure that the mirror does not show.
	doubted bool
	// askers has, for each BundleDeployment, the releases that have asked for it since it last changed.
	askers map[string]map[core.ReleaseKey]bool
}

func newUpstream(a access) *upstream {
	u := &upstream{access: a, answered: make(chan struct{}), patientUntil: time.Now().Add(answerWait), askers: map[string]map[core.ReleaseKey]bool{}}
	u.answer = sync.OnceFunc(func() { close(u.answered) })
	return u
}

// find returns nil if the upstream cluster has no such BundleDeployment.
func (u *upstream) find(ctx context.Context, name string, asker core.ReleaseKey) (*sighted, error) {
	select {
	case <-u.answered:
	case <-time.After(time.Until(u.patientUntil)):
	}
	u.mu.Lock()
	if u.askers[name] == nil {
		u.askers[name] = map[core.ReleaseKey]bool{}
	}
	u.askers[name][asker] = true
	mirror, api, abort := u.mirror, u.api, u.abort
	u.mu.Unlock()
	if mirror == nil {
		return nil, errUnreachable
	}
	if found, ok := mirror[name]; ok {
		return &sighted{Found: found}, nil
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, nil
	}
	// A watch can lag, or hang on a connection that has died unnoticed, so its silence is no proof.
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	list, err := api.List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()})
	if err != nil {
		u.mu.Lock()
		u.doubted = true
		u.mu.Unlock()
		abort(fmt.Errorf("%w: %w", errNoAnswer, err))
		return nil, errUnreachable
	}
	if len(list.Items) == 0 {
		return nil, nil
	}
	found, err := toFound(&list.Items[0])
	return &sighted{Found: found}, err
}

// follow lists and then watches. A watch that ends is no failure: the next list tells.
func (u *upstream) follow(ctx context.Context, from core.Fetcher, changed func(...core.ReleaseKey)) error {
	c, err := readCredential(ctx, from, u.access.secret)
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
	config.QPS = -1 // the passes bound the requests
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
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	events, err := api.Watch(ctx, metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
	if err != nil {
		return err
	}
	defer events.Stop()
	u.mu.Lock()
	u.api, u.abort = api, abort
	u.mu.Unlock()
	u.replace(mirror, changed)
	for event := range events.ResultChan() {
		whole, ok := event.Object.(*unstructured.Unstructured)
		if event.Type == watch.Error || !ok {
			log.FromContext(ctx).V(1).Info("the watch upstream has ended", "error", apierrors.FromObject(event.Object).Error())
			break
		}
		mirror = maps.Clone(mirror)
		if event.Type == watch.Deleted {
			delete(mirror, whole.GetName())
		} else if mirror[whole.GetName()], err = toFound(whole); err != nil {
			return err
		}
		u.replace(mirror, changed)
	}
	if cause := context.Cause(ctx); errors.Is(cause, errNoAnswer) {
		return cause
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
	old, doubted := u.mirror, u.doubted
	u.mirror, u.doubted = next, false
	var due []core.ReleaseKey
	for name, askers := range u.askers {
		was, is := old[name], next[name]
		if was.Value != is.Value || was.Object != nil && !was.Object.Same(is.Object) {
			due = slices.AppendSeq(due, maps.Keys(askers))
			delete(u.askers, name)
		}
	}
	u.mu.Unlock()
	u.answer()
	if doubted || (old == nil) != (next == nil) {
		changed()
	} else if len(due) > 0 {
		changed(due...)
	}
}
