package cluster

import (
	"context"
	"slices"

	"keeper.dev/keeper/core/object"
)

// Owners names the object's owners, theirs, and so on. It reports whether it could read them all.
func (l *Listing) Owners(ctx context.Context, o *object.Object) (owners []object.Ref, complete bool) {
	complete = true
	for queue := []*object.Object{o}; len(queue) > 0; queue = queue[1:] {
		for _, owner := range queue[0].Owners {
			ref := l.Scoped(object.OwnerRef(queue[0], owner))
			if slices.Contains(owners, ref) {
				continue
			}
			switch seen := LookAt(ctx, l, ref); {
			case seen.Unreadable != "":
				owners, complete = append(owners, ref), false
			case seen.Object != nil && seen.Object.UID == owner.UID:
				owners, queue = append(owners, ref), append(queue, seen.Object)
			}
		}
	}
	return owners, complete
}
