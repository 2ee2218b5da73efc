package core

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
)

// removal is the state of an uninstall that has begun.
type removal struct {
	// denied is true if the uninstall began with a kept object unsealed, so that
	// the guard has refused it or is about to. Any other is left to Helm.
	denied bool
	// left lists the objects that are not kept and may still be there.
	left []Ref
	// through is true if the pre-delete hooks have run once and only kept objects are left.
	through bool
	// awaited lists the objects that are still terminating, while the tool would wait for them.
	// Its next install would adopt them, and lose them a moment later.
	awaited []Ref
}

func (p *planner) assessRemoval() removal {
	var r removal
	if !p.uninstalling() {
		return r
	}
	deleted := 0
	installed := ReleaseKey{Namespace: p.Content().Namespace, Name: p.Key.Name}
	for _, doc := range p.Content().Documents {
		v := p.byRef[doc.Ref]
		switch {
		case v == nil:
			r.left = append(r.left, doc.Ref)
		case unsealed(doc, v), v.outcome == keep && doc.Edit.Seal == SealDenied:
			r.denied = true
		case v.outcome == keep, doc.Skipped() && (doc.Edit.Seal == "" || v.outcome != leave && v.outcome != release):
		case v.outcome == gone:
			// Kubernetes deletes an expired Job by itself, so that proves nothing.
			if !doc.Expires {
				deleted++
			}
			if v.object != nil && p.Now.Before(p.Parent.Uninstall.WaitsUntil) {
				r.awaited = append(r.awaited, doc.Ref)
			}
		case v.member, v.outcome == unknown, v.object.names(installed):
			r.left = append(r.left, doc.Ref)
		}
	}
	// A retry overwrites a hook's success, so deleted objects count as proof of it too.
	hooksRan := !p.Content().Hooks.PreDeleteUnfinished || deleted > 0
	r.through = r.denied && len(r.left) == 0 && hooksRan
	return r
}

// disarm says which delete hooks must not run. Pre-delete hooks that have run can fail
// now that the rest of the release is gone, and any would stop a release that is kept whole.
func (p *planner) disarm() Disarm {
	hooks := p.Content().Hooks
	switch {
	case p.uninstalling() || p.gone():
		return Disarm{Pre: hooks.Disarmed.Pre || p.removal.through && hooks.PreDelete, Post: hooks.Disarmed.Post}
	case p.whole() && !p.sealing.late:
		return Disarm{Pre: hooks.Disarmed.Pre || hooks.PreDelete, Post: hooks.Disarmed.Post || hooks.PostDelete}
	}
	return Disarm{}
}

// endsUninstall reports whether Keeper has to end the uninstall itself, because
// no retry will come or none could succeed, and nothing else is still due.
func (p *planner) endsUninstall() bool {
	how, hooks := p.Parent.Uninstall, p.Content().Hooks
	// The record cannot tell a hook that has failed from one that Helm is waiting for.
	if !p.removal.through || hooks.PreDeleteUnfinished || hooks.PostDelete && !how.NoHooks {
		return false
	}
	if p.Head().Uneditable != "" {
		return (how.Denial == DenialFinish || how.Denial == DenialRetry) && !p.keepsHistory()
	}
	return how.Denial == DenialFinish
}

// keepsHistory reports whether the records have to outlast the uninstall. Helm 3 and 4 do not store
// --keep-history, so under plain Helm they stay: one more uninstall removes them, and nothing brings them back.
// The tools that drive Helm have the values elsewhere, and cannot install over an uninstalled record.
func (p *planner) keepsHistory() bool {
	plainHelm := !p.Parent.ChecksRecord && !p.Parent.TakesSeals
	return p.Parent.Uninstall.KeepHistory || plainHelm && !p.undoesInstall()
}

// undoesInstall reports whether the uninstall follows a first install whose end Helm never stored, as with
// --atomic, which keeps no history. In Helm 3.19 and 4.2 each later write of an install drops the
// label createdAt, and an install makes such a write only when a hook starts and when it ends.
func (p *planner) undoesInstall() bool {
	head := p.Head()
	return head.Revision == 1 && (head.Object.Labels["createdAt"] != "" || p.Content().Hooks.InstallRunning)
}

func (p *planner) awaitsDeletion() bool { return p.endsUninstall() && len(p.removal.awaited) > 0 }

func (p *planner) finish() []Action {
	switch {
	case p.awaitsDeletion():
		return nil
	case p.endsUninstall() && p.keepsHistory():
		return []Action{MarkUninstalled{Record: p.Head().Object, release: p.Key, purge: p.Parent.Uninstall.Command}}
	case p.endsUninstall():
		action := RemoveRecords{release: p.Key, tool: p.Parent.Tool}
		for _, record := range p.Records {
			action.Records = append(action.Records, record.Object)
		}
		return appendPatches([]Action{action}, p.nudge("removed"))
	case p.removal.through && p.Parent.Uninstall.Denial == DenialRetry && p.headEditable():
		edit, _ := p.editRecord(*p.Head(), p.headEdit, p.disarm())
		return appendPatches(nil, p.nudge(edit.Edits, edit.Disarm))
	}
	return nil
}

// nudge brings the tool's next attempt forward, once for each state of the record.
// More often would take the tool's back-off away from an uninstall that fails for another reason.
func (p *planner) nudge(state ...any) Patch {
	how := p.Parent.Uninstall
	patch := Patch{Object: p.Parent.Object, Purpose: PurposeNudge, Manager: TagManager}
	token := fmt.Sprintf("keeper-%08x", crc32.ChecksumIEEE(fmt.Appendln(nil, p.Head().Object.UID, state)))
	if patch.Object != nil && how.RetryKey != "" && how.RetryValue != token {
		patch.set(field{key: how.RetryKey}, token)
	}
	return patch
}

// sealCopy lets a tool stop waiting for kept objects to go.
func (p *planner) sealCopy() []Action {
	held := p.Parent.Uninstall.Copy
	if held == nil {
		return nil
	}
	action := EditCopy{Object: held.Object, Field: held.Field}
	for _, doc := range held.Documents {
		kind := doc.Ref.GroupKind()
		v := cmp.Or(p.byRef[NewRef(kind, cmp.Or(doc.Ref.Namespace, p.Key.Namespace), doc.Ref.Name)], p.byRef[NewRef(kind, "", doc.Ref.Name)])
		if v != nil && unsealed(doc, v) {
			doc.Edit = Edit{Seal: SealDenied}
		}
		action.Edits = append(action.Edits, doc.Edit)
	}
	if slices.EqualFunc(held.Documents, action.Edits, func(doc Document, edit Edit) bool { return doc.Edit == edit }) {
		return nil
	}
	return []Action{action}
}
