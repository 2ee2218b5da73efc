package request

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/object"
)

// findVolumes finds the volumes that the claims to be freed are bound to. A user who may not read them leaves them to the controller.
func (t *unkeeping) findVolumes(ctx context.Context) {
	var refs []object.Ref
	read := map[string]bool{}
	for ref := range t.standings {
		if ref.GroupKind() != object.ClaimKind || read[ref.Namespace] {
			continue
		}
		read[ref.Namespace] = true
		_ = t.Client.Listing(ref.Namespace).Whole(ctx, object.ClaimKind, ref.Namespace, func(claim *unstructured.Unstructured) {
			name, _, _ := unstructured.NestedString(claim.Object, "spec", "volumeName")
			if name != "" && t.freed(object.NewRef(object.ClaimKind, claim.GetNamespace(), claim.GetName())) {
				refs = append(refs, object.NewRef(object.VolumeKind, "", name))
			}
		})
	}
	t.volumes = t.readDependencies(ctx, refs)
}

// readDependencies reads those of the objects that are kept only for others' sake.
func (t *unkeeping) readDependencies(ctx context.Context, refs []object.Ref) (objects []*object.Object) {
	for _, seen := range t.Client.Live().Look(ctx, slices.Compact(slices.SortedFunc(slices.Values(refs), object.CompareRefs))) {
		if seen.Object != nil && seen.Object.KeptAsDependency() {
			objects = append(objects, seen.Object)
		}
	}
	// A claim may be what holds a Namespace.
	slices.SortFunc(objects, func(a, b *object.Object) int {
		return cmp.Or(cmp.Compare(b.Ref.Namespace, a.Ref.Namespace), object.CompareRefs(a.Ref, b.Ref))
	})
	return objects
}

// freeDependencies does what the controller would do a moment later, so it does not mind a refusal.
// It goes by the objects too, since a command that was interrupted may have taken their Retention.
func (t *unkeeping) freeDependencies(ctx context.Context) {
	refs := slices.Clone(t.dependencies)
	for _, volume := range t.volumes {
		refs = append(refs, volume.Ref)
	}
	for ref := range t.standings {
		if ref.Namespace != "" {
			refs = append(refs, object.NewRef(object.NamespaceKind, "", ref.Namespace))
		}
	}
	jobs, _ := t.sort(ctx, t.readDependencies(ctx, refs))
	for _, job := range jobs {
		_, _, _ = t.passUntilDone(ctx, job, waitForNothing)
	}
}
