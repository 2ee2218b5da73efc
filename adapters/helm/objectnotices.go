package helm

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// objectNotices lists what there is to say about one of the release's own objects. doc may be nil.
func (p *planner) objectNotices(v *decide.Verdict, doc *manifest.Document) []app.Notice {
	if v.AgainstChart() && p.sealing.late && !p.Gone() && !doc.Edit.Unkeep {
		return []app.Notice{app.Noticef(app.Stalled, "ChartKeeps",
			"%s still has its chart's keep, because Keeper edits the record of release %s only once an uninstall has begun (late sealing). Remove %s from it in the chart's values or with a post-renderer.",
			v.Ref, p.Key, object.PolicyKey)}
	}
	switch {
	case !v.Kept():
		return nil
	case v.Object.IsHook():
		return []app.Notice{app.Noticef(app.Advice, "HookClaim",
			"%s is a Helm hook, which Helm tries to replace at the next %s. The guard refuses that and Helm fails. Point the chart at the existing claim, use --no-hooks, or take the keep back; see docs/helm.md.",
			v.Ref, phrase.OneLine(strings.Join(v.Object.HookEvents(), " or ")))}
	case doc != nil && v.Ref.GroupKind() == object.SecretKind && !p.Gone():
		return append(p.rotationNotices(v.Ref), p.becameHookNotices(v.Ref)...)
	}
	return p.becameHookNotices(v.Ref)
}

// becameHookNotices tells of a kept object that the chart has turned into a hook. Helm deletes a hook
// before it makes it anew, so taking the keep back is no way out: it is what loses the object.
func (p *planner) becameHookNotices(ref object.Ref) []app.Notice {
	for _, r := range p.lastAttempts() {
		hooks := r.Content.Hooks.All
		i := slices.IndexFunc(hooks, func(h record.HookName) bool { return h.Kind == ref.Kind && h.Name == ref.Name })
		// A hook with the name of a document is in another namespace.
		if i >= 0 && r.Content.Document(ref) == nil {
			notice := app.Noticef(app.Advice, "BecameHook",
				"%s is kept, and the chart of release %s makes it a %s hook, which Helm tries to replace. The guard refuses that and Helm fails. Point the chart at the existing object, with a value such as existingSecret, or use --no-hooks. Leave the keep in place, or its contents are lost; see docs/helm.md.",
				ref, p.Key, hooks[i].Events)
			if !p.Gone() {
				notice.Replaces = ref
			}
			return []app.Notice{notice}
		}
	}
	return nil
}

// lastAttempts is the newest record, and the failed one before it if the newest is the rollback from that.
func (p *planner) lastAttempts() []Record {
	if !p.Readable() {
		return nil
	}
	n := len(p.Records)
	repeated := func(r Record) bool { return r.Content != nil && r.Content.Inputs == p.Content().Inputs }
	if n > 2 && p.Records[n-2].Status == record.StatusFailed && p.Records[n-2].Content != nil && slices.ContainsFunc(p.Records[:n-2], repeated) {
		return p.Records[n-2:]
	}
	return p.Records[n-1:]
}

// rotationNotices tells of the upgrades that gave a kept Secret other values, for as long as a revision has the old ones.
// It names the first, since the data is likeliest to have been written before that.
func (p *planner) rotationNotices(secret object.Ref) []app.Notice {
	var (
		message string
		again   []int
	)
	newer := *p.Head()
	for _, older := range slices.Backward(p.Records[:len(p.Records)-1]) {
		before, after := older.valuesOf(secret), newer.valuesOf(secret)
		if before == nil || older.Status == record.StatusFailed || older.refused() {
			continue
		}
		changed := slices.DeleteFunc(slices.Sorted(maps.Keys(before)), func(key string) bool { return before[key] == after[key] })
		if len(changed) > 0 && !newer.refused() {
			later := ""
			if len(again) > 0 {
				later = fmt.Sprintf(" It has changed again since, last in revision %d.", again[0])
			}
			again = append(again, newer.Revision)
			message = fmt.Sprintf("Revision %d of release %s has changed %s, in %s.%s If the data was written with the old value, revision %d has it until Helm prunes that: %s",
				newer.Revision, p.Key, secret, phrase.OneLine(phrase.Some(changed, mostNamed)), later, older.Revision,
				phrase.Command("helm", "get", "manifest", p.Key.Name, "-n", p.Key.Namespace, "--revision", strconv.Itoa(older.Revision)))
		}
		newer = older
	}
	if message == "" {
		return nil
	}
	return []app.Notice{app.Noticef(app.Advice, "SecretChanged", "%s", message)}
}

func (r Record) refused() bool { return r.Content != nil && r.Content.Refused }

// valuesOf gives the checksums of a Secret's values in this revision; nil if it has no such Secret.
func (r Record) valuesOf(secret object.Ref) map[string]uint64 {
	if r.Content != nil {
		if doc := r.Content.Document(secret); doc != nil {
			return doc.Values
		}
	}
	return nil
}
