package faults

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/meddler"
)

// mishaps are the steps that nobody meant to end a keep with. The number says after which write an unkeep dies.
func (m *model) mishaps(o *modelled, writes int) []step {
	return []step{
		{"delete the Retention", m.deleteRetention},
		{"store a policy that does not decode", m.storeBadPolicy},
		{"a tool takes over " + o.name, func(ctx context.Context) error { return m.takeOver(ctx, o) }},
		{fmt.Sprintf("kill an unkeep after write %d", writes), func(ctx context.Context) error { return m.interruptUnkeep(ctx, writes) }},
	}
}

// afflict begins a trouble, which lasts until a step has to wait for Keeper.
func (m *model) afflict(trouble meddler.Trouble) step {
	return step{"begin " + string(trouble), func(context.Context) error {
		m.spoiler.Afflict(m.namespace, trouble)
		return nil
	}}
}

func (m *model) deleteRetention(ctx context.Context) error {
	for _, o := range m.objects {
		// The tag of a marked object does not name its policy, which may have stopped selecting it.
		if o.byMark != no {
			o.byPolicy, o.olderThanPolicy = min(o.byPolicy, maybe), false
		}
	}
	return client.IgnoreNotFound(m.client.Delete(ctx, &v1alpha1.Retention{ObjectMeta: metav1.ObjectMeta{Namespace: m.namespace, Name: modelRelease}}))
}

// storeBadPolicy goes round the CRD's validation, as a policy does that an earlier CRD has let in.
func (m *model) storeBadPolicy(ctx context.Context) error {
	return m.cluster.Store(ctx, map[string][]byte{"/registry/keeper.dev/keeppolicies/" + m.namespace + "/bad": fmt.Appendf(nil,
		`{"apiVersion": "keeper.dev/v1alpha1", "kind": "KeepPolicy", "metadata": {"namespace": %q, "name": "bad", "uid": %q, "generation": 1},
		"spec": {"keep": [{"name": "nothing"}], "retainFor": "999999h999999h999999h"}}`, m.namespace, uuid.NewUUID())})
}

// takeOver does what kustomize-controller's first apply does: it makes kubectl's fields its own, and then applies
// without them. It waits first, since Keeper can save only a mark that it has seen.
func (m *model) takeOver(ctx context.Context, o *modelled) error {
	const tool = "kustomize-controller"
	if err := m.settle(ctx); err != nil || o.uid == "" {
		return err
	}
	live, err := m.get(ctx, o.kind, m.namespace, o.name)
	if err != nil {
		return err
	}
	edit := client.MergeFrom(live.DeepCopy())
	for i := range live.ManagedFields {
		if entry := &live.ManagedFields[i]; strings.HasPrefix(entry.Manager, "kubectl") {
			entry.Manager, entry.Operation = tool, metav1.ManagedFieldsOperationApply
		}
	}
	if err := m.client.Patch(ctx, live, edit); err != nil {
		return err
	}
	bare := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": o.kind, "metadata": map[string]any{"namespace": m.namespace, "name": o.name},
	}}
	if err := m.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(bare), client.FieldOwner(tool)); err != nil {
		return err
	}
	return m.settle(ctx)
}

// interruptUnkeep may take back any of the marks, what no policy asks for any more, and what the release has left behind.
// It must leave no exemption.
func (m *model) interruptUnkeep(ctx context.Context, writes int) error {
	if err := m.fuses.run(ctx, m, writes, "unkeep", "--all", "--timeout=20s"); err != nil {
		return err
	}
	for _, o := range m.objects {
		live, err := m.get(ctx, o.kind, m.namespace, o.name)
		if err != nil {
			return err
		} else if live == nil {
			continue
		}
		if object.SaysNo(live.Annotations[object.KeepKey]) || object.SaysNo(live.Annotations[object.OverrideKey]) {
			return fmt.Errorf("%s is left exempt: %v", o.name, live.Annotations)
		}
		if o.overtaken = true; live.Annotations[object.KeepKey] == "" {
			o.byMark = min(o.byMark, maybe)
		}
		if !o.selected || !o.listed {
			o.byPolicy = min(o.byPolicy, maybe)
		}
		// A Secret that has been unkept has no tag, so only the Retention ties it to the claim, and a later step may delete that.
		o.byClaim = min(o.byClaim, maybe)
	}
	return nil
}

// fuses kills commands just after one of their writes.
type fuses struct {
	// kubeconfig leads through meddle.
	kubeconfig string
	// lit has a *fuse for each namespace in which a command runs.
	lit sync.Map
}

type fuse struct {
	mu     sync.Mutex
	writes int
	kill   context.CancelFunc
}

func (f *fuses) run(ctx context.Context, m *model, writes int, args ...string) error {
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	f.lit.Store(m.namespace, &fuse{writes: writes, kill: kill})
	cmd := m.cluster.Command(ctx, m.cluster.Binary(), append(args, "-n", m.namespace, "--kubeconfig", f.kubeconfig)...)
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	return nil // however it has ended, the promises have to hold
}

func (f *fuses) meddle(r *http.Request, server http.RoundTripper) (*http.Response, error) {
	for namespace, lit := range f.lit.Range {
		if r.Method == http.MethodGet || !meddler.InNamespace(r, namespace.(string)) {
			continue
		}
		burning := lit.(*fuse)
		burning.mu.Lock()
		defer burning.mu.Unlock()
		if burning.writes == 0 {
			return nil, errors.New("the command has been killed")
		}
		if burning.writes--; burning.writes == 0 {
			defer burning.kill()
		}
	}
	return server.RoundTrip(r)
}
