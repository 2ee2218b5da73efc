package decide

import (
	"cmp"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// The rule: where nobody asked for a keep, one that stands in the record against the parent's will, or by its mistake, is taken out.

func (d *Decision) unkeepForParent() {
	for _, v := range d.Verdicts {
		// Keeper's own CRDs have to outlast the app that installed them, whatever its options say.
		if !v.Own || v.Outcome != Leave || v.Object.PartOfKeeper() {
			continue
		}
		switch {
		case v.Ref.GroupKind() == object.CRDKind && v.Entry != nil && d.deletesCRD(v):
			v.set(Unkeep, app.ReasonDeleteCRDs, cmp.Or(d.Parent.DeleteCRDsOption, "its former parent"))
		case v.Leaked && d.clearsLeak(v):
			v.set(Unkeep, app.ReasonLeakCleared, object.ClearLeaksKey)
		}
	}
}

// deletesCRD takes no keep out on memory alone, since the parent may have changed its mind unseen.
// Memory only lets stand what was done before: the parent is gone by the time that its removal starts.
func (d *Decision) deletesCRD(v *Verdict) bool {
	switch {
	case d.SparedBy(v) != nil:
		return false
	case d.Parent.DeleteCRDs == nil:
		return d.Memory().DeleteCRDs && v.Entry.KeepRemoved
	}
	return *d.Parent.DeleteCRDs && (!d.mayHaveDependents(v) || v.Entry.KeepRemoved)
}

// SparedBy names an object that only the chart's keep on its CRD stands to save, or is nil.
// Helm's keep on the object brings no dependency, but Keeper must not be what loses it.
func (d *Decision) SparedBy(crd *Verdict) *object.Ref {
	if crd.Entry == nil || !crd.Entry.Keep {
		return nil
	}
	return d.Objects[crd.Ref].Spared
}
