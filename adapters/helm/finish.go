package helm

import (
	"fmt"
	"hash/crc32"
	"slices"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

// removal is the state of an uninstall that has begun.
type removal struct {
	// refused is true if the uninstall began with a kept object unsealed, so that
	// the guard has refused it or is about to. Any other is left to Helm.
	refused bool
	// onlyKeptObjectsLeft is true if it was refused, the pre-delete hooks have run once, and Helm has deleted all the rest.
	onlyKeptObjectsLeft bool
	// terminating lists the deleted objects that are still there, while the tool would wait for them.
	// Its next install would adopt them, and lose them a moment later.
	terminating []object.Ref
}

func (p *planner) assessRemoval() (r removal) {
	if !p.Removing() {
		return r
	}
	othersLeft, anyDeleted := false, false
	installed := object.AppKey{Namespace: p.Content().Namespace, Name: p.Key.Name}
	for _, doc := range p.Content().Documents {
		v := p.verdicts.On(doc.Ref)
		switch {
		case v == nil:
			othersLeft = true
		case needsSeal(doc, v), v.Outcome == decide.Keep && doc.Edit.Seal == manifest.SealDenied:
			r.refused = true
		case isToStay(doc, v):
		case v.Outcome == decide.Gone:
			// Kubernetes deletes an expired Job by itself, so that proves nothing.
			anyDeleted = anyDeleted || !doc.Expires
			if v.Object != nil && p.Now.Before(p.Parent.Uninstall.WaitsUntil) {
				r.terminating = append(r.terminating, doc.Ref)
			}
		case v.Own, v.Outcome == decide.Unknown, v.Object.NamesApp(installed):
			othersLeft = true
		}
	}
	// A retry overwrites a hook's success, so deleted objects count as proof of it too.
	hooksRan := !p.Content().Hooks.PreDeleteUnfinished || anyDeleted
	r.onlyKeptObjectsLeft = r.refused && !othersLeft && hooksRan
	return r
}

// isToStay reports whether the uninstall is meant to leave the object: it is kept, or Helm skips it.
// A seal whose keep has ended does not count, since Keeper is about to take it out.
func isToStay(doc manifest.Document, v *decide.Verdict) bool {
	sealIsStale := doc.Edit.Seal != "" && (v.Outcome == decide.Leave || v.Outcome == decide.Unkeep)
	return v.Outcome == decide.Keep || doc.Skipped() && !sealIsStale
}

// disarm says which delete hooks must not run. Pre-delete hooks that have run can fail
// now that the rest of the release is gone, and any would stop a release that is kept whole.
func (p *planner) disarm() record.Disarm {
	hooks := p.Content().Hooks
	switch {
	case p.Removing() || p.Gone():
		return record.Disarm{Pre: hooks.Disarmed.Pre || p.removal.onlyKeptObjectsLeft && hooks.PreDelete, Post: hooks.Disarmed.Post}
	case p.verdicts.KeptWhole() && !p.sealing.late:
		return record.Disarm{Pre: hooks.Disarmed.Pre || hooks.PreDelete, Post: hooks.Disarmed.Post || hooks.PostDelete}
	}
	return record.Disarm{}
}

// endsUninstall reports whether Keeper has to end the uninstall itself, because
// no retry will come or none could succeed, and nothing else is still due.
func (p *planner) endsUninstall() bool {
	how, hooks := p.Parent.Uninstall, p.Content().Hooks
	// The record cannot tell a hook that has failed from one that Helm is waiting for.
	if !p.removal.onlyKeptObjectsLeft || hooks.PreDeleteUnfinished || hooks.PostDelete && !how.NoHooks {
		return false
	}
	if p.cannotEditToFinish() {
		return (how.Denial == DenialFinish || how.Denial == DenialRetry) && !p.keepsHistory()
	}
	return how.Denial == DenialFinish
}

// cannotEditToFinish reports whether a write is refused that an uninstall which keeps the history needs.
// An earlier record that stays deployed troubles only a tool, which would upgrade from it without limit.
func (p *planner) cannotEditToFinish() bool {
	stuck := func(r Record) bool { return r.Status == record.StatusDeployed && p.uneditable(&r) != "" }
	return p.uneditable(p.Head()) != "" || p.Parent.Uninstall.KeepHistory && slices.ContainsFunc(p.Records, stuck)
}

func (p *planner) awaitsDeletion() bool { return p.endsUninstall() && len(p.removal.terminating) > 0 }

// finish ends a refused uninstall, or asks the tool to try again.
func (p *planner) finish() []plan.Action {
	switch {
	case p.awaitsDeletion():
		return nil
	case p.endsUninstall() && p.keepsHistory():
		action := MarkUninstalled{Record: p.Head().Object, release: p.Key, asked: p.Parent.Uninstall.KeepHistory, purge: p.Parent.Uninstall.Command}
		for _, r := range p.Records {
			if r.Status == record.StatusDeployed && p.uneditable(&r) == "" {
				action.deployed = append(action.deployed, r.Object)
			}
		}
		return plan.AppendPatches([]plan.Action{action}, p.requestRetry("uninstalled"))
	case p.endsUninstall():
		action := RemoveRecords{release: p.Key, tool: p.Parent.Tool}
		for _, r := range p.Records {
			action.Records = append(action.Records, r.Object)
		}
		return plan.AppendPatches([]plan.Action{action}, p.requestRetry("removed"))
	case p.removal.onlyKeptObjectsLeft && p.Parent.Uninstall.Denial == DenialRetry && p.headEditable():
		edit, _ := p.editRecord(*p.Head(), p.headEdit, p.disarm(), p.headLeftovers())
		return plan.AppendPatches(nil, p.requestRetry(edit.Edits, edit.Disarm))
	}
	return nil
}

// requestRetry brings the tool's next attempt forward, once for each state of the record.
// More often would take the tool's back-off away from an uninstall that fails for another reason.
func (p *planner) requestRetry(state ...any) object.Patch {
	how := p.Parent.Uninstall
	patch := object.Patch{Object: p.Parent.Object, Purpose: object.PurposeWake, Manager: object.TagManager}
	token := fmt.Sprintf("keeper-%08x", crc32.ChecksumIEEE(fmt.Appendln(nil, p.Head().Object.UID, state)))
	if patch.Object != nil && how.RetryKey != "" && how.RetryValue != token {
		patch.Set(object.Annotation(how.RetryKey), token)
	}
	return patch
}
