package core

// releaseForParent takes away keeps that stand in the manifest against the parent's will, or by its mistake.
func (j *judge) releaseForParent() {
	j.findLeaks()
	for _, v := range j.verdicts {
		// Keeper's own CRDs have to outlast the bundle that installed them, whatever its options say.
		if !v.member || v.outcome != leave || v.object.PartOfKeeper() {
			continue
		}
		switch {
		case v.ref.GroupKind() == CRDKind && v.doc != nil && j.deletesCRD(v):
			v.outcome, v.reason, v.source = release, ReasonDeleteCRDs, "deleteCRDResources"
		case v.leaked && j.clearsLeak(v):
			v.outcome, v.reason, v.source = release, reasonLeakCleared, ClearLeaksKey
		}
	}
}

// deletesCRD releases nothing on memory alone, since the parent may have changed its mind
// unseen. Memory only keeps a release in place: the parent is gone before its uninstall starts.
func (j *judge) deletesCRD(v *verdict) bool {
	if j.sparedFor(v) != nil {
		return false
	}
	if j.Parent.DeleteCRDs != nil {
		mayHold := v.doubted || j.Sightings[v.ref].HoldersUnknown
		return *j.Parent.DeleteCRDs && (!mayHold || v.doc.Edit.Release)
	}
	return j.Memory().DeleteCRDs && v.doc.Edit.Release
}

// clearsLeak uses memory as deletesCRD does.
func (j *judge) clearsLeak(v *verdict) bool {
	return j.Clearing.covers(v.ref) || j.Parent.silent() && j.LastClearing.covers(v.ref) && v.doc != nil && v.doc.Edit.Release
}

// sparedFor names an object that only the chart's keep on its CRD stands to save, or is nil.
// Helm's keep on the object brings no dependency, but Keeper must not be what loses it.
func (j *judge) sparedFor(crd *verdict) *Ref {
	if crd.doc == nil || !crd.doc.Keep {
		return nil
	}
	return j.Sightings[crd.ref].Spared
}
