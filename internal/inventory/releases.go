package inventory

import (
	"cmp"

	"keeper.dev/keeper/core"
)

// Release is one release, and the planner's report on it.
type Release struct {
	*core.Snapshot
	// Report is never nil. It is as if Keeper enforced every keep, whether or not it does.
	Report *core.Report

	documents map[core.Ref]*core.Document
}

// Exists is false once the release has been uninstalled, and for core.NoRelease.
func (r *Release) Exists() bool { return r.Head() != nil && r.Head().Status != core.StatusUninstalled }

// Content is what the newest record of an existing release says. It is empty if there is none to read.
func (r *Release) Content() *core.Content {
	if r.Exists() {
		return r.Snapshot.Content()
	}
	return &core.Content{}
}

// Document returns the object's document in Content, or nil.
func (r *Release) Document(ref core.Ref) *core.Document { return r.documents[ref] }

// Named is the release as Helm's annotations name it: by the namespace that it installs into.
func (r *Release) Named() core.ReleaseKey {
	return core.ReleaseKey{Namespace: cmp.Or(r.Content().Namespace, r.Key.Namespace), Name: r.Key.Name}
}

// plan gives each object to one release, as the controller's index comes to, and then asks the planner.
func (inv *Inventory) plan() {
	inv.owners, inv.listers = map[core.Ref]*Release{}, map[core.Ref][]*Release{}
	for _, r := range inv.Releases {
		documents := r.Content().Documents
		r.documents = make(map[core.Ref]*core.Document, len(documents))
		for i, doc := range documents {
			if r.documents[doc.Ref] == nil {
				inv.listers[doc.Ref] = append(inv.listers[doc.Ref], r)
			}
			r.documents[doc.Ref] = &documents[i]
		}
		for ref, seen := range r.Sightings {
			if seen.Object != nil && r.LeadsBack(seen.Object) && (inv.owners[ref] == nil || r.title(seen.Object) > inv.owners[ref].title(seen.Object)) {
				inv.owners[ref] = r
			}
		}
	}
	for _, r := range inv.Releases {
		for ref, seen := range r.Sightings {
			seen.Elsewhere = inv.owners[ref] != nil && inv.owners[ref] != r
			r.Sightings[ref] = seen
		}
		r.Report = cmp.Or(core.NewPlan(r.Snapshot).Report, &core.Report{})
	}
}

// title ranks the releases that an object leads back to.
func (r *Release) title(o *core.Object) int {
	switch {
	case r.Key.Name == core.NoRelease:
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
