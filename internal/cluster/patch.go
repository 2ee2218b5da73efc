package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// ErrNoEffect is for a write that has succeeded and changed nothing.
var ErrNoEffect = errors.New("something in the API server, such as a webhook, undoes the change")

type patchBody struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        struct {
		Name            string                   `json:"name,omitempty"`
		UID             types.UID                `json:"uid,omitempty"`
		ResourceVersion string                   `json:"resourceVersion,omitempty"`
		Labels          map[string]*string       `json:"labels,omitempty"`
		Annotations     map[string]*string       `json:"annotations,omitempty"`
		Owners          *[]metav1.OwnerReference `json:"ownerReferences,omitempty"`
	} `json:"metadata"`
}

// Patch applies the action to the object at the given resource version, and returns the new one.
func (c *connection) Patch(ctx context.Context, patch object.Patch, resourceVersion string) (string, error) {
	ref := patch.Object.Ref
	at, err := c.address(ref)
	if err != nil {
		return "", err
	}
	var body patchBody
	meta, how, options := &body.Metadata, types.MergePatchType, metav1.PatchOptions{FieldManager: patch.Manager}
	meta.ResourceVersion, meta.Labels, meta.Annotations, meta.Owners = resourceVersion, patch.Labels, patch.Annotations, patch.Owners
	switch {
	case patch.Apply:
		// With a UID, an apply cannot create the object.
		how, meta.Name, meta.UID = types.ApplyPatchType, ref.Name, patch.Object.UID
		options.Force = new(true) // like a merge patch, it overwrites a value that differs
		body.SetGroupVersionKind(at.Resource.GroupVersion().WithKind(ref.Kind))
	case patch.Purpose == object.PurposeWake:
		meta.ResourceVersion, meta.UID = "", patch.Object.UID
	}
	data, err := json.Marshal(body)
	if err != nil {
		return "", err
	}
	patched, err := c.api.Patch(ctx, at, how, data, options)
	if apierrors.IsNotFound(err) {
		// A webhook or an aggregated API can answer so for an object that exists, and looking again would not help.
		if o := LookAt(ctx, c.Live(), ref).Object; o != nil && o.UID == patch.Object.UID {
			return "", err
		}
	}
	if err != nil {
		return "", staleness(err)
	}
	if patched.ResourceVersion == resourceVersion {
		return "", ErrNoEffect
	}
	return patched.ResourceVersion, nil
}

// PatchStatus implements app.Writer.
func (c *connection) PatchStatus(ctx context.Context, o *object.Object, value any, field ...string) error {
	for i := len(field) - 1; i > 0; i-- {
		value = map[string]any{field[i]: value}
	}
	return c.mergeStatus(ctx, o, true, map[string]any{"metadata": map[string]string{"resourceVersion": o.ResourceVersion}, field[0]: value})
}

// ClearStatus implements app.Writer.
func (c *connection) ClearStatus(ctx context.Context, o *object.Object, field string, annotation object.Mark) error {
	return c.mergeStatus(ctx, o, false, map[string]any{
		"metadata": map[string]any{"resourceVersion": o.ResourceVersion, "annotations": map[string]string{annotation.Key: annotation.Value}},
		"status":   map[string]any{field: nil},
	})
}

func (c *connection) mergeStatus(ctx context.Context, o *object.Object, subresource bool, patch map[string]any) error {
	at, err := c.address(o.Ref)
	if err != nil {
		return err
	}
	at.Status = subresource
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	_, err = c.api.Patch(ctx, at, types.MergePatchType, data, metav1.PatchOptions{FieldManager: object.TagManager})
	if err = staleness(err); err != nil && !errors.Is(err, app.ErrStale) {
		// The API server's own words can quote a manifest.
		return fmt.Errorf("write the status of %s: %s", o.Ref, phrase.Cause(err))
	}
	return err
}
