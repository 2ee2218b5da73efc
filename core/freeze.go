package core

import "slices"

// A chart that draws a random password would overwrite a kept Secret at its next install, when no revision has the old
// value any more. So while no running release lists the Secret, its tag has the guard refuse a change of its values.

var frozenField = field{key: FrozenKey}

func (v *verdict) keptSecret() bool { return v.ref.GroupKind() == SecretKind && v.kept() }

// freeze adds to the tag's patch. It leaves a value that is there, since "false" is how a person accepts new values.
func (p *planner) freeze(v *verdict, patch *Patch) {
	switch o := v.object; {
	case !p.frozen(v):
		patch.want(frozenField, "")
	case !o.has(frozenField):
		patch.set(frozenField, "true")
	}
}

func (p *planner) frozen(v *verdict) bool {
	o := v.object
	switch _, installed := o.Release(); {
	case !v.keptSecret() || !installed || o.applied():
		return false
	case o.controlled() && !v.listed:
		return false // its operator has copied Helm's annotations, and may rotate it
	case p.gone() || p.uninstalling():
		return true
	case p.Content().Namespace == "":
		return o.has(frozenField) // the record cannot be read
	case p.status() == StatusDeployed:
		wasListed := slices.ContainsFunc(p.Records, func(r Record) bool { return r.Content != nil && r.Content.Lists(v.ref) })
		return !v.listed && (wasListed || o.has(frozenField))
	case p.status() == statusInstalling && o.Created.Before(&p.Head().Object.Created):
		return true
	}
	return o.has(frozenField)
}

const statusInstalling = "pending-install"
