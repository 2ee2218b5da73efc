package plan

import (
	"fmt"
	"slices"
	"strings"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// objectNotices lists what there is to say about one of the app's own objects.
func (p *planner) objectNotices(v *decide.Verdict) []app.Notice {
	var notices []app.Notice
	if v.Outcome == decide.Leave {
		for _, m := range p.Settings.Misspelled(v.Object) {
			notices = append(notices, app.Noticef(app.Stalled, "MarkNotUnderstood", "%s is not kept: %s is %q. To keep it, write exactly %q.",
				v.Ref, m.Key, phrase.OneLine(v.Object.Get(m.Field())), strings.Join(m.Values, ",")).Anywhere())
		}
	}
	if v.Kept() || v.KeptForItself {
		notices = append(notices, p.mountNotices(v)...)
	}
	if !v.Kept() {
		return notices
	}
	if value, ok := v.Object.Lookup(object.PolicyField); ok && value != object.PolicyKeep && respell(v).Empty() {
		notices = append(notices, app.Noticef(app.Advice, "PolicyConflict",
			"%s has %s=%q, which Keeper does not overwrite. An upgrade that drops the object may fail on the guard; set the value to %q.",
			v.Ref, object.PolicyKey, phrase.OneLine(value), object.PolicyKeep))
	}
	if v.LockedBy != "" && v.Object.SaysNo() && len(v.Wiped) == 0 {
		notices = append(notices, app.Noticef(app.Advice, "KeepLocked",
			"%s says %s=false, but stays kept, because %s is locked. Ask whoever administers that policy.", v.Ref, v.Object.Answer().Key, phrase.OneLine(v.LockedBy)))
	}
	if object.Unguardable(v.Ref) {
		notices = append(notices, p.unguardableNotice(v))
	}
	if !p.OnlyADependency(v) {
		notices = append(notices, markerNotices(v.Object)...)
	}
	return notices
}

func (p *planner) unguardableNotice(v *decide.Verdict) app.Notice {
	level, consequence := app.Stalled, "Nothing stops its deletion. Have its chart or Git give it its own tool's keep marker, and take this keep back"
	if p.removalSkips(v) {
		level, consequence = app.Advice, p.Parent.Tool+" skips it, but nothing else is stopped from deleting it"
	}
	return app.Noticef(level, "NotGuardable", "%s cannot be guarded, since Kubernetes exempts its kind from admission. %s.", v.Ref, consequence)
}

// markerNotices tells of the markers that Keeper cannot write, because someone else has set their key.
func markerNotices(o *object.Object) []app.Notice {
	if key, _ := o.KeptIn(); !key.IsRelease() && slices.ContainsFunc(o.Pruners(), func(p object.Pruning) bool { return p.MarksWhenDropped }) {
		return nil
	}
	var notices []app.Notice
	for _, want := range o.MissingMarkers() {
		if present, taken := o.Lookup(object.FieldOf(want)); taken {
			notices = append(notices, app.Noticef(app.Advice, "MarkerConflict",
				"%s has %s=%q, which Keeper does not overwrite, so the tool that manages it may fail on the guard. Set the value to %q.",
				o.Ref, want.Key, phrase.OneLine(present), phrase.OneLine(want.Value)))
		}
	}
	return notices
}

// dependencyNotices tells of an object, of whatever app, that cannot be written or is needed and in danger.
func (p *planner) dependencyNotices(v *decide.Verdict) []app.Notice {
	var notices []app.Notice
	if why := p.Refused[v.Ref]; why != "" {
		notices = append(append(notices, p.refusalNotice(v, why)), p.lingeringRuleNotices(v)...)
	}
	if v.Stranded() {
		notices = append(notices, app.Noticef(app.Stalled, "KeepWiped",
			"%s is not kept: a replacement wiped its keep and Helm's annotations. To keep it run: %s. To let it go, give it %s=false.",
			v.Ref, app.ObjectCommand("keep", v.Ref), object.KeepKey))
	}
	if len(v.Dependents) == 0 {
		return notices
	}
	switch needed := app.NeededBy(v.Dependents[0]); {
	case v.Outcome == decide.Uncovered:
		notices = append(notices, app.Noticef(app.Advice, "DependencyNotKept",
			"%s is %s, but is outside the namespaces that Keeper was installed for, so nothing guards it.", v.Ref, needed))
	case v.Outcome == decide.Leave, v.Outcome == decide.Unkeep:
		notices = append(notices, app.Noticef(app.Advice, "DependencyNotKept",
			"%s is %s, but says %s=false, so nothing guards it. Remove that annotation to keep both.", v.Ref, needed, object.KeepKey))
	case v.Borrowed():
		notices = append(notices, markerNotices(v.Object)...)
	}
	return notices
}

// lingeringRuleNotices tells of the rules that cannot go, because the object cannot be tagged.
func (p *planner) lingeringRuleNotices(v *decide.Verdict) (notices []app.Notice) {
	if !v.Kept() || v.Object.Tagged() {
		return nil
	}
	for _, rule := range p.InForce.Rules {
		asks := func(now app.Rule) bool { return now.Source == rule.Source && p.SelectsAlone(now, v.Object) }
		if p.SelectsAlone(rule, v.Object) && !slices.ContainsFunc(p.Rules, asks) {
			notices = append(notices, app.Noticef(app.Advice, "RuleStillInForce",
				"The API server goes on enforcing the former rule of %s, on all that it selects, until Keeper can annotate %s, or that says %s=false.",
				phrase.OneLine(rule.Source), v.Ref, object.KeepKey))
		}
	}
	return notices
}

// refusalNotice tells what the API server has not let Keeper do to the object.
func (p *planner) refusalNotice(v *decide.Verdict, why string) app.Notice {
	notice := notWritableNotice(v.Ref, why)
	if v.Kept() && v.Object.Tagged() && len(p.livingOwners(v.Object)) < len(v.Object.Owners) {
		notice.Message = fmt.Sprintf("%s cannot be detached from its deleted owner: %s. It stays guarded, and Keeper keeps trying. "+
			"Some clusters ask for the right to delete it; see docs/install.md#openshift.", v.Ref, why)
	}
	return notice
}

func notWritableNotice(ref object.Ref, why string) app.Notice {
	return app.Noticef(app.Stalled, "ObjectNotWritable", "The labels and annotations of %s cannot be changed: %s. Keeper keeps trying.", ref, why)
}
