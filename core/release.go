package core

// releaseForParent takes away keeps that stand in the manifest against the parent's will, or by its mistake.
func (j *judge) releaseForParent() {
	j.findLeaks()
	for _, v := range j.verdicts {
		if !v.member || v.outcome != leave {
			continue
		}
		switch kind := v.ref.GroupKind(); {
		case kind == CRDKind && v.doc != nil && j.deletesCRD(v):
			v.outcome, v.reason, v.source = release, ReasonDeleteCRDs, "deleteCRDResources"
		case v.leaked && (j.Clearing.Named.Matches(v.ref, nil) || j.Clearing.Asked && kind != ClaimKind && kind != VolumeKind && kind != SecretKind):
			v.outcome, v.reason, v.source = release, reasonLeakCleared, ClearLeaksKey
		}
	}
}

// deletesCRD releases nothing on memory alone, since the parent may have changed its mind
// unseen. Memory only keeps a release in place: the parent is gone before its uninstall starts.
func (j *judge) deletesCRD(v *verdict) bool {
	if j.Parent.DeleteCRDs != nil {
		mayHold := v.doubted || j.Sightings[v.ref].HoldersUnknown
		return *j.Parent.DeleteCRDs && (!mayHold || v.doc.Edit.Release)
	}
	return j.Memory().DeleteCRDs && v.doc.Edit.Release
}
