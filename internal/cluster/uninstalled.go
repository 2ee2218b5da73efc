package cluster

import (
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/record"
)

// MarkUninstalled gives a record the status uninstalled, in its data and in its label, provided that it has not changed.
func (c *Client) MarkUninstalled(ctx context.Context, o *core.Object) error {
	stored, err := c.fetchRecord(ctx, o.Ref)
	if err != nil {
		return err
	}
	if stored.object.ResourceVersion != o.ResourceVersion {
		return ErrStale
	}
	release, err := record.Decode(stored.value)
	if err != nil {
		return &UneditableError{err.Error()}
	}
	value, err := release.Uninstalled()
	if err != nil {
		return &UneditableError{err.Error()}
	}
	var data any = string(value)
	if o.Ref.GroupKind() == core.SecretKind {
		data = value // JSON has bytes in base64, as a Secret does
	}
	patch, err := json.Marshal(map[string]any{
		"metadata": metav1.ObjectMeta{ResourceVersion: o.ResourceVersion, Labels: map[string]string{"status": core.StatusUninstalled}},
		"data":     map[string]any{releaseKey: data},
	})
	if err != nil {
		return err
	}
	api, err := c.resource(o.Ref)
	if err != nil {
		return err
	}
	_, err = api.Patch(ctx, o.Ref.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: core.TagManager})
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err) {
		return &UneditableError{core.Cause(err)}
	}
	return staleness(err)
}
