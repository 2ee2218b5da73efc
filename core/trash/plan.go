package trash

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
)

// Controller is what only the controller knows.
type Controller struct {
	// Wanted are the rules that the cluster asks for, and InForce those that the API server may be enforcing.
	Wanted  Rules
	InForce []Rules
	// Enforced is true if a canary has shown that there is a hold.
	Enforced bool
	Keeps    Keeps
	// CanWait, if set, is asked of each note that is not urgent. One that can is planned with no Annotations, since thousands would take much memory.
	CanWait func(*Volume) bool
	// Peek, if set, finds the metadata of an object of any kind. It returns nil for one that has not been seen, and does not wait.
	Peek func(object.Ref) *object.Object
	// Witnessed has the deletions that it has seen being made, by the UID of the claim.
	Witnessed map[types.UID]Deletion
}

// Plan is the writes that are due. An empty plan writes nothing.
type Plan struct {
	// Changes has those that someone waits for first.
	Changes []Change
	// Claims tell the guard of the kept claims whose disks are safe, and end the exemptions that a restore has left.
	Claims []object.Patch
	// Due is when the next write falls due by the clock alone. It is zero if none does.
	Due time.Time
}

func (p *Plan) dueAt(t time.Time) {
	if p.Due.IsZero() || t.Before(p.Due) {
		p.Due = t
	}
}

