package cluster

import (
	"context"
	"encoding/base64"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// dataPageSize bounds the objects on one page of ListData. Each may have a megabyte.
const dataPageSize = 100

// ReadData implements app.DataReader. Its Write sends the resource version that was read.
func (c *connection) ReadData(ctx context.Context, ref object.Ref, key string) (app.Data, error) {
	at, err := c.address(ref)
	if err != nil {
		return app.Data{}, err
	}
	whole, err := c.api.Get(ctx, at)
	if err != nil {
		return app.Data{}, staleness(err)
	}
	data := c.dataOf(ref.GroupKind(), whole, key)
	data.Write = func(value []byte, set map[string]string) error {
		if ref.GroupKind() == object.SecretKind {
			value = base64.StdEncoding.AppendEncode(nil, value)
		}
		whole.SetLabels(labels.Merge(whole.GetLabels(), set))
		err := unstructured.SetNestedField(whole.Object, string(value), "data", key)
		if err == nil {
			_, err = c.api.Update(ctx, at, whole, object.TagManager)
		}
		return staleness(err)
	}
	return data, nil
}

// ListData implements app.DataReader.
func (c *connection) ListData(ctx context.Context, kind schema.GroupKind, namespace, selector, key string, visit func(app.Data)) error {
	return c.Live().eachWhole(ctx, kind, namespace, metav1.ListOptions{LabelSelector: selector, Limit: dataPageSize}, func(whole *unstructured.Unstructured) {
		visit(c.dataOf(kind, whole, key))
	})
}

func (c *connection) dataOf(kind schema.GroupKind, whole *unstructured.Unstructured, key string) app.Data {
	text, _, _ := unstructured.NestedString(whole.Object, "data", key)
	value := []byte(text)
	if kind == object.SecretKind {
		value, _ = base64.StdEncoding.AppendDecode(nil, value) // the API server has encoded it
	}
	return app.Data{Object: c.tools.Digest(kind, whole), Value: value}
}
