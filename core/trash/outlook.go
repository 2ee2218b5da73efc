package trash

import (
	"cmp"
	"time"

	"keeper.dev/keeper/core/object"
)

// letGoAlready lasts from a change of the rules until the controller has taken its annotation off the volume.
const letGoAlready Exposure = "Keeper has already let its disk go"

// Outlook is what becomes of a disk once its claim has gone.
type Outlook struct {
	// Exposure is empty if the disk goes to the trash.
	Exposure Exposure
	// Until is when its time there is up. It is zero if there is no limit.
	Until time.Time
}

// Limit completes "in the trash".
func (o Outlook) Limit() string {
	if o.Until.IsZero() {
		return "with no time limit"
	}
	return "until " + Stamp(o.Until)
}

// Departure is the deletion of a volume's claim.
type Departure struct {
	Now time.Time
	// Claim is nil if it has gone already, and Namespace if it is not known.
	Claim, Namespace *object.Object
	// AwaitsSaving is true if the guard refuses the deletion until Keeper has saved the disk: the claim is kept, and its Namespace goes.
	AwaitsSaving bool
}

// Foresee says what the hold and the controller's Plan would do with a volume whose reclaim policy is Delete, or that has a Record.
func (r Rules) Foresee(vocabulary *object.Vocabulary, s object.Settings, v *Volume, d Departure) Outlook {
	wait, why := r.WaitFor(vocabulary, v, d.Claim, d.Namespace)
	if note, noted := v.Note(); noted && (d.Claim == nil || d.Claim.Deleting) {
		wait = note.Wait
	}
	exposed := Outlook{Exposure: cmp.Or(why, letGoAlready)}
	switch record := v.Record; {
	case d.AwaitsSaving && r.On:
		return Outlook{}
	case v.Policy == Delete && !r.Holds(s, v):
		return exposed
	case v.Kept(s), v.KeptClaim && (d.Claim == nil || !d.Claim.SaysNo()), record != nil && record.PurgeAt.IsZero():
		return Outlook{}
	case record != nil && record.Claim == v.ClaimUID && !record.Since.IsZero():
		return Outlook{Until: record.Due(d.Now)}
	case record != nil:
		wait.Default = wait.Default || wait.None()
		if until := wait.Until(v, d.Now); until.After(record.PurgeAt) {
			return Outlook{Until: until}
		}
		return Outlook{Until: record.PurgeAt}
	case wait.None() && v.floor(d.Now).IsZero():
		return exposed
	}
	return Outlook{Until: wait.Until(v, d.Now)}
}

// Unkept is the volume as it will be once its own keep is taken back.
func (v Volume) Unkept() *Volume {
	v.marks = nil
	return &v
}
