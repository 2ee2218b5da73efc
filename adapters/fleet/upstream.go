package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// answerWait is how long a pass waits for the upstream cluster.
const answerWait = 5 * time.Second

var errUnreachable = errors.New("the upstream cluster cannot be reached; Keeper's log says why")

// upstream mirrors this cluster's BundleDeployments from the cluster that manages it. It only reads.
type upstream struct {
	access access
	// answered is closed once the first list has arrived or has failed. Passes wait for that until
	// patientUntil, so that a restart of Keeper does not keep every claim provisionally.
	answered     chan struct{}
	answer       func()
	patientUntil time.Time

	mu sync.Mutex
	// mirror is nil while the upstream cluster cannot be reached, and lost is then the last failure, if there was one.
	mirror map[string]app.Found
	lost   error
	// api is the client of the watch that fills the mirror, and fail ends that watch and empties the mirror.
	api  dynamic.ResourceInterface
	fail func(error)
	// askers has, for each BundleDeployment, the releases that have asked for it since it last changed.
	askers map[string]map[object.AppKey]bool
}

func newUpstream(a access) *upstream {
	u := &upstream{access: a, answered: make(chan struct{}), patientUntil: time.Now().Add(answerWait), askers: map[string]map[object.AppKey]bool{}}
	u.answer = sync.OnceFunc(func() { close(u.answered) })
	return u
}

// find returns nil if the upstream cluster has no such BundleDeployment.
func (u *upstream) find(ctx context.Context, name string, asker object.AppKey) (*sighted, error) {
	select {
	case <-u.answered:
	case <-time.After(time.Until(u.patientUntil)):
	}
	u.mu.Lock()
	if u.askers[name] == nil {
		u.askers[name] = map[object.AppKey]bool{}
	}
	u.askers[name][asker] = true
	mirror, api, fail := u.mirror, u.api, u.fail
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
		fail(fmt.Errorf("a request beside the watch has failed: %w", err))
		return nil, errUnreachable
	}
	if len(list.Items) == 0 {
		return nil, nil
	}
	found, err := toFound(&list.Items[0])
	return &sighted{Found: found}, err
}

// connect returns a client for this cluster's BundleDeployments in the upstream cluster.
func connect(ctx context.Context, from app.Fetcher, secret object.Ref) (dynamic.ResourceInterface, error) {
	c, err := readCredential(ctx, from, secret)
	if err != nil {
		return nil, err
	}
	if c.namespace == "" {
		return nil, errors.New("neither its kubeconfig's context nor its key deploymentNamespace names a namespace")
	}
	config, err := clientcmd.NewDefaultClientConfig(*c.kubeconfig, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.QPS = -1 // the passes bound the requests
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return client.Resource(deploymentResource).Namespace(c.namespace), nil
}

// keepersKeys is enough for a BundleDeployment upstream, of which only its requests are read.
var keepersKeys = object.NewVocabulary()

func toFound(whole *unstructured.Unstructured) (app.Found, error) {
	d, err := ReadDeployment(whole)
	if err != nil {
		return app.Found{}, fmt.Errorf("BundleDeployment %s has fields of other types than Keeper expects", whole.GetName())
	}
	return app.Found{Object: keepersKeys.Digest(DeploymentKind, whole), Value: d}, nil
}

// replace swaps the mirror, and tells of the releases for which that changes something.
func (u *upstream) replace(next map[string]app.Found, changed func(...object.AppKey)) {
	u.mu.Lock()
	old := u.mirror
	u.mirror = next
	var due []object.AppKey
	for name, askers := range u.askers {
		was, is := old[name], next[name]
		if was.Value != is.Value || was.Object != nil && !was.Object.Same(is.Object) {
			due = slices.AppendSeq(due, maps.Keys(askers))
			delete(u.askers, name)
		}
	}
	u.mu.Unlock()
	u.answer()
	if (old == nil) != (next == nil) {
		changed()
	} else if len(due) > 0 {
		changed(due...)
	}
}
