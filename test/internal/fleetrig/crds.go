package fleetrig

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
	"keeper.dev/keeper/test/internal/world"
)

// controllerManager is the field manager of what the rig writes in the place of Fleet's controller.
const controllerManager = "fleetcontroller"

// InstallCRDs makes a world serve Fleet's kinds.
func InstallCRDs(ctx context.Context, w *world.World) error {
	for _, kind := range []string{fleetapi.BundleKind, fleetapi.DeploymentKind, fleetapi.ContentKind} {
		definition, err := crd(kind)
		if err != nil {
			return err
		}
		if err := apply(ctx, w, definition); err != nil {
			return err
		}
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(fleetapi.GroupVersion.WithKind(kind + "List"))
		if err := world.Poll(ctx, func() error { return w.Client.List(ctx, &list) }); err != nil {
			return fmt.Errorf("serve %s: %w", kind, err)
		}
	}
	return nil
}

func crd(kind string) (string, error) {
	plural := strings.ToLower(kind) + "s"
	if folder := os.Getenv("UPSTREAM_CRDS"); folder != "" {
		text, err := os.ReadFile(filepath.Join(folder, "fleet", plural+".yaml"))
		if err != nil {
			return "", fmt.Errorf("read a CRD from UPSTREAM_CRDS: %w", err)
		}
		return string(text), nil
	}
	scope := "Namespaced"
	if kind == fleetapi.ContentKind {
		scope = "Cluster"
	}
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[2]s.fleet.cattle.io
spec:
  group: fleet.cattle.io
  scope: %[3]s
  names: {kind: %[1]s, plural: %[2]s}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
`, kind, plural, scope), nil
}

func apply(ctx context.Context, w *world.World, manifest string) error {
	objects, err := fleetapi.Objects(manifest)
	if err != nil {
		return err
	}
	return applyObjects(ctx, w, objects...)
}

func applyObjects(ctx context.Context, w *world.World, objects ...*unstructured.Unstructured) error {
	for _, u := range objects {
		if err := w.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(u),
			client.FieldOwner(controllerManager), client.ForceOwnership); err != nil {
			return fmt.Errorf("apply %s %s: %w", u.GetKind(), u.GetName(), err)
		}
	}
	return nil
}
