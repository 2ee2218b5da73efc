package cluster

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
)

// RetentionKind is the kind of Retentions.
var RetentionKind = v1alpha1.GroupVersion.WithKind("Retention")

// ErrNoPlace means that a Retention cannot exist: its namespace is gone or going, or Keeper is not installed.
var ErrNoPlace = errors.New("its Retention cannot be made, since the namespace is gone or going, or Keeper's CRDs are missing")

func retentionAt(namespace, name string) Address {
	return Address{Resource: v1alpha1.GroupVersion.WithResource("retentions"), Namespace: namespace, Name: name}
}

// Retention implements Cluster.
func (l *Live) Retention(ctx context.Context, key object.AppKey) (*v1alpha1.Retention, error) {
	if kind, err := l.Kind(RetentionKind.GroupKind()); kind == nil {
		return nil, err
	}
	u, err := l.api.Get(ctx, retentionAt(key.Namespace, key.Name))
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read Retention %s: %w", key, err)
	}
	return toRetention(u)
}

// RetentionWithoutSpec reads as much of a Retention as a change of its conditions needs. It returns nil if there is none.
func (c *connection) RetentionWithoutSpec(ctx context.Context, key object.AppKey) (*v1alpha1.Retention, error) {
	u, err := c.api.Get(ctx, retentionAt(key.Namespace, key.Name))
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read Retention %s: %w", key, err)
	}
	delete(u.Object, "spec")
	return toRetention(u)
}

// Remember writes the spec of an app's Retention. old is nil if there is none yet.
func (c *connection) Remember(ctx context.Context, key object.AppKey, old *v1alpha1.Retention, spec v1alpha1.RetentionSpec) (*v1alpha1.Retention, error) {
	spec, err := compress(spec)
	if err != nil {
		return nil, err
	}
	next := &v1alpha1.Retention{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, Spec: spec}
	if old != nil {
		next.ObjectMeta, next.Status = old.ObjectMeta, old.Status
	}
	u, err := fromRetention(next)
	if err != nil {
		return nil, err
	}
	if old != nil {
		u, err = c.api.Update(ctx, retentionAt(key.Namespace, key.Name), u, object.TagManager)
	} else {
		u, err = c.api.Create(ctx, retentionAt(key.Namespace, key.Name), u, object.TagManager)
		// The API server checks rights before it looks for the kind.
		kind, unknown := c.Kinds().Lookup(RetentionKind.GroupKind())
		unserved := apierrors.IsForbidden(err) && kind == nil && unknown == nil
		if unserved || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
			return nil, ErrNoPlace
		}
	}
	if err != nil {
		return nil, staleness(err)
	}
	stored, err := toRetention(u)
	if err == nil && len(spec.Compressed) > 0 && len(stored.Spec.Kept) == 0 {
		return nil, errOldCRD
	}
	return stored, err
}

// WriteStatus stores a Retention's status.
func (c *connection) WriteStatus(ctx context.Context, r *v1alpha1.Retention) error {
	// The API server ignores the spec, which can be too long for a request.
	u, err := fromRetention(&v1alpha1.Retention{ObjectMeta: r.ObjectMeta, Status: r.Status})
	if err != nil {
		return err
	}
	at := retentionAt(r.Namespace, r.Name)
	at.Status = true
	_, err = c.api.Update(ctx, at, u, object.TagManager)
	return staleness(err)
}

// RemoveRetention deletes a Retention, provided that it has not changed.
func (c *connection) RemoveRetention(ctx context.Context, r *v1alpha1.Retention) error {
	return staleness(c.api.Delete(ctx, retentionAt(r.Namespace, r.Name), unchanged(r.UID, r.ResourceVersion)))
}

func toRetention(u *unstructured.Unstructured) (*v1alpha1.Retention, error) {
	unstructured.RemoveNestedField(u.Object, "metadata", "managedFields") // an update without them leaves them as they are
	r := &v1alpha1.Retention{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, r); err != nil || unfold(&r.Spec) != nil {
		return nil, fmt.Errorf("the Retention %s/%s %w", u.GetNamespace(), u.GetName(), ErrMalformed)
	}
	return r, nil
}

func fromRetention(r *v1alpha1.Retention) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(r)
	u := &unstructured.Unstructured{Object: fields}
	u.SetGroupVersionKind(RetentionKind)
	return u, err
}
