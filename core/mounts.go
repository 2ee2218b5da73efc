package core

import "slices"

// mountNotices tells of a kept claim that its app has stopped using.
func (p *planner) mountNotices(v *verdict) []Notice {
	if !p.leftBehind(v) {
		return nil
	}
	return []Notice{Noticef(Advice, "ClaimNotMounted",
		"%s is kept, but release %s does not mount it, so the app may have started on an empty volume. Point the chart at the claim, usually with fullnameOverride or existingClaim; see docs/rename.md.",
		v.ref, p.Parent.Successor)}
}

// leftBehind reports whether the object is a claim that the parent's present release does not use.
func (p *planner) leftBehind(v *verdict) bool {
	return p.Successor != nil && v.object.isClaim() && (!v.listed || p.gone()) && !p.Successor.Lists(v.ref) &&
		!slices.ContainsFunc(p.Successor.Pods(), func(pods Pods) bool { return pods.Mounts(v.ref) })
}
