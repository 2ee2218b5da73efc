package request

import (
	"context"
	"fmt"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/inventory"
)

// findWhatMovesAlong finds out which keeps move along by themselves.
func (a *adoption) findWhatMovesAlong(ctx context.Context) error {
	newOwner, err := observe(ctx, a.engine(a.refs()), a.to)
	if err != nil {
		return err
	}
	var request app.Rule
	if a.parent != nil {
		// The new owner's Retention will tell of a request that is not understood.
		request, _ = app.NewRule(v1alpha1.KeepPolicySpec{Keep: app.ParseSelectors(a.parent.Request(object.ChildrenKey))}, a.Client.Kinds().ResolveKind)
	}
	for _, m := range a.moves {
		m.Selected = len(newOwner.Selecting(m.object)) > 0 || newOwner.Takes(request, m.object)
	}
	for _, old := range a.oldReleases() {
		a.noteWhatStays(old)
	}
	return nil
}

// arrived is true for an object that an earlier command has moved.
func (a *adoption) arrived(o *object.Object) bool {
	named, _ := o.App()
	keptIn, _ := o.KeptIn()
	return named == a.to || keptIn == a.to
}

func (a *adoption) noteWhatStays(old *inventory.App) {
	var staying []object.Ref
	if parent := old.Parent.Object; parent != nil {
		staying = append(staying, parent.Ref)
	}
	for _, doc := range old.Content().Entries {
		if !a.moving(doc.Ref) {
			staying = append(staying, doc.Ref)
		}
	}
	standings := decide.Standings(old.Snapshot, nil)
	for _, m := range a.moves {
		m.Owners = append(m.Owners, staying...)
		for _, dependent := range standings[m.object.Ref].Dependents {
			if o := old.Objects[dependent].Object; !a.moving(dependent) && o != nil && !a.arrived(o) {
				m.Dependent = &dependent
			}
		}
	}
	for _, o := range old.Own() {
		if i := slices.IndexFunc(standings[o.Ref].Dependents, a.moving); i >= 0 && !a.moving(o.Ref) && o.Ref.GroupKind() != object.NamespaceKind {
			a.Warn(fmt.Sprintf("%s is kept for %s, but stays with %s. If the new app has it, adopt it too.", o.Ref, standings[o.Ref].Dependents[i], old.Key.Title()))
		}
	}
}
