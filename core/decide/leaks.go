package decide

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// The rule: a keep that a tool probably wrote by mistake is reported, and is cleared only on request.

// findLeaks sets Verdict.Leaked.
func (d *Decision) findLeaks() {
	for _, revision := range d.Revisions {
		if revision.Content == nil {
			continue
		}
		for _, ref := range revision.Content.Leaked {
			// An older revision speaks only for an object that has left the app.
			if v := d.byRef[ref]; v != nil && (v.Entry == nil || revision.Number == d.Head().Number) {
				v.Leaked = true
			}
		}
	}
	for _, v := range d.Verdicts {
		if v.Outcome != Unknown {
			v.Leaked = v.Own && !v.Object.SaysNo() && d.stillLeaked(v)
		}
	}
}

// stillLeaked holds what the records show against the live object and the Retention.
func (d *Decision) stillLeaked(v *Verdict) bool {
	o := v.Object
	// A rollback by a newer tool carries a clearing into a record that no longer shows the leak.
	cleared := v.Entry != nil && v.Entry.KeepRemoved
	remembered := (v.Entry == nil || cleared) &&
		slices.ContainsFunc(d.Memory().Leaks, func(leak v1alpha1.RememberedKeep) bool { return leak.ObjectReference == o.Ref && leak.UID == o.UID })
	toolsKeep := o.Has(object.PolicyField) && !o.ByUser(object.PolicyField)
	return (v.Leaked || remembered) && (toolsKeep || cleared)
}

// clearsLeak starts nothing on memory alone, as deletesCRD explains.
func (d *Decision) clearsLeak(v *Verdict) bool {
	clearedBefore := v.Entry != nil && v.Entry.KeepRemoved && clears(d.LastClearing, v.Ref)
	return clears(d.Clearing, v.Ref) || clearedBefore && d.Parent.MayStillAsk()
}

func clears(request app.Clearing, ref object.Ref) bool {
	precious := slices.Contains([]schema.GroupKind{object.ClaimKind, object.VolumeKind, object.SecretKind, object.NamespaceKind}, ref.GroupKind())
	return request.Named.Matches(ref, nil) || request.Asked && !precious
}
