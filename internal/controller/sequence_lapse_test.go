package controller

import (
	"fmt"
	"slices"
	"time"

	"keeper.dev/keeper/api/v1alpha1"
)

// This is the model of a keep whose policy has stopped selecting the object while the release is installed.
// By default that of the claim stays, and that of another object lapses after a day. With a lapse of 0, each ends at once.

// day is the manual's time, and not read from Keeper's code.
const day = 24 * time.Hour

const staleKeep, lapsingKeep, lapsedKeep = "stale keep of a claim", "keep that was lapsing", "keep that had to lapse"

func (q *sequence) hasDefaultLapse() bool { return q.settings.LapseAfter == nil }

// beginLapse leaves an earlier countdown running, since Keeper may have missed whatever has stopped that.
func (q *sequence) beginLapse(o *thing) {
	if o.lapsingSince.IsZero() {
		o.lapsingSince = time.Now()
	}
	q.endIfLapsed(o)
}

func (q *sequence) endIfLapsed(o *thing) {
	if !o.selected && (!q.hasDefaultLapse() || o != q.claim && !o.lapsingSince.IsZero() && time.Since(o.lapsingSince) >= day) {
		o.endPolicyKeep()
	}
}

// passing lets a long time go by. Keeper is down meanwhile, since its timers would take long to run through it.
func (q *sequence) passing(length time.Duration) step {
	return step{fmt.Sprint("let ", length, " pass"), func() {
		if q.chance(50) {
			q.settle()
		}
		q.stopKeeper()
		q.sleep(length)
		q.endLapsedKeeps()
		q.startKeeper()
	}}
}

func (q *sequence) endLapsedKeeps() {
	for _, o := range q.objects {
		if q.installed() {
			q.endIfLapsed(o)
		}
	}
}

// checkLapse is for Keeper at rest. A keep that nothing asks for has to come with a warning, and with a countdown that has not begun early.
func (q *sequence) checkLapse(o *thing, r *v1alpha1.Retention) {
	earliest := o.lapsingSince.Add(-time.Minute) // a pass reads the clock when it begins
	if o.lapsingSince = (time.Time{}); !o.keptForPolicy || o.selected || !q.installed() {
		return
	}
	causes := rememberedOf(r, o).Causes
	since := causes[slices.IndexFunc(causes, func(c v1alpha1.Cause) bool { return c.Holder == nil })].LapsingSince
	if since == nil || since.Time.Before(earliest) || o != q.claim && time.Since(since.Time) > day {
		q.Fatalf("the lapse of %s is counted from %v, and it is %v: %+v", o, since, time.Now(), *o)
	}
	o.lapsingSince = since.Time
	warning, seen := "KeepLapsing", lapsingKeep
	if o == q.claim {
		warning, seen = "KeepStale", staleKeep
	}
	q.tally[seen]++
	if !o.marked && !o.keptForClaim && !hasNotice(r, warning) {
		q.Fatalf("nothing asks for %s, and the Retention does not say %s: %+v", o, warning, r.Status)
	}
}

func hasNotice(r *v1alpha1.Retention, reason string) bool {
	return slices.ContainsFunc(r.Status.Notices, func(n v1alpha1.Notice) bool { return n.Reason == reason })
}

// outwaitLapses is for an installed release whose policy has gone. A day later, only the claim may still be kept for that.
func (q *sequence) outwaitLapses() {
	q.run(step{"wait", q.settle})
	lapsing := slices.DeleteFunc([]*thing{q.password, q.extra}, func(o *thing) bool { return !o.keptForPolicy })
	if len(lapsing) == 0 && !q.claim.keptForPolicy {
		return
	}
	q.run(q.passing(day + time.Hour))
	q.run(step{"wait", q.settle})
	for _, o := range lapsing {
		if q.tally[lapsedKeep]++; o.keptForPolicy {
			q.Fatalf("the keep of %s has not lapsed", o)
		}
	}
}
