package request

import (
	"context"
	"fmt"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/inventory"
)

// weigh finds out which keeps move along by themselves.
func (a *adoption) weigh(ctx context.Context) error {
	heir, err := observe(ctx, a.engine(a.refs()), a.to)
	if err != nil {
		return err
	}
	var wish core.Rule
	if a.parent != nil {
		// The heir's Retention will tell of a wish that is not understood.
		wish, _ = core.NewRule(v1alpha1.KeepPolicySpec{Keep: core.ParseSelectors(a.parent.Wish(core.ChildrenKey))}, a.Client.Kinds.Table().ResolveKind)
	}
	for _, m := range a.moves {
		m.Selected = heir.Selects(m.object) || heir.Takes(wish, m.object)
	}
	for _, old := range a.olds() {
		a.weighRelease(old)
	}
	return nil
}

// arrived is true for an object that an earlier command has moved.
func (a *adoption) arrived(o *core.Object) bool {
	named, _ := o.Release()
	keptIn, _ := o.KeptIn()
	return named == a.to || keptIn == a.to
}

func (a *adoption) weighRelease(old *inventory.Release) {
	var staying []core.Ref
	if parent := old.Parent.Object; parent != nil {
		staying = append(staying, parent.Ref)
	}
	for _, doc := range old.Content().Documents {
		if !a.moving(doc.Ref) {
			staying = append(staying, doc.Ref)
		}
	}
	standings := old.Standings(func(v1alpha1.Cause) bool { return false })
	for _, m := range a.moves {
		m.Owners = append(m.Owners, staying...)
		for _, holder := range standings[m.object.Ref].Holders {
			if o := old.Sightings[holder].Object; !a.moving(holder) && o != nil && !a.arrived(o) {
				m.Holder = &holder
			}
		}
	}
	for _, o := range old.Own() {
		if i := slices.IndexFunc(standings[o.Ref].Holders, a.moving); i >= 0 && !a.moving(o.Ref) && o.Ref.GroupKind() != core.NamespaceKind {
			a.Warn(fmt.Sprintf("%s is kept for %s, but stays with release %s. If the new release renders it, adopt it too.", o.Ref, standings[o.Ref].Holders[i], old.Key))
		}
	}
}
