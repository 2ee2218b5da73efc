package helm

import (
	"fmt"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

// objects plans what Helm needs on the live objects, beside their tags.
func (p *planner) objects() map[object.Ref]plan.ToolObject {
	docs := make(map[object.Ref]*manifest.Document, len(p.Content().Documents))
	for i, doc := range p.Content().Documents {
		docs[doc.Ref] = &p.Content().Documents[i]
	}
	all := map[object.Ref]plan.ToolObject{}
	for _, v := range p.verdicts.Verdicts {
		if !v.Own || v.Outcome == decide.Uncovered {
			continue
		}
		doc := docs[v.Ref]
		all[v.Ref] = plan.ToolObject{
			Restore: p.restoreKeep(v, doc), Unkeep: p.removeKeep(v, doc), Adopt: p.restoreOwnership(v),
			UntagNote: p.untagNote(v), Notices: p.objectNotices(v, doc),
		}
	}
	return all
}

// removeKeep takes the chart's keep off an object that is to go, so that an upgrade may prune it too.
func (p *planner) removeKeep(v *decide.Verdict, doc *manifest.Document) object.Patch {
	patch := object.Patch{Object: v.Object, Purpose: object.PurposeUnkeep, Manager: object.TagManager}
	leavesRecord := v.AgainstChart() && doc.Keep && p.headEditable() && p.headEdit(*doc).Unkeep
	leakOutsideRecord := doc == nil && v.Reason == app.ReasonLeakCleared
	if (leavesRecord || leakOutsideRecord) && v.Object.Has(object.PolicyField) && !v.Object.ByUser(object.PolicyField) {
		patch.Remove(object.PolicyField)
		patch.Message = fmt.Sprintf("%s has lost its chart's keep, because of %s. Helm no longer skips it.", v.Ref, v.Source)
	}
	return patch
}

// restoreKeep undoes removeKeep. It has to precede the record's edit, which is the only sign that it is due.
func (p *planner) restoreKeep(v *decide.Verdict, doc *manifest.Document) object.Patch {
	patch := object.Patch{Object: v.Object, Purpose: object.PurposeRestore, Manager: object.TagManager}
	if doc != nil && doc.Keep && doc.Edit.Unkeep && !p.headEdit(*doc).Unkeep && !v.Object.Has(object.PolicyField) {
		patch.Set(object.PolicyField, object.PolicyKeep)
		patch.Message = fmt.Sprintf("%s has its chart's keep again.", v.Ref)
	}
	return patch
}

// restoreOwnership gives Helm's metadata to an object that the parent has re-created without it, once the
// parent is being deleted. With the owner reference gone too, the next install could not adopt it.
func (p *planner) restoreOwnership(v *decide.Verdict) object.Patch {
	o := v.Object
	patch := object.Patch{Object: o, Purpose: object.PurposeAdopt, Manager: object.AdoptManager}
	// An orphaning deletion takes the reference first, and a foreground one the record.
	rendered := v.Entry != nil || p.Gone() && p.Parent.Owns(o)
	if _, named := o.App(); !named && !o.IsHook() && rendered && p.Parent.Object != nil && p.Parent.Object.Deleting {
		setOwnership(&patch, p.Key)
		patch.Message = fmt.Sprintf("%s has Helm's ownership metadata again, so that release %s can adopt it.", v.Ref, p.Key)
	}
	return patch
}

// setOwnership writes what Helm checks before it takes an existing object into a release.
func setOwnership(patch *object.Patch, release object.AppKey) {
	patch.Want(object.Annotation(object.ReleaseNameKey), release.Name)
	patch.Want(object.Annotation(object.ReleaseNamespaceKey), release.Namespace)
	patch.Want(object.Label(object.ManagedByKey), "Helm")
}
