package core

import "strings"

// objectNotices lists what there is to say about one object of the release.
func (p *planner) objectNotices(v *verdict) []Notice {
	var notices []Notice
	if v.outcome == leave {
		for _, m := range p.Settings.Misspelled(v.object) {
			notices = append(notices, Noticef(Stalled, "MarkNotUnderstood", "%s is not kept: %s is %q. To keep it, write exactly %q.",
				v.ref, m.Key, OneLine(v.object.get(m.field())), strings.Join(m.Values, ",")))
		}
	}
	if v.againstChart() && p.sealing.late && !p.gone() && !v.doc.Edit.Release {
		notices = append(notices, Noticef(Stalled, "ChartKeeps",
			"%s cannot be released against its chart, because release %s is sealed late. Remove %s from it in the chart's values or with a post-renderer.",
			v.ref, p.Key, PolicyKey))
	}
	if spared := p.sparedFor(v); spared != nil && v.outcome == leave && p.Parent.DeleteCRDs != nil && *p.Parent.DeleteCRDs {
		notices = append(notices, Noticef(Advice, "DependencyWins",
			"%s holds %s, which has Helm's keep, so the chart's keep stays on it despite deleteCRDResources. To let both go, give that object %s=false.",
			v.ref, spared, KeepKey))
	}
	if v.kept() || v.root {
		notices = append(notices, p.mountNotices(v)...)
	}
	if !v.kept() {
		return notices
	}
	if policy, ok := v.object.lookup(policyField); ok && policy != PolicyKeep && respell(v).Empty() {
		notices = append(notices, Noticef(Advice, "PolicyConflict",
			"%s has %s=%q, which Keeper does not overwrite. An upgrade that drops the object may fail on the guard; set the value to %q.",
			v.ref, PolicyKey, OneLine(policy), PolicyKeep))
	}
	if v.object.isHook() {
		notices = append(notices, Noticef(Advice, "HookClaim",
			"%s is a Helm hook, which Helm tries to replace at the next %s. The guard refuses that and Helm fails. Point the chart at the existing claim, use --no-hooks, or take the keep back; see docs/helm.md.",
			v.ref, OneLine(strings.Join(v.object.hookWords(HookKey), " or "))))
	}
	if Unguardable(v.ref) {
		notices = append(notices, p.unguardableNotice(v))
	}
	notices = append(notices, p.rotationNotices(v)...)
	if !p.unrecorded(v) {
		notices = append(notices, markerNotices(v.object)...)
	}
	return notices
}

func (p *planner) unguardableNotice(v *verdict) Notice {
	level, consequence := Stalled, "Nothing stops its deletion. Have its chart or Git give it its own tool's keep marker, and take this keep back"
	if p.skips(v) {
		level, consequence = Advice, "Helm skips it, but nothing else is stopped from deleting it"
	}
	return Noticef(level, "NotGuardable", "%s cannot be guarded, since Kubernetes exempts its kind from admission. %s.", v.ref, consequence)
}

// dependencyNotices tells of an object that cannot be written, or that is needed and in danger or in the way.
func (p *planner) dependencyNotices(v *verdict) []Notice {
	var notices []Notice
	if why := p.Sightings[v.ref].Unwritable; why != "" {
		notices = append(notices, Noticef(Stalled, "ObjectNotWritable",
			"The labels and annotations of %s cannot be changed: %s. Keeper keeps trying.", v.ref, why))
	}
	if v.stranded() {
		notices = append(notices, v.strandedNotice())
	}
	if len(v.holders) == 0 || v.outcome == gone || v.outcome == unknown || p.Key.Name == NoRelease && v.member && v.wish == nil && v.outcome == keep {
		return notices
	}
	holder, kind := v.holders[0], v.ref.GroupKind()
	switch {
	case v.outcome == uncovered:
		notices = append(notices, Noticef(Advice, "DependencyNotKept",
			"%s holds %s, but is outside the namespaces that Keeper was installed for, so nothing guards it.", v.ref, holder))
	case v.outcome != keep:
		notices = append(notices, Noticef(Advice, "DependencyNotKept",
			"%s holds %s, but says %s=false, so nothing guards it. Remove that annotation to keep both.", v.ref, holder, KeepKey))
	case kind == CRDKind && v.doc != nil && p.Parent.DeleteCRDs != nil && *p.Parent.DeleteCRDs:
		notices = append(notices, Noticef(Advice, "DependencyWins",
			"%s holds %s, so it stays despite deleteCRDResources. To let it go, take that keep back.", v.ref, holder))
	case v.ref == p.NamespaceOf(Ref{}) && p.Parent.DeleteNamespace:
		notices = append(notices, Noticef(Advice, "DependencyWins",
			"%s holds %s, so its deletion will be refused despite deleteNamespace, and a deleted GitRepo will stay Terminating. Turn that option off, or take the keep back.", v.ref, holder))
	case v.needed():
		notices = append(notices, markerNotices(v.object)...)
	}
	return notices
}
