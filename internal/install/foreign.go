package install

import (
	"context"
	"errors"
	"fmt"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
)

// Foreign reports whether an object that has the name of one of Keeper's is someone else's.
// The Namespace never is: people and Helm make it beforehand.
func Foreign(ref core.Ref, labels map[string]string) bool {
	return labels[core.OwnLabel] != core.OwnName && ref.GroupKind() != core.NamespaceKind
}

// Vacant returns an error that names each foreign object which the parts would overwrite.
func Vacant(ctx context.Context, client *cluster.Client, parts []Part) (err error) {
	var refs []core.Ref
	for _, part := range parts {
		for _, object := range part.Objects {
			refs = append(refs, RefOf(object))
		}
	}
	seen := client.Live().Look(ctx, refs)
	for _, ref := range refs {
		if why := seen[ref].Unreadable; why != "" {
			return fmt.Errorf("cannot tell whether %s exists: %s", ref, why)
		}
		if o := seen[ref].Object; o != nil && Foreign(ref, o.Labels) {
			err = errors.Join(err, fmt.Errorf("%s exists without the label %s=%s, so it is not Keeper's to overwrite. Rename it, or label it if it is Keeper's", ref, core.OwnLabel, core.OwnName))
		}
	}
	return err
}