// Plan looks at each volume.
func (c *Cluster) Plan(with Controller) (plan Plan) {
	for _, v := range c.Volumes {
		if v.Restore().ReplacedBy != "" {
			c.planLifted(&plan, v)
		}
		switch stage := c.Stage(v); {
		case stage == InUse && v.Record == nil:
			c.planBound(&plan, with, v)
		case c.AwaitsVerdict(v):
			c.planGone(&plan, with, v)
		case !with.Wanted.On:
		case stage == Trashed:
			c.planTrashed(&plan, v)
		case stage == InUse, stage == Restoring:
			c.planClaimed(&plan, with, v)
		case stage == Retained && v.Record != nil:
			change, _ := Forget(v)
			change.Annotations[NoteKey] = new(v.note) // for a restore
			plan.Changes = append(plan.Changes, change)
		}
	}
	for _, p := range with.Wanted.Policies {
		if !p.Gone.IsZero() {
			plan.dueAt(p.Gone.Add(policyGrace))
		}
	}
	canWait := func(change Change) int {
		if change.Urgent {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(plan.Changes, func(a, b Change) int { return canWait(a) - canWait(b) })
	return plan
}

// planBound keeps the notes on a bound volume current. One that its owner retains gets none.
func (c *Cluster) planBound(plan *Plan, with Controller, v *Volume) {
	o, _ := c.claimOf(v)
	if o == nil || v.Policy != Delete {
		c.planSaved(plan, with, v, v.Policy == Retain)
		return
	}
	verdict, floor, want := c.judge(with, v, o, c.Claims[v.Claim]), v.floor(c.Now), map[string]string{}
	if !floor.IsZero() {
		want[NotBeforeKey] = v.notBefore
		plan.dueAt(floor)
	}
	switch {
	case verdict.forever:
		want[NoteKey], want[KeptClaimKey] = verdict.note.encode(), string(v.ClaimUID)
	case !verdict.note.None(), !floor.IsZero(), with.Wanted.coversNamespace(v.Claim.Namespace) && v.Kept(c.Settings):
		want[NoteKey] = verdict.note.encode()
	case v.LetGo, with.Wanted.covers(v):
		want[LetGoKey] = string(v.ClaimUID)
	}
	if want[NoteKey] != v.note || (want[LetGoKey] != "") != v.LetGo || verdict.forever != v.KeptClaim || want[NotBeforeKey] != v.notBefore {
		change := Change{Volume: v, Purpose: PurposeNote, Urgent: o.Deleting || verdict.forever}
		if change.Urgent || with.CanWait == nil || !with.CanWait(v) {
			change.Annotations = only(want)
		}
		plan.Changes = append(plan.Changes, change)
		return
	}
	c.planSaved(plan, with, v, v.KeptClaim && with.Enforced)
}

// planClaimed is for a volume that has a record, and may have a claim too.
func (c *Cluster) planClaimed(plan *Plan, with Controller, v *Volume) {
	switch o, namespace := c.claimOf(v); {
	case o == nil || !c.bound(v):
	case with.cannotStay(o, namespace) && (v.ClaimUID != v.Record.Claim || !v.Record.PurgeAt.IsZero()):
		plan.Changes = append(plan.Changes, c.Trash(v, with.note(v, o, c.Claims[v.Claim], Wait{}), time.Time{}))
	case v.ClaimUID != v.Record.Claim && v.Record.Cluster == c.ID && !o.Deleting:
		plan.Changes = append(plan.Changes, GiveBack(v, c.Now))
	default:
		c.planSaved(plan, with, v, v.Policy == Retain || v.Policy == Delete && with.Enforced)
	}
}

// planSaved lets the teardown of a Namespace go on past a kept claim, if its disk is safe.
func (c *Cluster) planSaved(plan *Plan, with Controller, v *Volume, safe bool) {
	if !safe {
		return
	}
	if o, namespace := c.claimOf(v); o != nil && with.cannotStay(o, namespace) && o.Annotations[SavedKey] != string(o.UID) {
		patch := object.Patch{Object: o, Manager: Manager}
		patch.Set(object.Annotation(SavedKey), string(o.UID))
		plan.Claims = append(plan.Claims, patch)
	}
}

// AwaitsVerdict is true for a volume that is held, and for one in the trash whose record is from before its last claim went.
func (c *Cluster) AwaitsVerdict(v *Volume) bool {
	stage := c.Stage(v)
	return stage == Held || stage == Trashed && (v.ClaimUID != v.Record.Claim || v.Record.Since.IsZero()) && v.Record.Cluster == c.ID
}

// planGone puts a volume whose claim has gone in the trash, or lets it go.
func (c *Cluster) planGone(plan *Plan, with Controller, v *Volume) {
	verdict, passedOver := c.judgeGone(with, v), c.Claims[v.Claim].passedOver(v)
	switch held := slices.ContainsFunc(with.InForce, func(r Rules) bool { return r.Holds(c.Settings, v) }); {
	case !held && !with.Wanted.Holds(c.Settings, v) && v.Record == nil:
		// Kubernetes is about to release it.
	case passedOver && (v.Phase != corev1.VolumePending || v.Record != nil || v.Kept(c.Settings)):
		// With Retain, Kubernetes would free it for any claim. It may hold data, so it stays held until a person decides.
	case !passedOver && (verdict.forever || !verdict.note.None() || !v.floor(c.Now).IsZero()):
		plan.Changes = append(plan.Changes, c.trashBy(verdict, v))
	default:
		// That includes a new volume which came too late for its claim.
		plan.Changes = append(plan.Changes, Change{Volume: v, Purpose: PurposeLetGo, Annotations: only(map[string]string{LetGoKey: string(v.ClaimUID)}), Urgent: true})
	}
}

// Rescue is what to do with a held volume before the hold is removed, whatever the rules are. The controller need not run.
func (c *Cluster) Rescue(v *Volume, rules Rules) Change {
	verdict := c.judgeGone(Controller{Wanted: rules}, v)
	verdict.note.Default = verdict.note.Default || verdict.note.None()
	return c.trashBy(verdict, v)
}

func (c *Cluster) trashBy(verdict verdict, v *Volume) Change {
	if verdict.forever {
		return c.Trash(v, verdict.note, time.Time{})
	}
	return c.Trash(v, verdict.note, verdict.note.Until(v, c.Now))
}

// planTrashed warns of a purge, and then makes it.
func (c *Cluster) planTrashed(plan *Plan, v *Volume) {
	r := v.Record
	switch {
	case r.PurgeAt.IsZero():
	case c.Now.Before(r.warnAt()):
		plan.dueAt(r.warnAt())
	case c.HeldBack(v) != "":
		// Once nothing stands in the way, there is a new warning.
		if !r.Warned.IsZero() {
			plan.Changes = append(plan.Changes, Change{Volume: v, Purpose: PurposeNote, Annotations: map[string]*string{WarnedKey: nil}})
		}
	case !r.IsWarned():
		plan.Changes = append(plan.Changes, Change{
			Volume: v, Purpose: PurposeWarn, Annotations: map[string]*string{WarnedKey: new(Stamp(roundUp(c.Now)))},
			Message: fmt.Sprintf("The disk of %s (%s) is in the trash, and will be deleted at %s. To get it back run: %s . To keep it in the trash run: keeper keep pv/%s",
				v.Claim, v.Size(), Stamp(r.Due(c.Now)), v.RestoreCommand(), v.Name),
		})
	case c.Now.Before(r.Due(c.Now)):
		plan.dueAt(r.Due(c.Now))
	case c.ripe(v) && !slices.ContainsFunc(c.Sharing(v), func(other *Volume) bool { return c.Stage(other) != Purging && !c.ripe(other) }):
		plan.Changes = append(plan.Changes, Purge(v))
	}
}

// ripe reports whether a volume in the trash is Released from the very claim of its record, and has served its whole time.
func (c *Cluster) ripe(v *Volume) bool {
	r := v.Record
	return (v.Phase == corev1.VolumeReleased || v.Deleting && v.Policy == Delete) && v.ClaimUID == r.Claim && r.IsWarned() && !c.Now.Before(r.Due(c.Now))
}
