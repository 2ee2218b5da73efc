package memory

import (
	"encoding/base64"
	"maps"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// object is one version of an object. Once it is stored it never changes, so versions and clones share its parts.
type object struct {
	key
	meta metav1.ObjectMeta
	// body has the top-level fields, less apiVersion, kind and metadata.
	body map[string]any
	// managers say the same as meta.ManagedFields.
	managers []manager
}

// parse takes what a client has sent. The object shares it.
func parse(at key, fields map[string]any) (*object, error) {
	o := &object{key: at, body: maps.Clone(fields)}
	metadata, _ := fields["metadata"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(metadata, &o.meta); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	if o.name == "" {
		o.name = o.meta.Name
	}
	o.meta.Namespace, o.meta.Name = o.namespace, o.name
	for _, m := range []*map[string]string{&o.meta.Labels, &o.meta.Annotations} {
		if len(*m) == 0 {
			*m = nil
		}
	}
	if len(o.meta.OwnerReferences) == 0 {
		o.meta.OwnerReferences = nil
	}
	if len(o.meta.Finalizers) == 0 {
		o.meta.Finalizers = nil
	}
	for _, name := range []string{"apiVersion", "kind", "metadata"} {
		delete(o.body, name)
	}
	if plain, ok := o.body["stringData"].(map[string]any); ok && at.kind == secrets {
		encoded := map[string]any{}
		for name, value := range plain {
			text, _ := value.(string)
			encoded[name] = base64.StdEncoding.EncodeToString([]byte(text))
		}
		o.body = merged(o.body, map[string]any{"data": encoded, "stringData": nil})
	}
	return o, nil
}

// fields is the reverse of parse. It shares the body.
func (o *object) fields(managedFields bool) map[string]any {
	u := unstructured.Unstructured{Object: map[string]any{}}
	u.SetNamespace(o.namespace)
	u.SetName(o.name)
	u.SetUID(o.meta.UID)
	u.SetResourceVersion(o.meta.ResourceVersion)
	u.SetGeneration(o.meta.Generation)
	u.SetCreationTimestamp(o.meta.CreationTimestamp)
	u.SetDeletionTimestamp(o.meta.DeletionTimestamp)
	u.SetLabels(o.meta.Labels)
	u.SetAnnotations(o.meta.Annotations)
	u.SetOwnerReferences(o.meta.OwnerReferences)
	u.SetFinalizers(o.meta.Finalizers)
	metadata := u.Object["metadata"].(map[string]any)
	if managedFields && len(o.managers) > 0 {
		entries := make([]any, len(o.managers))
		for i, m := range o.managers {
			entries[i] = map[string]any{"manager": m.name, "operation": string(m.operation), "fieldsType": "FieldsV1", "fieldsV1": m.tree()}
		}
		metadata["managedFields"] = entries
	}
	fields := map[string]any{"apiVersion": o.kind.resource.GroupVersion().String(), "kind": o.kind.name, "metadata": metadata}
	maps.Copy(fields, o.body)
	return fields
}

// whole and partial return copies, for a client.
func (o *object) whole() *unstructured.Unstructured {
	fields := o.fields(true)
	maps.Copy(fields, runtime.DeepCopyJSON(o.body))
	return &unstructured.Unstructured{Object: fields}
}

func (o *object) partial() *metav1.PartialObjectMetadata {
	p := &metav1.PartialObjectMetadata{}
	o.meta.DeepCopyInto(&p.ObjectMeta)
	return p
}

// withMeta returns the next version, with other metadata. edit must replace a map or a slice, and not change it.
func (o *object) withMeta(edit func(*metav1.ObjectMeta)) *object {
	next := *o
	edit(&next.meta)
	return &next
}

func (o *object) deleting() bool { return o.meta.DeletionTimestamp != nil }

func (o *object) same(other *object) bool {
	return reflect.DeepEqual(o.meta, other.meta) && reflect.DeepEqual(o.body, other.body)
}

// merged returns what a JSON merge patch makes of the fields. It changes neither, and shares their parts.
func merged(fields, patch map[string]any) map[string]any {
	result := make(map[string]any, len(fields)+len(patch))
	maps.Copy(result, fields)
	for name, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(result, name)
		case map[string]any:
			inner, _ := result[name].(map[string]any)
			result[name] = merged(inner, value)
		default:
			result[name] = value
		}
	}
	return result
}
