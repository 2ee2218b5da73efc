package fleet

import (
	"context"
	"errors"
	"io"
	"math"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

const (
	// watchFor is how long one watch lasts. Each begins with a fresh read of the credential.
	watchFor = 5 * time.Minute
	// listWait bounds the first request, so that a cluster that does not answer counts as unreachable.
	listWait = 30 * time.Second
)

// follower connects client-go's reflector to an upstream. The reflector does the looping and the retries.
type follower struct {
	*upstream
	from     app.Fetcher
	settings func() object.Settings
	changed  func(...object.AppKey)

	log  logr.Logger
	stop context.CancelFunc
	// opened is the watch that the last list has opened, until the reflector takes it.
	opened watch.Interface
	// endWatch makes the reflector list again. The upstream's lock guards it.
	endWatch context.CancelFunc
}

// run fills the mirror for as long as the credential exists and is trusted.
func (f *follower) run(ctx context.Context) {
	f.log = log.FromContext(ctx).WithValues("secret", f.access.secret.Namespace+"/"+f.access.secret.Name)
	// The reflector's own log can quote a BundleDeployment, and so Helm values.
	ctx, f.stop = context.WithCancel(log.IntoContext(ctx, logr.Discard()))
	defer f.stop()
	f.endWatch = func() {}
	store := &cache.UndeltaStore{Store: cache.NewStore(cache.MetaNamespaceKeyFunc, cache.WithTransformer(readOrError)), PushFunc: f.publish}
	source := listFirst{&cache.ListWatch{ListWithContextFunc: f.list, WatchFuncWithContext: f.watch}}
	retries := &wait.Backoff{Duration: 500 * time.Millisecond, Factor: 2, Cap: 15 * time.Second, Steps: math.MaxInt}
	cache.NewReflectorWithOptions(source, &unstructured.Unstructured{}, store, cache.ReflectorOptions{Backoff: retries}).RunWithContext(ctx)
}

// listFirst keeps the reflector from asking for the list as part of a watch.
type listFirst struct{ *cache.ListWatch }

func (listFirst) IsWatchListSemanticsUnSupported() bool { return true }

// list ignores the reflector's options, which would accept a stale answer.
func (f *follower) list(ctx context.Context, _ metav1.ListOptions) (list runtime.Object, err error) {
	trusted, err := f.access.trusted(ctx, f.from, f.settings())
	if trusted {
		list, err = f.open(ctx)
	}
	switch {
	case !trusted && err == nil, errors.Is(err, errNoCredential):
		f.replace(nil, f.changed)
		f.stop()
		return nil, errNoCredential
	case err != nil && ctx.Err() == nil:
		f.lose(err)
	}
	return list, err
}

// open lists and starts the watch in one step, so that a credential which may only list never seems to work.
func (f *follower) open(ctx context.Context) (runtime.Object, error) {
	api, err := connect(ctx, f.from, f.access.secret)
	if err != nil {
		return nil, err
	}
	soon, cancel := context.WithTimeout(ctx, listWait)
	defer cancel()
	list, err := api.List(soon, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	f.endWatch()
	ctx, f.endWatch = context.WithTimeout(ctx, watchFor)
	f.api, f.fail = api, f.lose
	f.mu.Unlock()
	f.opened, err = api.Watch(ctx, metav1.ListOptions{ResourceVersion: list.GetResourceVersion()})
	return list, err
}

// watch gives one watch for each list. A reflector that could resume would go on trying in silence
// while the cluster is away, and the mirror would pass for current.
func (f *follower) watch(context.Context, metav1.ListOptions) (watch.Interface, error) {
	opened := f.opened
	if f.opened = nil; opened == nil {
		return nil, io.EOF
	}
	return opened, nil
}

// readOrError stores a failure in the object's place, since the reflector would pass over it.
func readOrError(whole any) (any, error) {
	found, err := toFound(whole.(*unstructured.Unstructured))
	if err != nil {
		return err, nil
	}
	return found, nil
}

func (f *follower) publish(stored []any) {
	mirror := map[string]app.Found{}
	for _, item := range stored {
		found, ok := item.(app.Found)
		if !ok {
			f.lose(item.(error))
			return
		}
		mirror[found.Object.Ref.Name] = found
	}
	f.replace(mirror, f.changed)
}

// lose has the upstream cluster count as unreachable until the next list.
func (f *follower) lose(err error) {
	f.log.Error(err, "cannot watch BundleDeployments upstream")
	f.mu.Lock()
	f.lost = err
	f.mu.Unlock()
	f.replace(nil, f.changed)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.endWatch()
}
