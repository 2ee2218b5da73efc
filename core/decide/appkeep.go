package decide

import (
	"encoding/json"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// The rule: `keeper keep release/NAME` is stored in the Retention, and copied into the tag of each object
// that it keeps. So a Retention that is deleted, or missing from a backup, comes back with it.

// MostRemembered bounds a Retention's spec, so that it fits into etcd whatever a policy selects.
const MostRemembered = 2000

// onlyTagKnows reports whether the Retention has no trace of the object or of a keep of the app. So it is when a command that
// names other objects, or a restore that brings those first, has made a lost Retention again. After an unkeep, the Retention
// still has the keep as a cause of other objects, or is full, until their tags are off.
func (d *Decision) onlyTagKnows(v *Verdict) bool {
	memory := d.Memory()
	return v.Remembered == nil && len(memory.Keep) == 0 && len(memory.Kept) < MostRemembered &&
		!slices.ContainsFunc(memory.Kept, func(r v1alpha1.RememberedKeep) bool { return hasReason(r.Causes, app.ReasonApp) })
}

// TagHasAppKeep reports whether the tag of one of the app's own objects has a copy of the keep of the app.
func (d *Decision) TagHasAppKeep(v *Verdict) bool {
	return v.Own && v.Object.KeptFor() == app.KeepSource(d.Key) && v.Object.Has(object.AppKeepField)
}

// LostAppKeep reads from the tags a keep of the app that its Retention has lost. It is empty if there is none.
func (d *Decision) LostAppKeep() v1alpha1.RetentionSpec {
	for _, v := range d.Verdicts {
		var copied v1alpha1.RetentionSpec
		if v.Kept() && d.TagHasAppKeep(v) && d.onlyTagKnows(v) && json.Unmarshal([]byte(v.Object.Get(object.AppKeepField)), &copied) == nil {
			return v1alpha1.RetentionSpec{Keep: copied.Keep, Reason: copied.Reason, KeepUntil: copied.KeepUntil}
		}
	}
	return v1alpha1.RetentionSpec{}
}

// outlastsTheAppKeep reports whether an object's tag has a keep of the app for good, and the Retention one for a time.
// No request shortens another, so that was made by a command which found neither the first Retention nor this object.
func (d *Decision) outlastsTheAppKeep(v *Verdict) bool {
	var copied v1alpha1.RetentionSpec
	return d.Memory().KeepUntil != nil && json.Unmarshal([]byte(v.Object.Get(object.AppKeepField)), &copied) == nil && copied.KeepUntil == nil
}

// AppKeepCopy is what an object's tag should have under object.AppKeepKey. It is empty if the keep of the app does not select it.
func (d *Decision) AppKeepCopy(v *Verdict) string {
	if !v.KeptBy(app.ReasonApp) {
		return ""
	}
	if d.onlyTagKnows(v) {
		return v.Object.Get(object.AppKeepField)
	}
	asked := d.Memory()
	text, _ := json.Marshal(v1alpha1.RetentionSpec{Keep: asked.Keep, Reason: asked.Reason, KeepUntil: asked.KeepUntil}) // it holds only text
	return string(text)
}

// AppKeepExpired is true if the keep of the app was given for a time, and that is up. Only the controller ends a keep so, since only it can tell of that.
func (d *Decision) AppKeepExpired() bool {
	until := d.Memory().KeepUntil
	return d.InController && until != nil && !d.Now.Before(until.Time)
}

// KeptWhole is true if the app is kept as a whole, even while its Retention is being made again.
func (d *Decision) KeptWhole() bool {
	byPolicy := func(v *Verdict) bool {
		// The keep of a claim can stay for good after its policy has gone, when all else is free again.
		return slices.ContainsFunc(v.Causes, func(c v1alpha1.Cause) bool { return c.Whole && (!d.Lapsing(v, c) || !d.EndOf(v, c).IsZero()) })
	}
	return app.Everything(d.Memory().Keep) || app.Everything(d.LostAppKeep().Keep) || slices.ContainsFunc(d.Verdicts, byPolicy)
}

// keepsWhole reports whether the rule is a policy that asks for all of the app, and excepts none of its objects.
func (d *Decision) keepsWhole(rule app.Rule) bool {
	whole, known := d.whole[rule.Source]
	if !known {
		excepted := func(e app.Entry) bool {
			o := d.Objects[e.Ref].Object
			return o != nil && rule.Excepts(o.Ref, o.Labels)
		}
		whole = rule.Reason == app.ReasonPolicy && rule.KeepsEverything() &&
			d.Reaches(rule, object.Ref{Namespace: d.NamespaceOf(object.Ref{}).Name}) && !slices.ContainsFunc(d.Content().Entries, excepted)
		d.whole[rule.Source] = whole
	}
	return whole
}
