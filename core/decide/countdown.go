package decide

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// The rule: a keep can end by itself in three ways. It was given for a time, it lapses after its source has stopped asking,
// or its policy's retainFor runs out after the app has gone; for an object of no app, after its owner has.

// EndOf is when a cause of the object's keep ends; zero if no countdown is running.
func (d *Decision) EndOf(v *Verdict, cause v1alpha1.Cause) time.Time {
	if until := d.Memory().KeepUntil; until != nil && cause.Reason == app.ReasonApp && (d.InController || d.Now.Before(until.Time)) {
		return until.Time
	}
	if d.Lapsing(v, cause) {
		if after, lapses := d.Settings.Lapse(v.Object); lapses {
			return cause.LapsingSince.Add(after)
		}
	}
	// A policy that cannot be read may have been given a longer time.
	start := cmp.Or(v.OwnerGoneAt, d.RemovedAt())
	if start == nil || cause.RetainFor == nil || d.RulesUnknown != "" || v.Use.InUse || d.Objects[v.Ref].DependentsUnknown {
		return time.Time{}
	}
	if v.Remembered == nil || !countsDown(d.Snapshot, *v.Remembered) {
		return time.Time{} // the countdown has just begun, and only the next pass reads the Pods
	}
	if since := v.Use.UnusedSince; since != nil && start.Before(since) {
		start = since
	}
	return start.Add(cause.RetainFor.Duration)
}

// Ends says when each of the object's marks and causes ends, with a zero time for one that does not.
func (d *Decision) Ends(v *Verdict) (ends []time.Time) {
	for _, mark := range v.Marks {
		ends = append(ends, v.Object.PinnedUntil(object.FieldOf(mark)))
	}
	for _, cause := range v.Causes {
		ends = append(ends, d.EndOf(v, cause))
	}
	return ends
}

// Until is when the last of those ends, or nil if one does not.
func (d *Decision) Until(v *Verdict) *metav1.Time {
	var last *metav1.Time
	for _, end := range d.Ends(v) {
		if end.IsZero() {
			return nil
		}
		if last == nil || end.After(last.Time) {
			last = &metav1.Time{Time: end.Truncate(time.Second)}
		}
	}
	return last
}

// Lapsing reports whether the cause's source is known to have stopped asking.
func (d *Decision) Lapsing(v *Verdict, cause v1alpha1.Cause) bool {
	return cause.LapsingSince != nil && d.stoppedAsking(v, cause)
}

// RemovedAt is nil while the app is installed, or its parent may install it again.
func (d *Decision) RemovedAt() *metav1.Time {
	if !d.Gone() || d.Unmanaged() || d.Parent.Name != "" && !d.Parent.Leaving || d.Parent.Unreadable != "" {
		return nil
	}
	if at := d.Memory().RemovedAt; at != nil {
		return at
	}
	return new(d.timestamp())
}

// ownerGoneAt is when an object of no app lost its last owner. It is nil if the object never had one, or has one again.
func (d *Decision) ownerGoneAt(v *Verdict) *metav1.Time {
	switch {
	case !d.Unmanaged() || d.hasLivingOwner(v.Object):
		return nil
	case v.Remembered != nil && v.Remembered.OwnerGoneAt != nil:
		return v.Remembered.OwnerGoneAt
	case len(v.Object.Owners) > 0:
		return new(d.timestamp())
	}
	return nil
}

func (d *Decision) hasLivingOwner(o *object.Object) bool {
	return slices.ContainsFunc(o.Owners, func(owner metav1.OwnerReference) bool { return !d.OwnerDeleted(o, owner) })
}

// timestamp is the time as a Retention stores it, in whole seconds. It is rounded up, so that no keep ends early.
func (d *Decision) timestamp() metav1.Time {
	return metav1.NewTime(d.Now.Add(time.Second - 1).Truncate(time.Second))
}

// Use is whether something else has taken up what a removed app left behind. retainFor counts only while nothing has.
type Use struct {
	InUse       bool
	UnusedSince *metav1.Time
}

func (d *Decision) useOf(v *Verdict) Use {
	switch was := v.Remembered; {
	case was == nil || !countsDown(d.Snapshot, *was):
		return Use{}
	case d.inUse(v):
		return Use{InUse: true}
	case was.InUse && !d.Objects[v.Ref].DependentsUnknown:
		return Use{UnusedSince: new(d.timestamp())}
	default:
		return Use{InUse: was.InUse, UnusedSince: was.UnusedSince}
	}
}

// joinsCountdown is true for an object that gets its first time limit while the countdown of its app is running. It has the full time.
func (d *Decision) joinsCountdown(v *Verdict) bool {
	hadOne := v.Remembered != nil && HasRetainFor(*v.Remembered)
	return d.Memory().RemovedAt != nil && d.Gone() && !hadOne && HasRetainFor(v1alpha1.RememberedKeep{Causes: v.Causes})
}

// inUse reports whether a Pod mounts the object, or another tool applies it.
func (d *Decision) inUse(v *Verdict) bool {
	appliers := len(v.Object.Pruners())
	if d.NamesOnly() && d.Signed(v.Object) || v.Object.SignIsLeftOver() {
		appliers-- // an app's sign stays on what it has left
	}
	return appliers > 0 || slices.ContainsFunc(d.Users.Of(v.Ref), func(u *object.User) bool { return u.Running })
}

// countsDown reports whether a remembered keep has a time limit, and what it counts from has happened.
func countsDown(s *app.Snapshot, remembered v1alpha1.RememberedKeep) bool {
	return HasRetainFor(remembered) && s.Gone() && (!s.Unmanaged() || remembered.OwnerGoneAt != nil)
}

// HasRetainFor reports whether one of the remembered causes has a time limit.
func HasRetainFor(remembered v1alpha1.RememberedKeep) bool {
	return slices.ContainsFunc(remembered.Causes, func(c v1alpha1.Cause) bool { return c.RetainFor != nil })
}

// TimedClaims lists the claims whose retainFor is running. The snapshot has to have their Pods.
func TimedClaims(s *app.Snapshot) []object.Ref {
	var claims []object.Ref
	for _, remembered := range s.Memory().Kept {
		if remembered.GroupKind() == object.ClaimKind && countsDown(s, remembered) {
			claims = append(claims, remembered.ObjectReference)
		}
	}
	return claims
}
