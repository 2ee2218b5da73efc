package decide

import (
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Standing is what would still keep an object if the marks that people put on it were removed.
type Standing struct {
	// Asking names a chart, a policy or a parent that still asks for the keep.
	Asking string
	// AskingKeepsDependencies is true if that keep extends to the object's dependencies. A chart's keep does so only on some kinds.
	AskingKeepsDependencies bool
	// LockedBy names a locked policy that keeps it, or one of its dependents.
	LockedBy string
	// Remembered is true if a policy or a parent keeps it, and none that does is still asking.
	Remembered bool
	// LeftItsApp is true if no installed app lists it, so that no upgrade brings its chart's marks back.
	LeftItsApp bool
	// Forgotten is true if the app's tool has skipped it, and will not come back to it when the keep ends.
	Forgotten bool
	// Dependents are the kept objects that depend on it. DependentsUnknown is true if it stays kept for some that could not be listed.
	Dependents        []object.Ref
	DependentsUnknown bool
}

// Standings describes each object that the app answers for. ended, if not nil, picks the causes that are known to have stopped asking.
func Standings(s *app.Snapshot, ended func(v1alpha1.Cause) bool) map[object.Ref]Standing {
	d, all := New(s), map[object.Ref]Standing{}
	for _, v := range d.Verdicts {
		if v.Own {
			all[v.Ref] = d.standing(v, ended)
		}
	}
	return all
}

func (d *Decision) standing(v *Verdict, ended func(v1alpha1.Cause) bool) Standing {
	standing := Standing{
		Dependents: v.Dependents, DependentsUnknown: v.Outcome == Unknown && d.Objects[v.Ref].DependentsUnknown,
		LeftItsApp: d.LeftItsApp(v), LockedBy: v.LockedBy, Forgotten: d.Forgotten(v),
	}
	if v.LockedBy != "" {
		standing.Asking, standing.AskingKeepsDependencies = v.LockedBy+" is locked; ask whoever administers it", true
	} else if standing.Asking = d.ruleAsking(v, ended); standing.Asking != "" {
		standing.AskingKeepsDependencies = true
	} else if standing.Remembered = len(v.Causes) > 0; !standing.LeftItsApp {
		standing.Asking, standing.AskingKeepsDependencies = d.chartAsking(v)
	}
	return standing
}

// LeftItsApp is true if the app is gone, or is known to list the object no more.
func (d *Decision) LeftItsApp(v *Verdict) bool { return d.Gone() || !v.Listed && d.Readable() }

// Forgotten is as in Standing.
func (d *Decision) Forgotten(v *Verdict) bool {
	return d.NamesOnly() && d.LeftItsApp(v) && v.Object.Tagged() && d.Signed(v.Object)
}

// ruleAsking names a policy or a parent that would keep the object again if it were forgotten.
func (d *Decision) ruleAsking(v *Verdict, ended func(v1alpha1.Cause) bool) string {
	for _, rule := range d.Selecting(v.Object) {
		if d.insists(v, rule) {
			return rule.Source + " selects it"
		}
	}
	if d.leftBehind(v) || !v.Listed && !d.Unmanaged() {
		return ""
	}
	for _, cause := range v.Causes {
		if d.Unmanaged() && !namesPolicy(cause.Source) || keptByAFormerApp(cause) {
			continue
		}
		// A policy that was read whole, or is known to be gone, would have shown above. Any other source may be out of this user's sight.
		seen := namesPolicy(cause.Source) && d.RulesUnknown == "" && !d.notUnderstood(cause.Source)
		if cause.LapsingSince == nil && !seen && (ended == nil || !ended(cause)) {
			return cause.Source + " may still select it"
		}
	}
	return ""
}

// chartAsking names a keep that the chart renders, and tells whether that extends to dependencies.
func (d *Decision) chartAsking(v *Verdict) (asking string, keepsDependencies bool) {
	if i := slices.IndexFunc(v.Marks, func(mark object.Mark) bool { return !d.NamesOnly() && v.Object.ByChart(object.FieldOf(mark)) }); i >= 0 {
		return "its chart renders " + v.Marks[i].String(), true
	}
	rendered := v.Reason == app.ReasonChartOwned || v.Entry != nil && (v.Entry.Spared || v.Entry.Keep)
	// A claim from a StatefulSet's template has no entry. A keep that is a mark goes with the other marks.
	keepsDependencies = d.Settings.ChartKeepsDependencies(v.Object) && (rendered || !slices.ContainsFunc(v.Marks, isHelmKeep))
	if rendered || keepsDependencies {
		asking = "its chart renders " + object.PolicyKey
	}
	return asking, keepsDependencies
}
