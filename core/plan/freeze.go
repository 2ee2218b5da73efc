package plan

import (
	"slices"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
)

// A chart that draws a random password would overwrite a kept Secret at its next install, when no revision has the old
// value any more. So while no running app lists the Secret, its tag has the guard refuse a change of its values.

// freeze adds to the tag's patch. It leaves a value that is there, since "false" is how a person accepts new values.
func (p *planner) freeze(v *decide.Verdict, patch *object.Patch) {
	switch {
	case !p.frozen(v):
		patch.Want(object.FrozenField, "")
	case !v.Object.Has(object.FrozenField):
		patch.Set(object.FrozenField, "true")
	}
}

// freezable is true for a Secret that its app writes. An operator may copy the app's name onto one that it rotates.
func freezable(v *decide.Verdict) bool {
	_, namesAnApp := v.Object.App()
	return v.Ref.GroupKind() == object.SecretKind && namesAnApp && len(v.Object.Pruners()) == 0 && (v.Listed || !v.Object.Controlled())
}

func (p *planner) frozen(v *decide.Verdict) bool {
	o := v.Object
	already := o.Has(object.FrozenField)
	switch {
	case !freezable(v):
		return false
	case p.Unmanaged():
		return already && o.OnlyByKeeper(object.FrozenField) // any other is a replicator's copy, with the original's annotations
	case p.Gone() || p.Removing():
		return true
	case p.Content().Namespace == "":
		return already // the record cannot be read
	case p.State() == app.Installed:
		wasListed := slices.ContainsFunc(p.Revisions, func(r app.Revision) bool { return r.Content != nil && r.Content.Lists(v.Ref) })
		return !v.Listed && (wasListed || already)
	case p.State() == app.Installing && o.Created.Before(&p.Head().Record.Created):
		return true // it is left from an earlier install
	}
	return already
}
