package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
)

// successor reads the release that runs the app today, and its claims, if this one may have left a claim behind.
func (o *observation) successor(ctx context.Context) error {
	key := *cmp.Or(o.Parent.Successor, &o.Key)
	records := o.Records
	if key != o.Key {
		objects, err := o.view.Records(ctx, key)
		if err != nil {
			o.missSuccessor(core.Cause(err))
			return nil
		}
		records = revisions(objects)
	} else if !o.hasStrayClaim() {
		return nil
	}
	if len(records) == 0 {
		return nil
	}
	head := records[len(records)-1]
	o.follow(head.Object.Ref)
	// An app often fails for the very reason that its volume is empty.
	if head.Status != core.StatusDeployed && head.Status != "failed" {
		return nil
	}
	if err := o.read(ctx, &head, ""); err != nil || head.Content == nil {
		return err
	}
	o.Successor, o.Parent.SuccessorClaims = head.Content, o.claimsOf(ctx, key, head.Content)
	return nil
}

// missSuccessor tells of a failed read. It does nothing if why is empty.
func (o *observation) missSuccessor(why string) {
	if why != "" {
		o.tell(core.Noticef(core.Waiting, "ClaimsUnknown", "Keeper cannot tell which claims the app of release %s uses: %s. What is kept stays kept.", o.Key, why))
	}
}

// hasStrayClaim reports whether a claim has been seen that the newest record does not account for.
func (o *observation) hasStrayClaim() bool {
	for ref, seen := range o.Sightings {
		if ref.GroupKind() == core.ClaimKind && seen.Object != nil && seen.Through == nil && !o.Content().Uses(ref) {
			return true
		}
	}
	return false
}

// claimsOf finds the claims that a release lists, that its StatefulSets have made, or that were traced to it.
// They get no sighting, as they may be another release's. One that it only mounts is somebody's choice, and is left out.
func (o *observation) claimsOf(ctx context.Context, key core.ReleaseKey, content *core.Content) []*core.Object {
	claims := map[core.Ref]*core.Object{}
	for ref, seen := range o.Sightings {
		if key == o.Key && seen.Through != nil && seen.Object != nil {
			claims[ref] = seen.Object
		}
	}
	for _, doc := range content.Documents {
		if doc.Ref.GroupKind() == core.ClaimKind {
			seen := reader{o}.Look(ctx, doc.Ref)
			if o.missSuccessor(seen.Unreadable); seen.Object != nil {
				claims[doc.Ref] = seen.Object
			}
		}
	}
	for _, pods := range content.Pods() {
		if len(pods.Templates) == 0 {
			continue
		}
		o.follow(cluster.Any(core.ClaimKind, pods.Namespace))
		nearby, err := o.view.Claims(ctx, pods.Namespace, key.Name)
		o.missSuccessor(core.Cause(err))
		for _, claim := range nearby {
			if pods.Makes(claim.Ref) {
				claims[claim.Ref] = claim
			}
		}
	}
	return slices.SortedFunc(maps.Values(claims), func(a, b *core.Object) int { return core.CompareRefs(a.Ref, b.Ref) })
}
