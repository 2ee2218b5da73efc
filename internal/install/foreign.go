package install

import (
	"context"
	"errors"
	"fmt"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

// Foreign reports whether an object that has the name of one of Keeper's is someone else's.
// The Namespace never is: people and Helm make it beforehand.
func Foreign(ref object.Ref, labels map[string]string) bool {
	return labels[object.OwnLabel] != object.OwnName && ref.GroupKind() != object.NamespaceKind
}

// Vacant returns an error that names each foreign object which the parts would overwrite.
func Vacant(ctx context.Context, client cluster.Cluster, parts []Part) (err error) {
	var refs []object.Ref
	for _, part := range parts {
		for _, obj := range part.Objects {
			refs = append(refs, RefOf(obj))
		}
	}
	seen := client.Live().Look(ctx, refs)
	for _, ref := range refs {
		if why := seen[ref].Unreadable; why != "" {
			return fmt.Errorf("cannot tell whether %s exists: %s", ref, why)
		}
		if o := seen[ref].Object; o != nil && Foreign(ref, o.Labels) {
			err = errors.Join(err, fmt.Errorf("%s exists without the label %s=%s, so it is not Keeper's to overwrite. Rename it, or label it if it is Keeper's", ref, object.OwnLabel, object.OwnName))
		}
	}
	return err
}
