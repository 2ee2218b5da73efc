package core

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"keeper.dev/keeper/api/v1alpha1"
)

// Level says how a notice bears on the Retention's conditions.
type Level int

const (
	// Advice leaves the Retention Ready.
	Advice Level = iota
	// Waiting makes it Reconciling: the matter should end by itself.
	Waiting
	// Stalled makes it Stalled: somebody has to act.
	Stalled
)

// Notice is one thing to say about a release. Its message stays the same while the matter does.
type Notice struct {
	Level           Level
	Reason, Message string
}

// Noticef makes a notice.
func Noticef(level Level, reason, format string, args ...any) Notice {
	return Notice{Level: level, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

const reasonObjectUnreadable, reasonReleaseBusy = "ObjectUnreadable", "ReleaseBusy"

// notices lists what there is to say. Most of it matters only where someone has asked for something.
func (p *planner) notices(asked bool) []Notice {
	var notices []Notice
	if head := p.Head(); head != nil && head.Unreadable != "" {
		notices = append(notices, Noticef(Stalled, "RecordUnreadable",
			"%s cannot be read: %s. Marked objects of release %s are guarded but not sealed, so an uninstall will be refused; see docs/limits.md.",
			head.Object.Ref, head.Unreadable, p.Key))
	}
	notices = slices.Concat(notices, p.removalNotices(), p.Parent.Notices, p.Notices, p.leakNotices())
	for _, v := range p.verdicts {
		if v.member && v.outcome != uncovered {
			notices = append(append(notices, p.objectNotices(v)...), p.hookNotices(v)...)
		}
		notices = append(notices, p.dependencyNotices(v)...)
	}
	if !asked {
		return append(notices, p.postponedNotices()...)
	}
	return slices.Concat(p.modeNotices(), notices, p.recordNotices(), p.readNotices(), p.Parent.Asides)
}

// AuditNotice says that nothing is kept, because of audit mode.
func AuditNotice() Notice {
	return Noticef(Stalled, "AuditMode", "Keeper is in audit mode, so nothing is kept. To enforce, run: keeper install --mode enforce")
}

func (p *planner) modeNotices() []Notice {
	switch {
	case p.Settings.Audit:
		return []Notice{AuditNotice()}
	case p.GuardProblem != "":
		return []Notice{Noticef(Stalled, "GuardNotEnforced", "Only sealed objects are safe, because %s.", p.GuardProblem)}
	}
	return nil
}

func (p *planner) recordNotices() []Notice {
	head := p.Head()
	if head == nil || p.gone() {
		return nil
	}
	var notices []Notice
	if head.Uneditable != "" {
		notices = append(notices, Noticef(Stalled, "RecordNotEditable",
			"%s cannot be edited: %s. Kept objects of release %s are guarded but not sealed, so an uninstall will be refused; see docs/limits.md.",
			head.Object.Ref, head.Uneditable, p.Key))
	}
	if p.Busy() && !p.sealing.late {
		notices = append(notices, Noticef(Waiting, reasonReleaseBusy,
			"Release %s is %s. Its kept objects are guarded, and will be sealed when Helm is done.", p.Key, head.Status))
	}
	if hooks := p.Content().Hooks; p.whole() && p.sealing.late && (hooks.PreDelete || hooks.PostDelete) && !p.Parent.Uninstall.NoHooks {
		notices = append(notices, Noticef(Stalled, "DeleteHooksArmed",
			"Release %s is kept whole, but its delete hooks will still run, since it is sealed late. To stop them, %s.", p.Key, p.Parent.Uninstall.HooksSetting))
	}
	if p.sealing.fellBack {
		until := "once an uninstall has begun, or its chart or values change"
		if due := p.sealDue(); !due.IsZero() {
			until = "at " + due.UTC().Format(time.RFC3339) + ", to see whether the upgrades stop"
		}
		notices = append(notices, Noticef(Advice, "SealingLate",
			"Something upgraded release %s to the same chart and values after each of %d seals, so Keeper seals it only %s. To overrule that, give the release the label %s=early.",
			p.Key, p.sealing.last.Repeats, until, SealingKey))
	}
	if chosen := p.chosenSealing(); chosen != "" && chosen != v1alpha1.SealEarly && chosen != v1alpha1.SealLate {
		notices = append(notices, Noticef(Advice, "SealingNotUnderstood",
			"The label %s of release %s is %q and is ignored. Set it to early or late.", SealingKey, p.Key, chosen))
	}
	return notices
}

// postponedNotices keeps the Retention until the older records are clean. Once the tags are gone, nothing else leads to them.
func (p *planner) postponedNotices() []Notice {
	if !p.Busy() && !p.uninstalling() || p.Parent.ChecksRecord || p.Settings.Audit || len(p.oldEdits()) == 0 {
		return nil
	}
	return []Notice{Noticef(Waiting, reasonReleaseBusy,
		"Release %s is %s. It keeps nothing, and its older revisions will be unsealed when Helm is done.", p.Key, p.status())}
}

// readNotices names each kind that could not be read or is not served, once.
func (p *planner) readNotices() []Notice {
	var notices []Notice
	add := func(n Notice) {
		if !slices.Contains(notices, n) {
			notices = append(notices, n)
		}
	}
	for _, why := range []string{p.Parent.Unreadable, p.RulesUnknown} {
		if why != "" {
			add(Noticef(Waiting, "WishesUnknown", "%s. What is kept stays kept.", why))
		}
	}
	for _, v := range p.verdicts {
		if why := p.Sightings[v.ref].Unreadable; why != "" {
			add(Noticef(Waiting, reasonObjectUnreadable, "%s cannot be read: %s. Keeps of that kind stay as they are.", v.ref.GroupKind(), why))
		} else if v.doc != nil && v.doc.Unserved && !v.doc.Skipped() && !p.gone() && !p.uninstalling() && !p.Busy() {
			add(Noticef(Stalled, "KindNotServed",
				"Release %s lists kind %s in version %s, which the cluster does not serve, so an upgrade or an uninstall may fail. Install that kind again.",
				p.Key, OneLine(v.ref.GroupKind().String()), OneLine(v.doc.Version)))
		}
	}
	return notices
}

func (p *planner) removalNotices() []Notice {
	how := p.Parent.Uninstall
	switch {
	case p.awaitsDeletion() && !p.Settings.Audit:
		return []Notice{Noticef(Waiting, "AwaitingDeletion",
			"Keeper will finish the uninstall of release %s when %s has gone, or at %s, when %s would have stopped waiting.",
			p.Key, p.removal.awaited[0], how.WaitsUntil.UTC().Format(time.RFC3339), p.Parent.Tool)}
	case !p.removal.denied || p.endsUninstall() || p.Settings.Audit:
		return nil
	case how.Denial == DenialRetry && p.removal.through && p.Head().Uneditable != "":
		return []Notice{p.uneditableRemoval()}
	case how.Denial == DenialRetry || how.Denial == DenialWait:
		return []Notice{Noticef(Waiting, "UninstallRetrying",
			"The guard refuses the first attempt to uninstall release %s, so %s reports one failure. That is expected: Keeper then lets the uninstall finish without the kept objects.",
			p.Key, p.Parent.Tool)}
	case !p.removal.through || p.Content().Hooks.PreDeleteUnfinished:
		return []Notice{Noticef(Waiting, "UninstallUnderWay",
			"Release %s is being uninstalled, and its hooks or other objects are not done yet. If that has stopped, run: %s", p.Key, how.Command)}
	case p.Head().Uneditable != "" && p.keepsHistory():
		return []Notice{p.uneditableRemoval()}
	}
	due := "its post-delete hooks are still due"
	if how.Denial == DenialReport {
		due = p.Parent.Tool + " will not try again"
	}
	return []Notice{Noticef(Stalled, "UninstallUnfinished",
		"The uninstall of release %s was refused for kept objects, and %s. To finish it, run: %s", p.Key, due, how.Command)}
}

// uneditableRemoval tells of a refused uninstall that no seal can help.
func (p *planner) uneditableRemoval() Notice {
	records := Command("kubectl", "delete", strings.ToLower(p.Head().Object.Ref.Kind), "-n", p.Key.Namespace, "-l", "owner=helm,name="+p.Key.Name)
	return Noticef(Stalled, "UninstallUnfinished",
		"The uninstall of release %s was refused for kept objects, and its record cannot be edited. To finish it, which destroys its history and values, run: %s", p.Key, records)
}
