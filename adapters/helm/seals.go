package helm

import (
	"fmt"
	"slices"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/plan"
)

// mostNamed bounds the objects that one message names.
const mostNamed = 3

// editRecords brings the newest record in line with the verdicts, and takes out
// of older ones the edits that no longer apply, since a rollback copies them forward.
func (p *planner) editRecords() []plan.Action {
	var actions []plan.Action
	if p.headEditable() && !p.endsUninstall() {
		if edit, changed := p.editRecord(*p.Head(), p.headEdit, p.disarm(), p.headLeftovers()); changed {
			actions = append(actions, edit)
		}
	}
	if p.Busy() {
		return p.dropKeptLeftovers()
	}
	// A tool that checks records checks the one that it rolls back to as well.
	if p.Removing() || len(p.Records) == 0 || p.Parent.ChecksRecord && !p.Gone() {
		return actions
	}
	return append(actions, p.oldEdits()...)
}

func (p *planner) oldEdits() (actions []plan.Action) {
	for _, old := range p.Records[:len(p.Records)-1] {
		if old.Content == nil || p.uneditable(&old) != "" {
			continue
		}
		if edit, changed := p.editRecord(old, p.pastEdit, record.Disarm{}, nil); changed {
			edit.reason = ""
			actions = append(actions, edit)
		}
	}
	return actions
}

// headEditable reports whether the newest record may be edited now. Helm would overwrite
// one that is pending, and a tool that checks its records allows an edit only during an uninstall.
func (p *planner) headEditable() bool {
	return p.Readable() && p.uneditable(p.Head()) == "" && !p.Busy() &&
		(!p.Parent.ChecksRecord || p.Removing() && p.Parent.Uninstall.Denial != DenialWait && !p.Parent.Uninstall.NoSeal)
}

// editRecord plans a record's edits, and reports whether they differ from those that it has.
func (p *planner) editRecord(r Record, want func(manifest.Document) manifest.Edit, disarm record.Disarm, leftovers []object.Ref) (EditRecord, bool) {
	changed := disarm != r.Content.Hooks.Disarmed || !slices.Equal(leftovers, r.Content.Leftovers)
	// Only a new seal, in a record that no tool checks, is harmless if the snapshot turns out stale.
	action := EditRecord{Record: r.Object, Disarm: disarm, Leftovers: leftovers, known: p.known, risky: changed || p.Parent.ChecksRecord}
	var sealed []object.Ref
	for _, doc := range r.Content.Documents {
		edit := want(doc)
		action.Edits = append(action.Edits, edit)
		if edit == doc.Edit {
			changed = changed || doc.Exposed
			continue
		}
		changed = true
		if edit.Seal == manifest.SealEarly || edit.Seal == manifest.SealDenied {
			sealed = append(sealed, doc.Ref)
		} else {
			action.risky = true
		}
	}
	switch {
	case len(sealed) == 0:
	case p.Removing() && p.Parent.Uninstall.Denial == DenialRetry:
		action.reason = "SealedForRetry"
		action.message = fmt.Sprintf("One failed uninstall of release %s is expected: the guard refused to delete %s. %s's retry skips that, and finishes. "+
			"To avoid both the failure and the wait next time, have the chart or a post-renderer give those objects helm.sh/resource-policy: keep.",
			p.Key, phrase.Some(sealed, mostNamed), p.Parent.Tool)
	default:
		action.reason = "Sealed"
		action.message = fmt.Sprintf("An uninstall of release %s, revision %d, now skips %s.", p.Key, r.Revision, phrase.Some(sealed, mostNamed))
	}
	return action, changed
}

// headEdit is the edit that a document of the newest record should have.
func (p *planner) headEdit(doc manifest.Document) manifest.Edit {
	v := p.verdicts.On(doc.Ref)
	switch {
	case v == nil || v.Outcome == decide.Unknown || v.Outcome == decide.Uncovered:
		return doc.Edit
	case p.Removing():
		return p.editDuringUninstall(doc, v)
	case p.Gone():
		return p.pastEdit(doc)
	case p.sealing.late:
		return manifest.Edit{}
	}
	return p.earlyEdit(doc)
}

// earlyEdit prepares an installed release for its uninstall.
func (p *planner) earlyEdit(doc manifest.Document) manifest.Edit {
	v := p.verdicts.On(doc.Ref)
	switch {
	case v == nil:
		return doc.Edit
	case v.Outcome == decide.Keep && !doc.Spared && !doc.MayBeMapped():
		return manifest.Edit{Seal: manifest.SealEarly}
	case v.Outcome == decide.Unkeep && (doc.Spared || doc.Keep):
		return manifest.Edit{Unkeep: true}
	}
	return manifest.Edit{}
}

// editDuringUninstall changes as little as it can, since Helm may be at work on the release.
func (p *planner) editDuringUninstall(doc manifest.Document, v *decide.Verdict) manifest.Edit {
	switch {
	case needsSeal(doc, v):
		return manifest.Edit{Seal: manifest.SealDenied}
	case v.Outcome == decide.Gone && doc.Unserved && !doc.Skipped() && p.removal.refused:
		return manifest.Edit{Seal: manifest.SealUnserved}
	case v.Outcome == decide.Gone:
		return doc.Edit
	case v.Outcome == decide.Unkeep && !p.Parent.ChecksRecord:
		return p.earlyEdit(doc)
	}
	return p.editIfStillDue(doc)
}

// pastEdit is the edit that a document should have in a revision which is no longer installed.
func (p *planner) pastEdit(doc manifest.Document) manifest.Edit {
	if p.misreadsSeals() {
		return manifest.Edit{}
	}
	return p.editIfStillDue(doc)
}

// editIfStillDue is the document's present edit for as long as the verdict behind it may stand, and none after that.
func (p *planner) editIfStillDue(doc manifest.Document) manifest.Edit {
	behind := decide.Keep
	if doc.Edit.Unkeep {
		behind = decide.Unkeep
	}
	if v := p.verdicts.On(doc.Ref); v == nil || v.Outcome == behind || v.Outcome == decide.Unknown || v.Outcome == decide.Uncovered {
		return doc.Edit
	}
	return manifest.Edit{}
}

// needsSeal reports whether an uninstall would try to delete a kept object.
func needsSeal(doc manifest.Document, v *decide.Verdict) bool {
	return v.Outcome == decide.Keep && !doc.Skipped()
}
