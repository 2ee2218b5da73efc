package core

import "slices"

// hookNotices tells of a kept object that the chart has turned into a hook. Helm deletes a hook
// before it makes it anew, so taking the keep back is no way out: it is what loses the object.
func (p *planner) hookNotices(v *verdict) []Notice {
	if !v.kept() || v.object.isHook() {
		return nil
	}
	for _, record := range p.lastAttempts() {
		hooks := record.Content.Hooks.All
		i := slices.IndexFunc(hooks, func(h Hook) bool { return h.Kind == v.ref.Kind && h.Name == v.ref.Name })
		// A hook with the name of a document is in another namespace.
		if i >= 0 && !slices.ContainsFunc(record.Content.Documents, func(doc Document) bool { return doc.Ref == v.ref }) {
			return []Notice{Noticef(Advice, "BecameHook",
				"%s is kept, and the chart of release %s makes it a %s hook, which Helm tries to replace. The guard refuses that and Helm fails. Point the chart at the existing object, with a value such as existingSecret, or use --no-hooks. Leave the keep in place, or its contents are lost; see docs/helm.md.",
				v.ref, p.Key, hooks[i].Events)}
		}
	}
	return nil
}

// lastAttempts is the newest record, and the failed one before it if the newest is the rollback from that.
func (p *planner) lastAttempts() []Record {
	n := len(p.Records)
	if n == 0 || p.Head().Content == nil {
		return nil
	}
	repeated := func(r Record) bool { return r.Content != nil && r.Content.Inputs == p.Content().Inputs }
	if n > 2 && p.Records[n-2].Status == statusFailed && p.Records[n-2].Content != nil && slices.ContainsFunc(p.Records[:n-2], repeated) {
		return p.Records[n-2:]
	}
	return p.Records[n-1:]
}
