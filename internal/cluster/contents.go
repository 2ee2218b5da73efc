package cluster

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/object"
)

// Claims implements Cluster.
func (c *Cache) Claims(ctx context.Context, namespace, release string) ([]*object.Object, error) {
	w, err := c.readable(ctx, object.ClaimKind, nil)
	if w == nil {
		return nil, err
	}
	return append(w.objects(claimsOf(namespace, "")), w.objects(claimsOf(namespace, release))...), nil
}

// Claims implements Cluster.
func (l *Live) Claims(ctx context.Context, namespace, release string) ([]*object.Object, error) {
	claims, err := l.List(ctx, object.ClaimKind, namespace, metav1.ListOptions{})
	return slices.DeleteFunc(claims, func(o *object.Object) bool { return !o.TraceableTo(release) }), err
}

// Contents implements Cluster. In a Namespace it knows only the watched kinds,
// which is enough: no keep is taken back without a look at the cluster itself.
// While an API group does not answer, that look would be in vain.
func (c *Cache) Contents(ctx context.Context, container object.Ref) ([]*object.Object, bool) {
	if container.GroupKind() == object.NamespaceKind {
		return c.everywhere(markedIn(container.Name)), len(c.Kinds().Failed()) == 0
	}
	kind, err := c.Kinds().Defined(container.Name)
	if kind == nil {
		return nil, err == nil
	}
	w, err := c.readable(ctx, kind.GroupKind, nil)
	if w == nil {
		return nil, err == nil
	}
	return w.objects(withKeepKeys), true
}

// Contents implements Cluster.
func (l *Live) Contents(ctx context.Context, container object.Ref) ([]*object.Object, bool) {
	if l.rediscover() != nil {
		return nil, false
	}
	if container.GroupKind() == object.NamespaceKind {
		scan := l.Scan(ctx, container.Name, metav1.ListOptions{}, (*object.Object).HasKeepKeys)
		return scan.Objects, len(scan.Unread) == 0
	}
	kind, err := l.Kinds().Defined(container.Name)
	if kind == nil {
		return nil, err == nil
	}
	objects, err := l.List(ctx, kind.GroupKind, "", metav1.ListOptions{})
	return slices.DeleteFunc(objects, func(o *object.Object) bool { return !o.HasKeepKeys() }), err == nil
}
