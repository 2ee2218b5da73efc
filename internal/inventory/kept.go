package inventory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/plan"
)

// What a Retention never shows, because Keeper has no part in it.
const (
	// reasonChart is a keep that the chart renders.
	reasonChart = "Chart"
	// stateSpared means that Helm skips the object unaided, and that nothing guards it.
	stateSpared v1alpha1.State = "Spared"
	// StateUnprotected means that someone asks for a keep, and that no guard is there to enforce it.
	StateUnprotected v1alpha1.State = "Unprotected"
)

// Kept is one kept object. It is also the JSON of `keeper list`.
type Kept struct {
	v1alpha1.ObjectStatus `json:",inline"`
	// Release is "NAMESPACE/NAME", or empty for an object of no release.
	Release     string `json:"release,omitempty"`
	ReleaseGone bool   `json:"releaseGone"`
	// InUse says why an object whose app is gone is no orphan. MarkUsed sets it.
	InUse string `json:"inUse,omitempty"`
	// Parent is what drives the app, or drove it last.
	Parent string `json:"parent,omitempty"`
	// AskedBy is the policy, the parent, the dependent object, or whoever wrote the mark.
	AskedBy string      `json:"askedBy"`
	Created metav1.Time `json:"created"`
	// Size is that of a claim or a volume. Storage.Measure sets it.
	Size string `json:"size,omitempty"`

	Object *object.Object `json:"-"`
	// Of is nil for an object of no app.
	Of *App `json:"-"`
}

// Kept lists what the apps keep, app by app. Some of it may lie outside the inventory's namespace.
func (inv *Inventory) Kept() []Kept {
	var all []Kept
	done := map[object.Ref]bool{}
	add := func(of, seenBy *App, status v1alpha1.ObjectStatus) {
		ref := status.ObjectReference
		if o := seenBy.Objects[ref].Object; !done[ref] && o != nil && plan.Keeps(status) {
			all = append(all, inv.describe(of, o, status))
		}
		done[ref] = true
	}
	for _, r := range inv.Apps {
		for _, status := range r.Report.Objects {
			add(r, r, status)
		}
	}
	for _, r := range inv.Apps {
		for _, status := range r.Report.Dependencies {
			if o := r.Objects[status.ObjectReference].Object; o != nil && (o.Tagged() || inv.Guard.Covers(o)) {
				add(inv.owners[o.Ref], r, status)
			}
		}
	}
	for _, r := range inv.Apps {
		for _, o := range r.Own() {
			if inv.owners[o.Ref] == r && inv.chartKeeps(r, o) && !o.PartOfKeeper() {
				add(r, r, v1alpha1.ObjectStatus{ObjectReference: o.Ref, Reason: reasonChart, Source: object.PolicyKey + "=" + object.PolicyKeep})
			}
		}
	}
	slices.SortFunc(all, func(a, b Kept) int {
		// Objects of no app come last.
		return cmp.Or(cmp.Compare(cmp.Or(a.Release, "~"), cmp.Or(b.Release, "~")), cmp.Compare(a.Parent, b.Parent), object.CompareRefs(a.ObjectReference, b.ObjectReference))
	})
	return all
}

// Orphaned is true if the object's app is gone, and nothing else is known to need it.
func (k Kept) Orphaned() bool { return k.ReleaseGone && k.InUse == "" }

// MarkUsed sets InUse.
func (inv *Inventory) MarkUsed(ctx context.Context, kept []Kept, storage Storage) {
	var left []*object.Object
	for _, k := range kept {
		if k.ReleaseGone {
			left = append(left, k.Object)
		}
	}
	uses := inv.InUse(ctx, left, storage)
	for i := range kept {
		kept[i].InUse = uses[kept[i].ObjectReference]
	}
}

func (inv *Inventory) chartKeeps(r *App, o *object.Object) bool {
	if doc := r.Entry(o.Ref); doc != nil {
		return doc.Skipped() && doc.Keep && !o.Deleting
	}
	return !r.NamesOnly() && inv.Guard.Settings.ChartKeeps(o) && !o.SaysNo() && !o.Deleting
}

func (inv *Inventory) describe(r *App, o *object.Object, status v1alpha1.ObjectStatus) Kept {
	k := Kept{ObjectStatus: status, Object: o, Created: o.Created, AskedBy: inv.askedBy(o, status)}
	var doc *app.Entry
	if r != nil && r.Key.Name != object.Unmanaged {
		doc = r.Entry(o.Ref)
		k.Of, k.Release, k.ReleaseGone, k.Parent = r, r.Key.String(), !r.Exists() && !inv.MayExist(o), r.Parent.Name
		if last := r.LastParent(); k.Parent == "" && last != nil {
			k.Parent = last.String()
		}
	}
	// The app may be in another cluster, or out of this user's sight.
	if appliers := o.AppliedBy(); k.Of == nil && len(appliers) > 0 {
		k.Parent = phrase.OneLine(appliers[0].Title())
	}
	if inv.Guard.Covers(o) && k.Reason != reasonChart {
		return k
	}
	switch {
	case doc != nil && doc.Sealed:
		k.State = v1alpha1.StateSealed
	case doc != nil && doc.Skipped():
		k.State = stateSpared
	case k.ReleaseGone, k.Of != nil && doc == nil && !o.IsClaimOfNoApp() && len(r.Content().Entries) > 0 && !r.Content().Lists(o.Ref) && r.Objects[o.Ref].MadeFor == nil:
		k.State = v1alpha1.StateOrphaned
	case k.Reason == reasonChart:
		k.State = stateSpared
	default:
		k.State = StateUnprotected
	}
	return k
}

func (inv *Inventory) askedBy(o *object.Object, status v1alpha1.ObjectStatus) string {
	switch status.Reason {
	case reasonChart, app.ReasonChartList, app.ReasonChartOwned:
		return "the chart"
	case app.ReasonDependency:
		return app.DependentIn(status.Source)
	case app.ReasonMarked:
		var names []string
		for _, mark := range inv.Guard.Settings.Asked(o) {
			names = append(names, o.Askers(mark)...)
		}
		return cmp.Or(strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", "), "unknown")
	}
	return status.Source
}
