package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/pager"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// dataPageSize bounds the objects on one page of ListData. Each may have a megabyte.
const dataPageSize = 100

// ReadData implements app.DataReader. Its Write sends the resource version that was read.
func (c *Client) ReadData(ctx context.Context, ref object.Ref, key string) (app.Data, error) {
	update := metav1.UpdateOptions{FieldManager: object.TagManager}
	if ref.GroupKind() == object.ConfigMapKind {
		api := c.Core.ConfigMaps(ref.Namespace)
		m, err := api.Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return app.Data{}, staleness(err)
		}
		data := c.dataOf(m, key)
		data.Write = func(value []byte, set map[string]string) error {
			m.Data[key], m.Labels = string(value), labels.Merge(m.Labels, set)
			_, err := api.Update(ctx, m, update)
			return staleness(err)
		}
		return data, nil
	}
	api := c.Core.Secrets(ref.Namespace)
	s, err := api.Get(ctx, ref.Name, metav1.GetOptions{})
	if err != nil {
		return app.Data{}, staleness(err)
	}
	data := c.dataOf(s, key)
	data.Write = func(value []byte, set map[string]string) error {
		s.Data[key], s.Labels = value, labels.Merge(s.Labels, set)
		_, err := api.Update(ctx, s, update)
		return staleness(err)
	}
	return data, nil
}

// ListData implements app.DataReader.
func (c *Client) ListData(ctx context.Context, kind schema.GroupKind, namespace, selector, key string, visit func(app.Data)) error {
	lister := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if kind == object.ConfigMapKind {
			return c.Core.ConfigMaps(namespace).List(ctx, options)
		}
		return c.Core.Secrets(namespace).List(ctx, options)
	})
	lister.PageSize, lister.PageBufferSize = dataPageSize, 1
	return lister.EachListItem(ctx, metav1.ListOptions{LabelSelector: selector}, func(item runtime.Object) error {
		visit(c.dataOf(item, key))
		return nil
	})
}

func (c *Client) dataOf(item runtime.Object, key string) app.Data {
	if secret, ok := item.(*corev1.Secret); ok {
		return app.Data{Object: c.Digest(object.SecretKind, secret), Value: secret.Data[key]}
	}
	m := item.(*corev1.ConfigMap)
	return app.Data{Object: c.Digest(object.ConfigMapKind, m), Value: []byte(m.Data[key])}
}

// Delete implements app.Writer.
func (c *Client) Delete(ctx context.Context, o *object.Object) error {
	api, err := c.resource(o.Ref)
	if err != nil {
		return err
	}
	return staleness(api.Delete(ctx, o.Ref.Name, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &o.UID, ResourceVersion: &o.ResourceVersion},
	}))
}

// staleness turns the API server's ways of saying "look again" into app.ErrStale.
func staleness(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err) {
		return app.ErrStale
	}
	return err
}
