package cluster

import (
	"context"
	"encoding/json"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core"
)

var errNoEffect = errors.New("something in the API server, such as a webhook, undoes the change")

// Patch applies the action to the object at the given resource version, and returns the new one.
func (c *Client) Patch(ctx context.Context, patch core.Patch, resourceVersion string) (string, error) {
	api, err := c.resource(patch.Object.Ref)
	if err != nil {
		return "", err
	}
	var body struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion"`
			Labels          map[string]*string `json:"labels,omitempty"`
			Annotations     map[string]*string `json:"annotations,omitempty"`
		} `json:"metadata"`
	}
	body.Metadata.ResourceVersion, body.Metadata.Labels, body.Metadata.Annotations = resourceVersion, patch.Labels, patch.Annotations
	data, err := json.Marshal(body)
	if err != nil {
		return "", err
	}
	patched, err := api.Patch(ctx, patch.Object.Ref.Name, types.MergePatchType, data, metav1.PatchOptions{FieldManager: patch.Manager})
	if err != nil {
		return "", staleness(err)
	}
	if patched.ResourceVersion == resourceVersion {
		return "", errNoEffect
	}
	return patched.ResourceVersion, nil
}
