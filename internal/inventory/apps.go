package inventory

import (
	"cmp"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

// App is one app, and the planner's report on it.
type App struct {
	*app.Snapshot
	// Report is never nil. It is as if Keeper enforced every keep, whether or not it does.
	Report *plan.Report

	entries map[object.Ref]*app.Entry
}

// Exists is false once the app has been uninstalled, and for object.Unmanaged.
func (r *App) Exists() bool { return !r.Gone() }

// Content is what the newest record of an existing app says. It is empty if there is none to read.
func (r *App) Content() *app.Content {
	if r.Exists() {
		return r.Snapshot.Content()
	}
	return &app.Content{}
}

// Entry returns the object's entry in Content, or nil.
func (r *App) Entry(ref object.Ref) *app.Entry { return r.entries[ref] }

// Named is the release as Helm's annotations name it: by the namespace that it installs into.
func (r *App) Named() object.AppKey {
	return object.AppKey{Namespace: cmp.Or(r.Content().Namespace, r.Key.Namespace), Name: r.Key.Name}
}

// plan gives each object to one app, as the controller's index comes to, and then asks the planner.
func (inv *Inventory) plan() {
	inv.owners, inv.listers = map[object.Ref]*App{}, map[object.Ref][]*App{}
	for _, r := range inv.Apps {
		entries := r.Content().Entries
		r.entries = make(map[object.Ref]*app.Entry, len(entries))
		for i, doc := range entries {
			if r.entries[doc.Ref] == nil {
				inv.listers[doc.Ref] = append(inv.listers[doc.Ref], r)
			}
			r.entries[doc.Ref] = &entries[i]
		}
		for ref, seen := range r.Objects {
			if seen.Object != nil && r.LeadsBack(seen.Object) && (inv.owners[ref] == nil || r.rightTo(seen.Object) > inv.owners[ref].rightTo(seen.Object)) {
				inv.owners[ref] = r
			}
		}
	}
	for _, r := range inv.Apps {
		for ref, seen := range r.Objects {
			seen.OwnedElsewhere = inv.owners[ref] != nil && inv.owners[ref] != r
			r.Objects[ref] = seen
		}
		r.Report = cmp.Or(plan.New(r.Snapshot).Report, &plan.Report{})
	}
}

// rightTo ranks the apps that an object leads back to.
func (r *App) rightTo(o *object.Object) int {
	switch {
	case r.Key.Name == object.Unmanaged:
		return 0
	case r.Exists() && r.Lists(o):
		return 4
	case r.Exists():
		return 3
	case r.Lists(o):
		return 2
	}
	return 1
}
