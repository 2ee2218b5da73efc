package core

import (
	"cmp"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
)

// provisionalSource is what a tag and a refusal give as the reason for a provisional keep.
const provisionalSource = "a provisional keep, as Keeper cannot see what its release asks for"

// unseen says why the parent may ask for keeps that Keeper does not know of.
func (p *Parent) unseen() string { return cmp.Or(p.Unseen, p.Unreadable) }

// ProvisionalRule keeps the claims of a release for as long as its parent's wishes cannot be seen.
func (s *Snapshot) ProvisionalRule() (Rule, bool) {
	return Rule{Reason: ReasonProvisional, Source: provisionalSource, keep: []selector{{kind: &ClaimKind}}}, s.Parent.unseen() != ""
}

// wishesSeen is true once the parent has shown what it asks for. A release that goes before that keeps its claims.
func (s *Snapshot) wishesSeen() bool {
	return s.Parent.Name != "" && s.Parent.unseen() == "" && !s.gone() && !s.uninstalling() && !s.Parent.Leaving
}

func (p *planner) provisionalNotices() []Notice {
	provisional := func(v *verdict) bool {
		return v.kept() && slices.ContainsFunc(v.causes, func(c v1alpha1.Cause) bool { return c.Reason == ReasonProvisional })
	}
	if p.Parent.unseen() == "" || p.gone() || !slices.ContainsFunc(p.verdicts, provisional) {
		return nil
	}
	return []Notice{Noticef(Waiting, "KeptProvisionally",
		"%s. Until Keeper can see what release %s asks for, it keeps the release's claims, and may miss other objects.", p.Parent.unseen(), p.Key)}
}
