package core

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RetiredKey is an annotation of a kept claim. It says that its app is meant to run on another volume.
const RetiredKey = "keeper.dev/retired"

// mountNotices tells of a kept claim in whose place its app uses a new one.
func (p *planner) mountNotices(v *verdict) []Notice {
	next := p.replacement(v)
	if value, said := v.object.Annotations[RetiredKey]; next == nil || said && !SaysNo(value) {
		return nil
	}
	instead := "the new " + next.Ref.String()
	if next.Ref.Namespace != v.ref.Namespace {
		instead = "a new claim in another namespace" // whose names may be none of this reader's business
	}
	return []Notice{Noticef(Stalled, "ClaimNotMounted",
		"%s is kept, but its app uses %s instead, so it has probably started on an empty volume. Point the chart at the kept claim, usually with fullnameOverride or existingClaim; see docs/rename.md. If the change is meant, run: %s",
		v.ref, instead, Command("kubectl", "annotate", "pvc", v.ref.Name, "-n", v.ref.Namespace, RetiredKey+"=true"))}
}

// replacement finds a claim that the app has been given since it left the kept one, or nil.
// An older one is no replacement: the app has gone back to it, or has had it all along.
func (p *planner) replacement(v *verdict) *Object {
	if p.Successor == nil || !p.leftBehind(v) || p.Successor.Uses(v.ref) {
		return nil
	}
	since := v.object.Created.Time
	if made := p.Parent.SuccessorSince; !made.IsZero() {
		if !since.Before(made) {
			return nil // the two have stood side by side
		}
		since = made
	}
	if dropped := p.droppedAt(v); dropped != nil && dropped.After(since) {
		since = dropped.Time
	}
	last := p.lastToUse(v.ref)
	for _, claim := range p.Parent.SuccessorClaims {
		hadBoth := last >= 0 && p.Records[last].Content.Uses(claim.Ref)
		if !claim.Created.Time.Before(since) && !hadBoth && claim.Ref != v.ref {
			return claim
		}
	}
	return nil
}

// leftBehind reports whether the object is a claim that its release has stopped using.
func (p *planner) leftBehind(v *verdict) bool {
	return v.object.isClaim() && (p.gone() || p.Head().Content != nil && !v.listed && !p.Content().Uses(v.ref))
}

// droppedAt is when an installed release left the claim behind, or nil. It is remembered, since Helm trims its history.
func (p *planner) droppedAt(v *verdict) *metav1.Time {
	switch {
	case p.gone() || !p.leftBehind(v):
		return nil
	case v.wish != nil && v.wish.DroppedAt != nil:
		return v.wish.DroppedAt
	}
	record := p.Head()
	if last := p.lastToUse(v.ref); last >= 0 {
		record = &p.Records[last+1]
	}
	if record.Object.Created.IsZero() {
		return nil
	}
	return &record.Object.Created
}

// lastToUse is the index of the newest record that lists or mounts the claim, or -1.
func (p *planner) lastToUse(claim Ref) int {
	for i, record := range slices.Backward(p.Records) {
		if record.Content != nil && record.Content.Uses(claim) {
			return i
		}
	}
	return -1
}

// Uses reports whether the manifest lists the claim, or has pods that mount it.
func (c *Content) Uses(claim Ref) bool {
	return c.Lists(claim) || slices.ContainsFunc(c.Pods(), func(pods Pods) bool { return pods.Mounts(claim) })
}
