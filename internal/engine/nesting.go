package engine

import (
	"context"
	"slices"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// parentsAbove lists what applies the app's parent, what applies that, and so on. Any of them may apply itself.
func (o *observation) parentsAbove(ctx context.Context) []*object.Object {
	if o.Parent.Object == nil {
		return nil
	}
	chain := []*object.Object{o.Parent.Object}
	for i := 0; i < len(chain); i++ {
		for _, ref := range o.makersOf(ctx, chain[i]) {
			if slices.ContainsFunc(chain, func(known *object.Object) bool { return known.Ref == ref }) {
				continue
			}
			seen := reader{o}.Look(ctx, ref)
			if o.noteUnreadAbove(chain[i].Ref, seen.Unreadable); seen.Object != nil {
				chain = append(chain, seen.Object)
			}
		}
	}
	return chain[1:]
}

// makersOf names the parents whose signs are on a parent, and the generator that owns it.
func (o *observation) makersOf(ctx context.Context, parent *object.Object) (refs []object.Ref) {
	for _, key := range parent.AppliedBy() {
		records, err := o.view.Records(ctx, key)
		o.noteUnreadAbove(parent.Ref, phrase.Cause(err))
		for _, record := range slices.SortedFunc(slices.Values(records), object.Compare) {
			refs = append(refs, record.Ref)
		}
	}
	for _, reference := range parent.Owners {
		owner := &object.Object{Ref: object.OwnerRef(parent, reference)}
		if o.Cluster.Tools().GeneratorOf(owner) != nil {
			refs = append(refs, owner.Ref)
		}
	}
	return refs
}

// noteUnreadAbove does nothing if why is empty, or in a command. What such a parent has asked for stays kept.
func (o *observation) noteUnreadAbove(parent object.Ref, why string) {
	if why != "" && o.Reporter != nil && o.Parent.Unreadable == "" {
		o.Parent.Unreadable = "What applies " + parent.String() + " cannot be read: " + why
	}
}
