package plan

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
)

// Keeper freezes a Secret when it sees the removal, and a reinstall may come first. So while an app runs with a kept
// Secret whose values an install might draw anew, the Namespace of its records lists that Secret as not yet frozen.
// The guard refuses to install an app of that name until the list is gone.

var unfrozenLabel = object.Label(object.UnfrozenLabel)

// listUnfrozen brings the app's list up to date. It has to follow the patches that freeze.
func (p *planner) listUnfrozen() object.Patch {
	namespace, key := p.RecordNamespace.Object, object.UnfrozenPrefix+p.Key.Name
	patch := object.Patch{Object: namespace, Purpose: object.PurposeListUnfrozen, Manager: object.TagManager}
	if namespace == nil || namespace.Deleting || !p.Settings.Covers(namespace) {
		return patch
	}
	listed := namespace.UnfrozenSecrets(p.Key.Name)
	var entries []string
	for _, v := range p.Verdicts {
		// Only a forged record has a name that does not fit into the key.
		if p.awaitsFreeze(v, slices.Contains(listed, v.Ref)) && len(validation.IsQualifiedName(key)) == 0 {
			entries = append(entries, v.Ref.Namespace+"/"+v.Ref.Name)
		}
	}
	patch.Want(object.Annotation(key), strings.Join(entries, ","))
	if len(entries) > 0 {
		patch.Want(unfrozenLabel, "true")
		patch.Again = true // so that a fight with whoever strips it ends
	} else if !slices.ContainsFunc(namespace.AppsWithUnfrozenSecrets(), func(other object.AppKey) bool { return other != p.Key }) {
		patch.Want(unfrozenLabel, "")
	}
	return patch
}

// awaitsFreeze reports whether an object belongs on the list. One that is on it stays until it is known to be safe.
func (p *planner) awaitsFreeze(v *decide.Verdict, listed bool) bool {
	switch {
	case v.Outcome == decide.Unknown:
		return listed
	case !v.Kept() || !freezable(v):
		return false
	case p.frozen(v):
		freezeFailed := !v.Object.Has(object.FrozenField) && p.Refused[v.Ref] != ""
		return listed && freezeFailed
	case v.Entry == nil || !v.Entry.Skipped() || p.Busy():
		// The values are not judged before the seal. Until then the guard refuses the removal, which leaves the record in place.
		return listed
	}
	return v.Entry.Drawn
}

// unfrozenNotices tells of a list that is due, and cannot be read or written.
func (p *planner) unfrozenNotices() []app.Notice {
	namespace := object.NewRef(object.NamespaceKind, "", p.Key.Namespace)
	if why := p.Refused[namespace]; why != "" && p.On(namespace) == nil {
		return []app.Notice{notWritableNotice(namespace, why)}
	}
	if why := p.RecordNamespace.Unreadable; why != "" && slices.ContainsFunc(p.Verdicts, func(v *decide.Verdict) bool { return p.awaitsFreeze(v, false) }) {
		return []app.Notice{app.Noticef(app.Waiting, reasonObjectUnreadable,
			"%s cannot be read: %s. While Keeper is down, a reinstall of %s could overwrite its kept Secrets.", namespace, why, p.Key.Title())}
	}
	return nil
}

// unlistUnfrozen takes every app's list off a Namespace.
func unlistUnfrozen(patch *object.Patch) {
	for _, key := range patch.Object.AppsWithUnfrozenSecrets() {
		patch.Remove(object.Annotation(object.UnfrozenPrefix + key.Name))
	}
	patch.Want(unfrozenLabel, "")
}
