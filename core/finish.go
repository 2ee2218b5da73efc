package core

// removal is the state of an uninstall that has begun.
type removal struct {
	// denied is true if the uninstall began with a kept object unsealed, so that
	// the guard has refused it or is about to. Any other is left to Helm.
	denied bool
	// left lists the objects that are not kept and may still be there.
	left []Ref
	// through is true if the pre-delete hooks have run and only kept objects are left.
	through bool
}

func (p *planner) assessRemoval() removal {
	var r removal
	if !p.uninstalling() {
		return r
	}
	deleted := 0
	for _, doc := range p.content().Documents {
		v := p.byRef[doc.Ref]
		switch {
		case v == nil:
			r.left = append(r.left, doc.Ref)
		case unsealed(doc, *v), v.outcome == keep && doc.Edit.Seal == SealDenied:
			r.denied = true
		case v.outcome == keep, spared(doc) && (doc.Edit.Seal == "" || v.outcome != leave && v.outcome != release):
		case v.outcome == gone:
			deleted++
		case v.member, v.outcome == unknown:
			r.left = append(r.left, doc.Ref)
		}
	}
	// A retry overwrites a hook's success, so deleted objects count as proof of it too.
	hooksRan := !p.content().Hooks.PreDeleteUnfinished || deleted > 0
	r.through = r.denied && len(r.left) == 0 && hooksRan
	return r
}

// disarm reports whether the pre-delete hooks must not run again: they have run,
// and can fail now that the rest of the release is gone.
func (p *planner) disarm() bool {
	hooks := p.content().Hooks
	return (p.uninstalling() || p.gone()) && hooks.Disarmed || p.removal.through && hooks.PreDelete
}

// removesRecords reports whether Keeper has to end the uninstall itself, because
// no retry will come or none could succeed, and nothing else is still due.
func (p *planner) removesRecords() bool {
	retrySucceeds := p.Parent.Retries && p.Head() != nil && p.Head().Uneditable == ""
	return p.removal.through && !retrySucceeds && !p.content().Hooks.PostDelete && !p.Parent.KeepHistory
}

func (p *planner) finish() []Action {
	if !p.removesRecords() {
		return nil
	}
	action := RemoveRecords{Release: p.Key}
	for _, record := range p.Records {
		action.Records = append(action.Records, record.Object)
	}
	return []Action{action}
}
