package plan

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

const reasonObjectUnreadable = "ObjectUnreadable"

// mostNamed bounds the objects that one notice names.
const mostNamed = 3

// notices lists what there is to say. Most of it matters only where the app keeps something.
func (p *planner) notices(keepsSomething bool) []app.Notice {
	var notices []app.Notice
	if head := p.Head(); head != nil && head.Unreadable != "" {
		notices = append(notices, app.Noticef(app.Stalled, "RecordUnreadable", "%s cannot be read: %s. %s",
			head.Record.Ref, head.Unreadable, cmp.Or(p.tool.IfUnreadable, "What is kept stays kept.")))
	}
	notices = slices.Concat(notices, p.tool.Notices, p.Parent.Notices, p.Notices, p.leakNotices())
	for _, v := range p.Verdicts {
		if v.Own && v.Outcome != decide.Uncovered {
			notices = append(notices, p.objectNotices(v)...)
		}
		notices = append(append(notices, p.tool.Objects[v.Ref].Notices...), p.dependencyNotices(v)...)
	}
	if !keepsSomething {
		return append(notices, p.tool.NoticesIfNoneKept...)
	}
	return slices.Concat(p.modeNotices(), notices, p.tool.NoticesIfKept, p.readNotices(), p.unfrozenNotices(), p.Parent.NoticesIfKept)
}

func (p *planner) modeNotices() []app.Notice {
	switch {
	case p.Settings.Audit:
		return []app.Notice{app.AuditNotice()}
	case p.GuardProblem != "":
		return []app.Notice{app.GuardNotice(p.GuardProblem)}
	}
	return nil
}

// readNotices names each thing that could not be read, once.
func (p *planner) readNotices() []app.Notice {
	var notices []app.Notice
	add := func(n app.Notice) {
		if !slices.Contains(notices, n) {
			notices = append(notices, n)
		}
	}
	for _, why := range []string{p.Parent.Unreadable, p.RulesUnknown} {
		if why != "" {
			add(app.Noticef(app.Waiting, "WishesUnknown", "%s. What is kept stays kept.", why))
		}
	}
	for _, v := range p.Verdicts {
		if why := p.Objects[v.Ref].Unreadable; why != "" {
			add(app.Noticef(app.Waiting, reasonObjectUnreadable, "%s cannot be read: %s. Keeps of that kind stay as they are.", v.Ref.GroupKind(), why))
		}
	}
	return notices
}

func (p *planner) provisionalNotices() []app.Notice {
	provisional := func(v *decide.Verdict) bool { return v.Kept() && v.KeptBy(app.ReasonProvisional) }
	if p.Parent.WhyUnknown() == "" || p.Gone() || !slices.ContainsFunc(p.Verdicts, provisional) {
		return nil
	}
	return []app.Notice{app.Noticef(app.Waiting, "KeptProvisionally",
		"%s. Until Keeper can see what %s asks for, it keeps its claims, and may miss other objects.", p.Parent.WhyUnknown(), p.Key.Title())}
}

// lapseNotices tells of the objects that are kept only by sources that have stopped asking, once for each source.
func (p *planner) lapseNotices() []app.Notice {
	stale, lapsing, ends := map[string][]object.Ref{}, map[string][]object.Ref{}, map[string]time.Time{}
	for _, v := range p.Verdicts {
		if !v.Kept() {
			continue
		}
		// A claim and its volume depend on each other, so there a dependent is no other reason.
		otherReason := len(v.Marks) > 0 || len(v.Dependents) > 0 && !v.Object.HoldsData()
		if len(v.Causes) == 0 || otherReason || slices.ContainsFunc(v.Causes, func(c v1alpha1.Cause) bool { return !p.Lapsing(v, c) }) {
			continue
		}
		source, until := v.Causes[0].Source, p.Until(v)
		if until == nil {
			stale[source] = append(stale[source], v.Ref)
			continue
		}
		lapsing[source] = append(lapsing[source], v.Ref)
		if first, known := ends[source]; !known || until.Time.Before(first) {
			ends[source] = until.Time
		}
	}
	var notices []app.Notice
	for _, source := range slices.Sorted(maps.Keys(lapsing)) {
		notices = append(notices, app.Noticef(app.Advice, "KeepLapsing",
			"%s has stopped asking for %s, so that keep ends at %s. To go on with it, have it ask again, or run keeper keep.",
			source, phrase.Some(lapsing[source], mostNamed), ends[source].UTC().Format(time.RFC3339)).Failing())
	}
	for _, source := range slices.Sorted(maps.Keys(stale)) {
		notices = append(notices, app.Noticef(app.Advice, "KeepStale",
			"%s has stopped asking for %s. That keep stays, but new claims get none. Have it ask again, or end the keep with keeper unkeep.",
			source, phrase.Some(stale[source], mostNamed)).Failing())
	}
	return notices
}
