package cluster

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core"
)

// MarkUninstalled gives a record the status uninstalled, in its data and in its label, provided that it has not changed.
func (c *Client) MarkUninstalled(ctx context.Context, o *core.Object) error {
	_, release, err := c.openRecord(ctx, o)
	if err != nil {
		return err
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
	return editFailure(err)
}
