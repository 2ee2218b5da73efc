// Package enforce keeps the admission policies that the controller compiles in step with what is asked for,
// and knows how much of them the API server enforces.
package enforce

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
)

// mostVersions bounds the versions that are remembered while no probe succeeds.
const mostVersions = 32

// mirror follows one admission policy, whose content is a T. The API server takes about a second to put a
// write into force. So the mirror has each version from the one that a probe has last found, up to the one that is stored.
type mirror[T any] struct {
	name   string
	client cluster.Cluster
	decode func(content string) T
	// compile returns nil if the policy is not to exist.
	compile func(content T, revision string) *admissionv1.ValidatingAdmissionPolicy

	// outdated is set when the stored policy may have changed.
	outdated atomic.Bool
	// stored is nil if there is none. Only the goroutine that calls sync uses it.
	stored *admissionv1.ValidatingAdmissionPolicy

	mu sync.Mutex
	// versions is empty until the policy has been read.
	versions []version[T]
	// probed is true if the first of them, or a later one, is known to be in force.
	probed bool
	// problem says why the last sync has failed.
	problem string
}

type version[T any] struct {
	revision string
	content  T
}

// state is a consistent copy of what a mirror knows.
type state[T any] struct {
	versions []version[T]
	probed   bool
	problem  string
}

func (m *mirror[T]) state() state[T] {
	m.mu.Lock()
	defer m.mu.Unlock()
	return state[T]{m.versions, m.probed, m.problem}
}

func (m *mirror[T]) locked(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (s state[T]) latest() (content T) {
	if len(s.versions) > 0 {
		return s.versions[len(s.versions)-1].content
	}
	return content
}

var errUnbound = errors.New("its binding is missing; apply Keeper's current manifests, or run: keeper install")

func problemOf(name string, err error) string {
	if _, unanswered := errors.AsType[*url.Error](err); unanswered {
		err = errors.New("the API server does not answer")
	}
	return fmt.Sprintf("the admission policy %s is not up to date: %s", name, phrase.Cause(err))
}

func unbound(name string) string { return problemOf(name, errUnbound) }

// sync stores what next makes of the present content, unless next is nil, and then probes. It reports whether all is settled.
func (m *mirror[T]) sync(ctx context.Context, at place, next func(T) T) (settled bool, err error) {
	defer func() {
		m.locked(func() {
			if err == nil {
				m.problem = ""
			} else if !errors.Is(err, app.ErrStale) {
				m.problem = problemOf(m.name, err)
			}
		})
	}()
	if err := m.read(ctx); err != nil {
		return false, err
	}
	// Someone who turns Keeper off with kubectl deletes the bindings, and then the policies. Those must not come back.
	if !at.bound(m.name) {
		m.locked(func() { m.versions, m.probed = m.versions[len(m.versions)-1:], false })
		return true, errUnbound
	}
	if next != nil {
		if err := m.store(ctx, next(m.state().latest())); err != nil {
			m.outdated.Store(true)
			return false, err
		}
	}
	return m.probe(ctx, at)
}

// read takes in the stored policy, if that may have changed.
func (m *mirror[T]) read(ctx context.Context) error {
	if !m.outdated.Swap(false) {
		return nil
	}
	whole, err := m.client.Fetch(ctx, guard.PolicyRef(m.name))
	var found *admissionv1.ValidatingAdmissionPolicy
	if whole != nil {
		found = &admissionv1.ValidatingAdmissionPolicy{}
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, found)
	}
	if err != nil {
		m.outdated.Store(true)
		return err
	}
	m.take(found)
	return nil
}

// take notes what is stored now.
func (m *mirror[T]) take(found *admissionv1.ValidatingAdmissionPolicy) {
	old := m.stored
	// An API server may store more than it was sent. That must not look like someone's edit, or the writes would never end.
	if old != nil && found != nil && old.UID == found.UID && old.Generation == found.Generation {
		found.Spec = old.Spec
	}
	m.stored = found
	var next version[T]
	if found != nil {
		next = version[T]{found.Annotations[guard.RevisionKey], m.decode(found.Annotations[guard.ContentKey])}
	}
	intact := m.has(next.content)
	m.locked(func() {
		if n := len(m.versions); n == 0 || m.versions[n-1].revision != next.revision {
			m.versions = append(slices.Clone(m.versions[max(0, n-mostVersions):]), next)
			m.probed = m.probed && n <= mostVersions
		}
		m.probed = m.probed && intact
	})
}

// has reports whether what is stored is compiled from the content.
func (m *mirror[T]) has(content T) bool {
	if m.stored == nil {
		return m.compile(content, "") == nil
	}
	want := m.compile(content, m.stored.Annotations[guard.RevisionKey])
	return want != nil && equality.Semantic.DeepEqual(want.Spec, m.stored.Spec) &&
		want.Annotations[guard.ContentKey] == m.stored.Annotations[guard.ContentKey] && m.stored.Labels[object.OwnLabel] == object.OwnName
}

func (m *mirror[T]) store(ctx context.Context, content T) error {
	if m.has(content) {
		return nil
	}
	want := m.compile(content, strconv.FormatInt(time.Now().UnixNano(), 36))
	written, err := m.write(ctx, want)
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err) && m.stored != nil:
		return app.ErrStale
	case err != nil:
		return err
	case want != nil:
		want.UID, want.ResourceVersion, want.Generation = written.GetUID(), written.GetResourceVersion(), written.GetGeneration()
	}
	m.stored = nil
	m.take(want)
	return nil
}

// write deletes the policy if want is nil. It names the version that it replaces, since each shard writes its part of the register.
func (m *mirror[T]) write(ctx context.Context, want *admissionv1.ValidatingAdmissionPolicy) (metav1.Object, error) {
	api, at := m.client.API(), cluster.Address{Resource: admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicies"), Name: m.name}
	switch {
	case want == nil:
		return nil, api.Delete(ctx, at, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &m.stored.ResourceVersion}})
	case m.stored == nil:
		// RBAC can limit a creation to certain names only if it comes as an apply.
		data, err := json.Marshal(want)
		if err != nil {
			return nil, err
		}
		return api.Patch(ctx, at, types.ApplyPatchType, data, metav1.PatchOptions{FieldManager: object.TagManager, Force: new(true)})
	}
	want.ResourceVersion = m.stored.ResourceVersion
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(want)
	if err != nil {
		return nil, err
	}
	return api.Update(ctx, at, &unstructured.Unstructured{Object: fields}, object.TagManager)
}

// probe forgets the versions that are no longer in force.
func (m *mirror[T]) probe(ctx context.Context, at place) (settled bool, err error) {
	s := m.state()
	if len(s.versions) == 1 && (s.probed || m.stored == nil) {
		return true, nil
	}
	revision := s.versions[len(s.versions)-1].revision
	// In audit mode nothing is refused, the probe included.
	if !at.Settings().Audit {
		if revision, err = guard.Probe(ctx, m.client, m.name); err != nil {
			return false, err
		}
	}
	// Each revision is written once, but the policy may have been absent more than once.
	for i, v := range slices.Backward(s.versions) {
		if v.revision == revision {
			m.locked(func() { m.versions, m.probed = m.versions[i:], true })
			return i == len(s.versions)-1, nil
		}
	}
	m.locked(func() { m.probed = false })
	return false, nil
}

// doubt has the next sync probe again.
func (m *mirror[T]) doubt() { m.locked(func() { m.probed = false }) }
