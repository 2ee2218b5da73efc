package core

import (
	"maps"
	"slices"
	"strconv"

	"keeper.dev/keeper/internal/phrase"
)

// rotationNotices tells of the last upgrade that gave a kept Secret other values, for as long as a revision has the old ones.
func (p *planner) rotationNotices(v *verdict) []Notice {
	if !v.keptSecret() || v.doc == nil || p.gone() {
		return nil
	}
	newer := *p.Head()
	for _, older := range slices.Backward(p.Records[:len(p.Records)-1]) {
		before, after := older.valuesOf(v.ref), newer.valuesOf(v.ref)
		if before == nil || older.Status == "failed" {
			continue
		}
		changed := slices.DeleteFunc(slices.Sorted(maps.Keys(before)), func(key string) bool { return before[key] == after[key] })
		if len(changed) > 0 {
			return []Notice{Noticef(Advice, "SecretChanged",
				"Revision %d of release %s has changed %s, in %s. If the data was written with the old value, revision %d has it until Helm prunes that: %s",
				newer.Revision, p.Key, v.ref, OneLine(phrase.Some(changed, mostNamed)), older.Revision,
				Command("helm", "get", "manifest", p.Key.Name, "-n", p.Key.Namespace, "--revision", strconv.Itoa(older.Revision)))}
		}
		newer = older
	}
	return nil
}

// valuesOf gives the checksums of a Secret's values in this revision; nil if it has no such Secret.
func (r Record) valuesOf(secret Ref) map[string]uint64 {
	if r.Content != nil {
		if i := slices.IndexFunc(r.Content.Documents, func(doc Document) bool { return doc.Ref == secret }); i >= 0 {
			return r.Content.Documents[i].Values
		}
	}
	return nil
}
