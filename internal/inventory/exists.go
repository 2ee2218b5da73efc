package inventory

import (
	"slices"

	"keeper.dev/keeper/core/object"
)

// noteExisting finds the apps that exist, or that have records which were not read, by the names that objects give them.
func (inv *Inventory) noteExisting() {
	inv.existing = map[object.AppKey]bool{}
	for key := range inv.View.Revisions {
		inv.existing[key] = true
	}
	for _, r := range inv.Apps {
		delete(inv.existing, r.Key)
	}
	for _, r := range inv.Apps {
		if r.Exists() {
			inv.existing[r.Named()] = true
			if r.Head().Content == nil {
				inv.undecoded = append(inv.undecoded, r)
			}
		}
	}
}

// MayExist reports whether the release that Helm's annotations name is not known to be gone.
// It trusts any record, unlike the planner: here a doubt must count against deleting.
func (inv *Inventory) MayExist(o *object.Object) bool {
	if slices.ContainsFunc(inv.undecoded, func(r *App) bool { return r.MayList(o) }) {
		return true
	}
	key, named := o.App()
	// The records may be beside a HelmRelease, in a namespace that this user may not see.
	beside := o.RecordsNamespace()
	return named && (inv.existing[key] || !inv.allRecords && (key.Namespace != inv.Namespace || beside != "" && beside != inv.Namespace))
}

// Skipped reports whether an app of that name, wherever it is stored, was found but could not be read.
func (inv *Inventory) Skipped(name string) bool {
	return slices.ContainsFunc(inv.skipped, func(key object.AppKey) bool { return key.Name == name })
}

// Unseen reports whether the object's app may exist, and yet is not among the apps.
func (inv *Inventory) Unseen(o *object.Object) bool {
	key, named := o.App()
	if !named || slices.ContainsFunc(inv.Apps, func(r *App) bool { return r.Exists() && r.Named() == key || r.MayList(o) }) {
		return false
	}
	return inv.MayExist(o) || inv.Skipped(key.Name)
}
