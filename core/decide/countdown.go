package decide

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// The rule: a keep can end by itself in two ways. It lapses after its source has stopped asking,
// or its policy's retainFor runs out after the app has gone.

// EndOf is when a cause of the object's keep ends; zero if no countdown is running.
func (d *Decision) EndOf(v *Verdict, cause v1alpha1.Cause) time.Time {
	if d.Lapsing(cause) {
		if after, lapses := d.Settings.Lapse(v.Object); lapses {
			return cause.LapsingSince.Add(after)
		}
	}
	// A policy that cannot be read may have been given a longer time.
	start := d.RemovedAt()
	if start == nil || cause.RetainFor == nil || d.RulesUnknown != "" || v.Use.InUse || d.Objects[v.Ref].DependentsUnknown {
		return time.Time{}
	}
	if v.Remembered != nil && !HasRetainFor(*v.Remembered) {
		return time.Time{} // retainFor has just been added, and only the next pass reads the Pods
	}
	if since := v.Use.UnusedSince; since != nil && start.Before(since) {
		start = since
	}
	return start.Add(cause.RetainFor.Duration)
}

// Until is when the last of the object's causes ends, or nil if one does not.
func (d *Decision) Until(v *Verdict) *metav1.Time {
	var last *metav1.Time
	for _, cause := range v.Causes {
		end := d.EndOf(v, cause)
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
func (d *Decision) Lapsing(cause v1alpha1.Cause) bool {
	return cause.LapsingSince != nil && d.stoppedAsking(cause)
}

// RemovedAt is nil while the app is installed, or its parent may install it again.
func (d *Decision) RemovedAt() *metav1.Time {
	if !d.Gone() || d.Parent.Name != "" && !d.Parent.Leaving || d.Parent.Unreadable != "" {
		return nil
	}
	if at := d.Memory().RemovedAt; at != nil {
		return at
	}
	return new(d.timestamp())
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
	mounts := func(p object.Pods) bool { return v.Object.IsClaim() && p.Mounts(v.Ref) }
	switch was := v.Remembered; {
	case was == nil || !HasRetainFor(*was) || !d.Gone():
		return Use{}
	case len(v.Object.Pruners()) > 0, slices.ContainsFunc(d.Pods, mounts):
		return Use{InUse: true}
	case was.InUse && !d.Objects[v.Ref].DependentsUnknown:
		return Use{UnusedSince: new(d.timestamp())}
	default:
		return Use{InUse: was.InUse, UnusedSince: was.UnusedSince}
	}
}

// HasRetainFor reports whether one of the remembered causes has a time limit.
func HasRetainFor(remembered v1alpha1.RememberedKeep) bool {
	return slices.ContainsFunc(remembered.Causes, func(c v1alpha1.Cause) bool { return c.RetainFor != nil })
}

// TimedClaims lists the claims that a removed app has left behind with a retainFor. The snapshot has to have their Pods.
func TimedClaims(s *app.Snapshot) []object.Ref {
	var claims []object.Ref
	for _, remembered := range s.Memory().Kept {
		if s.Gone() && remembered.GroupKind() == object.ClaimKind && HasRetainFor(remembered) {
			claims = append(claims, remembered.ObjectReference)
		}
	}
	return claims
}
