package core

import (
	"fmt"
	"slices"

	"keeper.dev/keeper/internal/phrase"
)

// mostNamed bounds the objects that one event names.
const mostNamed = 3

// editRecords brings the newest record in line with the verdicts, and takes out
// of older ones the edits that no longer apply, since a rollback copies them forward.
func (p *planner) editRecords() []Action {
	var actions []Action
	if p.headEditable() && !p.endsUninstall() {
		if edit, changed := p.editRecord(*p.Head(), p.headEdit, p.disarm()); changed {
			actions = append(actions, edit)
		}
	}
	// A tool that checks records checks the one that it rolls back to as well.
	if p.Busy() || p.uninstalling() || len(p.Records) == 0 || p.Parent.ChecksRecord && !p.gone() {
		return actions
	}
	return append(actions, p.oldEdits()...)
}

func (p *planner) oldEdits() (actions []Action) {
	for _, old := range p.Records[:len(p.Records)-1] {
		if old.Content == nil || old.Uneditable != "" {
			continue
		}
		if edit, changed := p.editRecord(old, p.lastingEdit, Disarm{}); changed {
			edit.Reason = ""
			actions = append(actions, edit)
		}
	}
	return actions
}

func (p *planner) headEditable() bool {
	head := p.Head()
	return head != nil && head.Content != nil && head.Uneditable == "" && !p.Busy() &&
		(!p.Parent.ChecksRecord || p.uninstalling() && p.Parent.Uninstall.Denial != DenialWait)
}

func (p *planner) editRecord(record Record, want func(Document) Edit, disarm Disarm) (EditRecord, bool) {
	changed := disarm != record.Content.Hooks.Disarmed
	action := EditRecord{Record: record.Object, Disarm: disarm, delicate: changed || p.Parent.ChecksRecord}
	var sealed []Ref
	for _, doc := range record.Content.Documents {
		edit := want(doc)
		action.Edits = append(action.Edits, edit)
		if edit == doc.Edit {
			changed = changed || doc.Exposed
			continue
		}
		changed = true
		if edit.Seal == SealEarly || edit.Seal == SealDenied {
			sealed = append(sealed, doc.Ref)
		} else {
			action.delicate = true
		}
	}
	if len(sealed) > 0 {
		action.Reason = "Sealed"
		action.message = fmt.Sprintf("An uninstall of release %s, revision %d, now skips %s.", p.Key, record.Revision, phrase.Some(sealed, mostNamed))
		if p.uninstalling() && p.Parent.Uninstall.Denial == DenialRetry {
			action.Reason = "SealedForRetry"
			action.message = fmt.Sprintf("One failed uninstall of release %s is expected: the guard refused to delete %s. %s's retry skips that, and finishes.",
				p.Key, phrase.Some(sealed, mostNamed), p.Parent.Tool)
		}
	}
	return action, changed
}

// headEdit is the edit that a document of the newest record should have.
func (p *planner) headEdit(doc Document) Edit {
	v := p.byRef[doc.Ref]
	switch {
	case v == nil || v.outcome == unknown || v.outcome == uncovered:
		return doc.Edit
	case p.uninstalling():
		return p.dyingEdit(doc, v)
	case p.gone():
		return p.lastingEdit(doc)
	case p.sealing.late:
		return Edit{}
	}
	return p.earlyEdit(doc)
}

func (p *planner) earlyEdit(doc Document) Edit {
	v := p.byRef[doc.Ref]
	switch {
	case v == nil:
		return doc.Edit
	case v.outcome == keep && !doc.Spared:
		return Edit{Seal: SealEarly}
	case v.outcome == release && (doc.Spared || doc.Keep):
		return Edit{Release: true}
	}
	return Edit{}
}

// dyingEdit changes as little as it can, since Helm may be at work on the release.
func (p *planner) dyingEdit(doc Document, v *verdict) Edit {
	switch {
	case unsealed(doc, v):
		return Edit{Seal: SealDenied}
	case v.outcome == gone && doc.Unserved && !doc.Skipped() && p.removal.denied:
		return Edit{Seal: SealUnserved}
	case v.outcome == gone:
		return doc.Edit
	case v.outcome == release && !p.Parent.ChecksRecord:
		return p.earlyEdit(doc)
	}
	return p.lastingEdit(doc)
}

// lastingEdit is the document's present edit for as long as its verdict stands, and none after that.
func (p *planner) lastingEdit(doc Document) Edit {
	stands := []outcome{unknown, uncovered, keep}
	if doc.Edit.Release {
		stands = []outcome{unknown, uncovered, release}
	}
	if v := p.byRef[doc.Ref]; v == nil || slices.Contains(stands, v.outcome) {
		return doc.Edit
	}
	return Edit{}
}

// unsealed reports whether an uninstall would try to delete a kept object.
func unsealed(doc Document, v *verdict) bool { return v.outcome == keep && !doc.Skipped() }
