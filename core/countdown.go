package core

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/internal/phrase"
)

// A keep can end by itself in two ways: it lapses after its source has stopped asking,
// or its policy's retainFor runs out after the release has gone.

// endOf is when a cause of the object's keep ends; zero if no countdown is running.
func (s *Snapshot) endOf(v *verdict, cause v1alpha1.Cause) time.Time {
	if s.lapsing(cause) {
		if after, lapses := s.Settings.Lapse(v.object); lapses {
			return cause.LapsingSince.Add(after)
		}
	}
	// A policy that cannot be read may have been given a longer time.
	start := s.removedAt()
	if start == nil || cause.RetainFor == nil || s.RulesUnknown != "" || v.use.inUse || s.Sightings[v.ref].HoldersUnknown {
		return time.Time{}
	}
	if v.wish != nil && !isTimed(*v.wish) {
		return time.Time{} // the time is new, and only the next pass looks at the object's users
	}
	if since := v.use.unusedSince; since != nil && start.Before(since) {
		start = since
	}
	return start.Add(cause.RetainFor.Duration)
}

func (s *Snapshot) lapsing(cause v1alpha1.Cause) bool {
	return cause.LapsingSince != nil && s.stoppedAsking(cause)
}

// removedAt is nil while the release is installed, or its parent may install it again.
func (s *Snapshot) removedAt() *metav1.Time {
	if !s.gone() || s.Parent.Name != "" && !s.Parent.Leaving || s.Parent.Unreadable != "" {
		return nil
	}
	if at := s.Memory().RemovedAt; at != nil {
		return at
	}
	return new(s.timestamp())
}

// use is whether something else has taken up what a removed release left behind. retainFor counts only while nothing has.
type use struct {
	inUse       bool
	unusedSince *metav1.Time
}

func (s *Snapshot) useOf(v *verdict) use {
	switch {
	case v.wish == nil || !isTimed(*v.wish) || !s.gone():
		return use{}
	case v.object.applied(), slices.ContainsFunc(s.Pods, func(p Pods) bool { return v.object.isClaim() && p.Mounts(v.ref) }):
		return use{inUse: true}
	case v.wish.InUse && !s.Sightings[v.ref].HoldersUnknown:
		return use{unusedSince: new(s.timestamp())}
	}
	return use{inUse: v.wish.InUse, unusedSince: v.wish.UnusedSince}
}

// TimedClaims lists the claims that a removed release has left behind with a retainFor. The plan has to know their Pods.
func (s *Snapshot) TimedClaims() []Ref {
	var claims []Ref
	for _, wish := range s.Memory().Wishes {
		if s.gone() && wish.GroupKind() == ClaimKind && isTimed(wish) {
			claims = append(claims, wish.ObjectReference)
		}
	}
	return claims
}

// lapseNotices tells of the objects that are kept only by sources that have stopped asking, once for each source.
func (p *planner) lapseNotices() []Notice {
	stale, lapsing, ends := map[string][]Ref{}, map[string][]Ref{}, map[string]time.Time{}
	for _, v := range p.verdicts {
		if !v.kept() || len(v.causes) == 0 || len(v.marks) > 0 || len(v.holders) > 0 && !v.object.holdsData() ||
			slices.ContainsFunc(v.causes, func(c v1alpha1.Cause) bool { return !p.lapsing(c) }) {
			continue
		}
		source, until := v.causes[0].Source, p.until(v)
		if until == nil {
			stale[source] = append(stale[source], v.ref)
			continue
		}
		lapsing[source] = append(lapsing[source], v.ref)
		if first, known := ends[source]; !known || until.Time.Before(first) {
			ends[source] = until.Time
		}
	}
	var notices []Notice
	for _, source := range slices.Sorted(maps.Keys(lapsing)) {
		notices = append(notices, Noticef(Advice, "KeepLapsing",
			"%s has stopped asking for %s, so that keep ends at %s. To go on with it, have it ask again, or run keeper keep.",
			source, phrase.Some(lapsing[source], mostNamed), ends[source].UTC().Format(time.RFC3339)))
	}
	for _, source := range slices.Sorted(maps.Keys(stale)) {
		notices = append(notices, Noticef(Advice, "KeepStale",
			"%s has stopped asking for %s. That keep stays, but new claims get none. Have it ask again, or end the keep with keeper unkeep.",
			source, phrase.Some(stale[source], mostNamed)))
	}
	return notices
}
