package helm

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
)

// A controller that Keeper does not know may answer each seal with an upgrade to the same chart and
// values. A person or a pipeline that repeats an upgrade looks the same, until a seal is put off:
// only the controller then stops, and starts again with the next seal.
const (
	// loopWindow is how soon an upgrade has to follow a seal to count as a repeat.
	loopWindow = 90 * time.Minute
	// From suspectRepeats in a row each seal is put off for a while, and from loopRepeats with no end.
	// The latter leaves the revision before the loop within Helm's default history of ten.
	suspectRepeats, loopRepeats = 6, 9
	// A pause lasts pauseFactor times what the last upgrade took to come, and doubles with each repeat.
	pauseFactor, shortestPause = 3, 5 * time.Second
	// provenRepeats are allowed on top, once upgrades have been seen to come with no seal.
	provenRepeats = 20
)

// putOff reports whether the seal is not to be made yet.
func (p *planner) putOff(seal *v1alpha1.Seal) bool {
	return seal.Repeats >= loopRepeats || seal.Repeats >= suspectRepeats && p.Now.Before(seal.Time.Time)
}

// nextSeal says when to seal a new revision. last may be nil.
func (p *planner) nextSeal(last *v1alpha1.Seal) *v1alpha1.Seal {
	next := &v1alpha1.Seal{Revision: p.Head().Revision, Inputs: p.Content().Inputs, Time: metav1.NewTime(p.Now)}
	switch {
	case last == nil:
	case last.Inputs != next.Inputs:
		// One seal shows whether the loop is still there.
		if p.putOff(last) {
			next.Repeats = last.Repeats - 1
		}
	case p.putOff(last) && p.upgradedTwiceUnsealed():
		next.Repeats = -provenRepeats
	case p.putOff(last):
		next.Repeats, next.Time = last.Repeats, last.Time
	case p.Now.Sub(last.Time.Time) < loopWindow:
		if next.Repeats = last.Repeats + 1; next.Repeats >= suspectRepeats && next.Repeats < loopRepeats {
			pause := max(pauseFactor*p.Now.Sub(last.Time.Time), shortestPause) << (next.Repeats - suspectRepeats)
			next.Time = metav1.NewTime(p.Now.Add(pause).Truncate(time.Second))
		}
	}
	return next
}

// upgradedTwiceUnsealed reports whether the two revisions before the newest are the same as it and have no edit.
// One would not do: a controller with a stale cache may answer a seal twice.
func (p *planner) upgradedTwiceUnsealed() bool {
	n := len(p.Records)
	return n > 2 && !slices.ContainsFunc(p.Records[n-3:n-1], func(r Record) bool {
		return r.Content == nil || r.Content.Inputs != p.Content().Inputs || r.Content.Edited()
	})
}
