package helm

import (
	"slices"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

// An upgrade that replaces db-auth-v1 with db-auth-v2 passes over the old Secret, which is still kept then. Keeper frees
// it afterwards, and deletes nothing itself. So it lists the Secret in the newest record as a leftover, for Helm to delete.

// headLeftovers lists the Secrets that the newest record should have as leftovers.
func (p *planner) headLeftovers() (leftovers []object.Ref) {
	// The tools that drive Helm compare the manifest with the cluster, and would take a stub for drift.
	if p.Parent.ChecksRecord || p.Parent.TakesSeals || p.sealing.late || p.Gone() {
		return nil
	}
	for _, v := range p.verdicts.Verdicts {
		hasLeftover := func(r Record) bool { return r.Content != nil && slices.Contains(r.Content.Leftovers, v.Ref) }
		// Once the Secret is deleted, only a revision that has its document has its values.
		hasDocument := func(r Record) bool { return r.Content != nil && r.Content.Document(v.Ref) != nil }
		due := slices.ContainsFunc(p.Records, hasLeftover) || v.Superseded && slices.ContainsFunc(p.Records, hasDocument)
		if due && p.helmMayDelete(v) || v.Outcome == decide.Unknown && hasLeftover(*p.Head()) {
			leftovers = append(leftovers, v.Ref)
		}
	}
	return leftovers
}

// helmMayDelete reports whether the Secret is still this release's, and nothing keeps, uses or manages it.
func (p *planner) helmMayDelete(v *decide.Verdict) bool {
	if v.Outcome != decide.Leave && v.Outcome != decide.Unkeep || !v.Own || v.Listed {
		return false
	}
	o := v.Object
	inUse := slices.ContainsFunc(p.Content().Documents, func(doc manifest.Document) bool { return slices.Contains(doc.SecretNames, o.Ref.Name) })
	// The policy in Keeper's tag goes with the tag. Any other asks Helm to spare the Secret.
	fromTag := o.Tagged() && o.OnlyByKeeper(object.PolicyField)
	spared := o.Has(object.PolicyField) && !fromTag
	managed := o.IsHook() || len(o.Pruners())+len(o.Owners) > 0
	return o.NamesApp(object.AppKey{Namespace: p.Content().Namespace, Name: p.Key.Name}) && !inUse && !spared && !managed
}

// dropKeptLeftovers is the one edit of older records that cannot wait until Helm is done. The guard fails
// a rollback to a revision whose leftover is kept again, and Helm then leaves the release pending.
func (p *planner) dropKeptLeftovers() (actions []plan.Action) {
	for _, old := range p.Records[:len(p.Records)-1] {
		if old.Content == nil || p.uneditable(&old) != "" {
			continue
		}
		free := slices.DeleteFunc(slices.Clone(old.Content.Leftovers), func(ref object.Ref) bool {
			v := p.verdicts.On(ref)
			return v != nil && v.Outcome == decide.Keep
		})
		if len(free) < len(old.Content.Leftovers) {
			edit, _ := p.editRecord(old, func(doc manifest.Document) manifest.Edit { return doc.Edit }, old.Content.Hooks.Disarmed, free)
			actions = append(actions, edit)
		}
	}
	return actions
}

// untagNote says what becomes of a Secret that has left its release, and is being freed.
func (p *planner) untagNote(v *decide.Verdict) string {
	switch {
	case !v.Object.KeptAsDependency() || v.Ref.GroupKind() != object.SecretKind || v.Listed || p.State() != app.Installed:
		return ""
	case v.Superseded && p.headEditable() && slices.Contains(p.headLeftovers(), v.Ref):
		return "It has left its release, whose next upgrade or uninstall deletes it."
	}
	return "It has left its release, so no removal deletes it, and Helm 3.19 cannot roll back to it while it is there."
}
