package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
)

// successor reads the app that does this one's job today, and its claims, if this one may have left a claim behind.
func (o *observation) successor(ctx context.Context) error {
	key, successor := *cmp.Or(o.Parent.Successor, &o.Key), o.App
	if key != o.Key {
		records, err := o.view.Records(ctx, key)
		if err != nil {
			o.noteUnreadSuccessor(phrase.Cause(err))
			return nil
		}
		history := o.Cluster.Tools().History(records)
		if len(history) > 0 {
			o.follow(history[len(history)-1].Ref)
		}
		if successor, err = o.Cluster.Tools().Of(key).Read(ctx, reader{o}, history); err != nil && !apierrors.IsForbidden(err) {
			return err
		}
		o.noteUnreadSuccessor(phrase.Cause(err))
	} else if o.NamesOnly() || !o.hasUnlistedClaim() {
		// Names alone do not tell which of an app's many claims has taken the place of another.
		return nil
	}
	// An app often fails for the very reason that its volume is empty.
	if state := successor.State(); successor.Readable() && (state == app.Installed || state == app.Failed) {
		o.Successor = &app.Successor{Content: successor.Content(), Claims: o.claimsOf(ctx, key, successor.Content())}
	}
	return nil
}

// noteUnreadSuccessor tells of a failed read. It does nothing if why is empty.
func (o *observation) noteUnreadSuccessor(why string) {
	if why != "" {
		o.notify(app.Noticef(app.Waiting, "ClaimsUnknown", "Keeper cannot tell which claims the app of release %s uses: %s. What is kept stays kept.", o.Key, why))
	}
}

// hasUnlistedClaim reports whether a claim has been seen that the newest record does not account for.
func (o *observation) hasUnlistedClaim() bool {
	for ref, seen := range o.Objects {
		if ref.GroupKind() == object.ClaimKind && seen.Object != nil && seen.MadeFor == nil && !o.Content().Uses(ref) {
			return true
		}
	}
	return false
}

// claimsOf finds the claims that an app lists, that its StatefulSets have made, or that were traced to it.
// They get no lookup, as they may be another app's. One that it only mounts is somebody's choice, and is left out.
func (o *observation) claimsOf(ctx context.Context, key object.AppKey, content *app.Content) []*object.Object {
	claims := map[object.Ref]*object.Object{}
	for ref, seen := range o.Objects {
		if key == o.Key && seen.MadeFor != nil && seen.Object != nil {
			claims[ref] = seen.Object
		}
	}
	for _, doc := range content.Entries {
		if doc.Ref.GroupKind() == object.ClaimKind {
			seen := reader{o}.Look(ctx, doc.Ref)
			if o.noteUnreadSuccessor(seen.Unreadable); seen.Object != nil {
				claims[doc.Ref] = seen.Object
			}
		}
	}
	for _, pods := range content.Pods() {
		if len(pods.Templates) == 0 {
			continue
		}
		o.follow(cluster.Any(object.ClaimKind, pods.Namespace))
		nearby, err := o.view.Claims(ctx, pods.Namespace, key.Name)
		o.noteUnreadSuccessor(phrase.Cause(err))
		for _, claim := range nearby {
			if pods.Makes(claim.Ref) {
				claims[claim.Ref] = claim
			}
		}
	}
	return slices.SortedFunc(maps.Values(claims), func(a, b *object.Object) int { return object.CompareRefs(a.Ref, b.Ref) })
}
