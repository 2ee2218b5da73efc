package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// mountNotices tells of a kept claim in whose place its app uses a new one.
func (p *planner) mountNotices(v *decide.Verdict) []app.Notice {
	next := p.replacement(v)
	if value, said := v.Object.Annotations[object.RetiredKey]; next == nil || said && !object.SaysNo(value) {
		return nil
	}
	instead := "the new " + next.Ref.String()
	if next.Ref.Namespace != v.Ref.Namespace {
		instead = "a new claim in another namespace" // whose names may be none of this reader's business
	}
	return []app.Notice{app.Noticef(app.Stalled, "ClaimNotMounted",
		"%s is kept, but its app uses %s instead, so it has probably started on an empty volume. Point the chart at the kept claim, usually with fullnameOverride or existingClaim; see docs/rename.md. If the change is meant, run: %s",
		v.Ref, instead, phrase.Command("kubectl", "annotate", "pvc", v.Ref.Name, "-n", v.Ref.Namespace, object.RetiredKey+"=true"))}
}

// replacement finds a claim that the app has been given since it left the kept one, or nil.
// An older one is no replacement: the app has gone back to it, or has had it all along.
func (p *planner) replacement(v *decide.Verdict) *object.Object {
	if p.Successor == nil || !p.leftBehind(v) || p.Successor.Uses(v.Ref) {
		return nil
	}
	since := v.Object.Created.Time
	if made := p.Parent.SuccessorSince; !made.IsZero() {
		if !since.Before(made) {
			return nil // the two have stood side by side
		}
		since = made
	}
	if dropped := p.droppedAt(v); dropped != nil && dropped.After(since) {
		since = dropped.Time
	}
	last := p.lastToUse(v.Ref)
	for _, claim := range p.Successor.Claims {
		hadBoth := last >= 0 && p.Revisions[last].Content.Uses(claim.Ref)
		if !claim.Created.Time.Before(since) && !hadBoth && claim.Ref != v.Ref {
			return claim
		}
	}
	return nil
}

// leftBehind reports whether the object is a claim that its app has stopped using.
func (p *planner) leftBehind(v *decide.Verdict) bool {
	return v.Object.IsClaim() && p.LeftItsApp(v) && (p.Gone() || !p.Content().Uses(v.Ref))
}

// droppedAt is when an installed app left the claim behind, or nil. It is remembered, since a tool trims its history.
func (p *planner) droppedAt(v *decide.Verdict) *metav1.Time {
	switch {
	case p.Gone() || p.NamesOnly() || !p.leftBehind(v):
		return nil
	case v.Remembered != nil && v.Remembered.DroppedAt != nil:
		return v.Remembered.DroppedAt
	}
	record := p.Head().Record
	if last := p.lastToUse(v.Ref); last >= 0 {
		record = p.Revisions[last+1].Record
	}
	if record.Created.IsZero() {
		return nil
	}
	return &record.Created
}

// lastToUse is the index of the newest revision that lists or mounts the claim, or -1.
func (p *planner) lastToUse(claim object.Ref) int {
	for i, revision := range slices.Backward(p.Revisions) {
		if revision.Content != nil && revision.Content.Uses(claim) {
			return i
		}
	}
	return -1
}
