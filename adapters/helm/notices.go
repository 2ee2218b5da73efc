package helm

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

const reasonReleaseBusy = "ReleaseBusy"

// recordNotices tells of what stands between a release's kept objects and a clean uninstall.
func (p *planner) recordNotices() []app.Notice {
	if p.Gone() {
		return nil
	}
	head := p.Head()
	var notices []app.Notice
	if why := p.uneditable(head); why != "" {
		notices = append(notices, app.Noticef(app.Stalled, "RecordNotEditable",
			"%s cannot be edited: %s. Kept objects of release %s are guarded but not sealed, so an uninstall will be refused; see docs/limits.md.",
			head.Object.Ref, why, p.Key))
	}
	if p.Busy() && !p.sealing.late {
		notices = append(notices, app.Noticef(app.Waiting, reasonReleaseBusy,
			"Release %s is %s. Its kept objects are guarded. When Helm is done, Keeper makes an uninstall skip them.", p.Key, head.Status))
	}
	if hooks := p.Content().Hooks; p.sealing.late && (hooks.PreDelete || hooks.PostDelete) && !p.Parent.Uninstall.NoHooks && p.verdicts.KeptWhole() {
		notices = append(notices, app.Noticef(app.Stalled, "DeleteHooksArmed",
			"Release %s is kept whole, but its delete hooks will still run, since Keeper edits its record only once an uninstall has begun (late sealing). To stop them, %s.", p.Key, p.Parent.Uninstall.HooksSetting))
	}
	return slices.Concat(notices, p.sealingNotices(), p.unservedNotices())
}

func (p *planner) sealingNotices() (notices []app.Notice) {
	if p.sealing.suspectsLoop {
		until := "once an uninstall has begun, or its chart or values change"
		if due := p.sealDue(); !due.IsZero() {
			until = "at " + due.UTC().Format(time.RFC3339) + ", to see whether the upgrades stop"
		}
		notices = append(notices, app.Noticef(app.Advice, "SealingLate",
			"Something upgraded release %s to the same chart and values each of the %d times that Keeper sealed (edited) its record, so Keeper seals it only %s. To overrule that, give the release the label %s=early.",
			p.Key, p.sealing.last.Repeats, until, object.SealingKey))
	}
	if chosen := p.sealingFromLabel(); chosen != "" && chosen != v1alpha1.SealEarly && chosen != v1alpha1.SealLate {
		notices = append(notices, app.Noticef(app.Advice, "SealingNotUnderstood",
			"The label %s of release %s is %q and is ignored. Set it to early or late.", object.SealingKey, p.Key, chosen))
	}
	return notices
}

// unservedNotices names, once and in order, each kind of the manifest that the cluster does not serve.
func (p *planner) unservedNotices() (notices []app.Notice) {
	if p.Removing() || p.Busy() {
		return nil
	}
	for _, doc := range p.Content().Documents {
		if doc.Unserved && !doc.Skipped() && p.Objects[doc.Ref].Unreadable == "" {
			notices = append(notices, app.Noticef(app.Stalled, "KindNotServed",
				"Release %s lists kind %s in version %s, which the cluster does not serve, so an upgrade or an uninstall may fail. Install that kind again, or move the release to a served version with helm mapkubeapis.",
				p.Key, phrase.OneLine(doc.Ref.GroupKind().String()), phrase.OneLine(doc.Version)).Anywhere())
		}
	}
	slices.SortFunc(notices, func(a, b app.Notice) int { return cmp.Compare(a.Message, b.Message) })
	return slices.Compact(notices)
}

// postponedNotices keeps the Retention until the older records are clean. Once the tags are gone, nothing else leads to them.
func (p *planner) postponedNotices() []app.Notice {
	if !p.Busy() && !p.Removing() || p.Parent.ChecksRecord || p.Settings.Audit || len(p.oldEdits()) == 0 {
		return nil
	}
	return []app.Notice{app.Noticef(app.Waiting, reasonReleaseBusy,
		"Release %s is %s. It keeps nothing. When Helm is done, Keeper undoes its edits of the older revisions.", p.Key, p.Head().Status)}
}

// removalNotices tells how a refused uninstall stands.
func (p *planner) removalNotices() []app.Notice {
	how := p.Parent.Uninstall
	switch {
	case p.Settings.Audit:
		return nil
	case p.awaitsDeletion():
		return []app.Notice{app.Noticef(app.Waiting, "AwaitingDeletion",
			"Keeper will finish the uninstall of release %s when %s has gone, or at %s, when %s would have stopped waiting.",
			p.Key, p.removal.terminating[0], how.WaitsUntil.UTC().Format(time.RFC3339), p.Parent.Tool)}
	case !p.removal.refused || p.endsUninstall():
		return nil
	case how.Denial == DenialRetry && p.removal.onlyKeptObjectsLeft && p.uneditable(p.Head()) != "":
		return []app.Notice{p.uneditableRemoval()}
	case how.Denial == DenialRetry || how.Denial == DenialWait:
		return []app.Notice{app.Noticef(app.Waiting, "UninstallRetrying",
			"The guard refuses the first attempt to uninstall release %s, so %s reports one failure. That is expected: Keeper then lets the uninstall finish without the kept objects.",
			p.Key, p.Parent.Tool)}
	case !p.removal.onlyKeptObjectsLeft || p.Content().Hooks.PreDeleteUnfinished:
		return []app.Notice{app.Noticef(app.Waiting, "UninstallUnderWay",
			"Release %s is being uninstalled, and its hooks or other objects are not done yet. If that has stopped, run: %s", p.Key, how.Command)}
	case p.cannotEditToFinish() && p.keepsHistory():
		return []app.Notice{p.uneditableRemoval()}
	}
	due := "its post-delete hooks are still due"
	if how.Denial == DenialReport {
		due = p.Parent.Tool + " will not try again"
	}
	return []app.Notice{app.Noticef(app.Stalled, "UninstallUnfinished",
		"The uninstall of release %s was refused for kept objects, and %s. To finish it, run: %s", p.Key, due, how.Command)}
}

// uneditableRemoval tells of a refused uninstall that no seal can help.
func (p *planner) uneditableRemoval() app.Notice {
	records := phrase.Command("kubectl", "delete", strings.ToLower(p.Head().Object.Ref.Kind), "-n", p.Key.Namespace, "-l", "owner=helm,name="+p.Key.Name)
	return app.Noticef(app.Stalled, "UninstallUnfinished",
		"The uninstall of release %s was refused for kept objects, and its record cannot be edited. To finish it, which destroys its history and values, run: %s", p.Key, records)
}
