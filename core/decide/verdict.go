// Package decide answers "is it kept, and why?" for each object of an app. Each rule has a file.
package decide

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Outcome is what becomes of one object.
type Outcome int

const (
	// Unknown means that something could not be read. Whatever holds for the object stays as it is.
	Unknown Outcome = iota
	// Uncovered means that the settings exclude the object. It, too, stays as it is.
	Uncovered
	// Gone means that the object does not exist, or is already being deleted.
	Gone
	// Leave means that nobody asked for anything, or that the chart's own keep does the job.
	Leave
	// Keep means that the object has to survive.
	Keep
	// Unkeep means that the object is to go with its app, even if its chart says keep.
	Unkeep
)

// Verdict is the decision on one object.
type Verdict struct {
	Ref    object.Ref
	Object *object.Object
	// Entry is the object's entry in the newest revision, or nil.
	Entry *app.Entry
	// Listed is true if the newest revision accounts for the object: as an entry, a hook, or a claim made for one of those.
	Listed bool
	// Own is true if the object leads back to this app. Only then does the app answer for it.
	Own bool
	// Remembered is what the Retention remembers of this very object, or nil.
	Remembered *v1alpha1.RememberedKeep

	Outcome Outcome
	// Reason is the rule that decided, and Source what asked.
	Reason, Source string
	// Marks are the object's marks, and Wiped those of them that have to be put back.
	Marks, Wiped []object.Mark
	// Causes are the policies and the like that keep it, or that did and have not lapsed.
	Causes []v1alpha1.Cause
	Use    Use
	// OwnerGoneAt is when an object of no app lost its last owner, or nil.
	OwnerGoneAt *metav1.Time
	// Ended has the policies that select the object, and whose keep of it has ended.
	Ended object.Ended
	// LockedBy names a locked policy that keeps the object, or one that depends on it.
	LockedBy string
	// Dependents are the kept objects that depend on it. DependentUnreadable is true if one that cannot be read may too.
	Dependents          []object.Ref
	DependentUnreadable bool
	// KeptForItself is true if its dependencies are kept for its sake, and not for that of something that depends on it.
	KeptForItself bool
	// Superseded is true for a Secret that was kept for a claim, if the app still mounts the claim but no longer uses the Secret.
	Superseded bool
	// Leaked is true if it has, or had, a keep that its tool probably wrote by mistake.
	Leaked bool

	// keptByAnother is true for another app's object that keeps its dependencies, for whatever reason.
	keptByAnother bool
	// byHolder is nil until causeOfHolder is called.
	byHolder map[object.Ref]*v1alpha1.Cause
}

// Kept is true for an object that this app answers for and keeps.
func (v *Verdict) Kept() bool { return v.Outcome == Keep && v.Own }

// Borrowed is true for another app's object that this app keeps as a dependency.
func (v *Verdict) Borrowed() bool { return !v.Own && v.Outcome == Keep && len(v.Dependents) > 0 }

// AgainstChart is true if the object is to go although its chart would spare it.
func (v *Verdict) AgainstChart() bool {
	return v.Outcome == Unkeep && v.Entry != nil && (v.Entry.Spared || v.Entry.Keep)
}

// HasCause reports whether the named policy or parent is among the causes.
func (v *Verdict) HasCause(source string) bool { return hasSource(v.Causes, source) }

// KeptBy reports whether one of the causes has that reason.
func (v *Verdict) KeptBy(reason string) bool { return hasReason(v.Causes, reason) }

// RemembersMark reports whether the Retention remembers a mark of the object.
func (v *Verdict) RemembersMark() bool { return v.Remembered != nil && len(v.Remembered.Marks) > 0 }

// remembered lists the causes that the Retention has for the object.
func (v *Verdict) remembered() []v1alpha1.Cause {
	if v.Remembered == nil {
		return nil
	}
	return v.Remembered.Causes
}

func (v *Verdict) set(outcome Outcome, reason, source string) {
	v.Outcome, v.Reason, v.Source = outcome, reason, source
}
