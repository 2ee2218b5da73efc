package request_test

import (
	"strings"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// applier plays kustomize-controller for one Kustomization. It prunes nothing, as with objects that are kept.
type applier struct {
	*sandbox.Sandbox
	name string
	// seen are the objects that the controller's watches would bring to its passes.
	seen []string
}

func newApplier(s *sandbox.Sandbox, name string) *applier {
	s.Create(sandbox.CRD("kustomize.toolkit.fluxcd.io", "Kustomization", "kustomizations"))
	s.Create("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: " + name + "}, spec: {prune: true}}")
	return &applier{Sandbox: s, name: name}
}

// sign is the metadata that it gives each object.
func (k *applier) sign() string {
	return "labels: {kustomize.toolkit.fluxcd.io/name: " + k.name + ", kustomize.toolkit.fluxcd.io/namespace: shop}"
}

// apply takes pairs of a name and a document, which become the whole inventory.
func (k *applier) apply(pairs ...string) {
	var inventory []any
	for i := 0; i < len(pairs); i += 2 {
		k.takeOverFromKubectl(pairs[i])
		k.Apply("kustomize-controller", pairs[i+1])
		ref := k.Ref(pairs[i])
		inventory = append(inventory, map[string]any{"id": strings.Join([]string{ref.Namespace, ref.Name, ref.Group, ref.Kind}, "_"), "v": "v1"})
		k.seen = append(k.seen, pairs[i])
	}
	k.Patch("kustomization/"+k.name, "status", map[string]any{"status": map[string]any{"inventory": map[string]any{"entries": inventory}}})
}

func (k *applier) takeOverFromKubectl(name string) {
	live := k.Metadata(name)
	if live == nil {
		return
	}
	for i, entry := range live.ManagedFields {
		if strings.HasPrefix(entry.Manager, "kubectl") {
			live.ManagedFields[i].Manager, live.ManagedFields[i].Operation = "kustomize-controller", "Apply"
			k.Patch(name, "kustomize-controller", map[string]any{"metadata": map[string]any{"managedFields": live.ManagedFields}})
		}
	}
}

func (k *applier) settle() {
	for range 2 {
		k.Settle(object.NewAppKey("kustomization", "shop", k.name).Name, k.seen...)
		k.Settle(object.Unmanaged, k.seen...)
	}
}
