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
	// Witnessed has a Verdict for each claim, by its UID, that the controller has seen go.
	Witnessed map[types.UID]Verdict
}

// Verdict is what becomes of a volume when its claim goes.
type Verdict struct {
	Note Note
	// Forever is true if the claim is kept and cannot stay.
	Forever bool
}

// Plan is the writes that are due. An empty plan writes nothing.
type Plan struct {
	// Changes has those that someone waits for first.
	Changes []Change
	// Saved tells the guard of the kept claims whose disks are safe.
	Saved []object.Patch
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
		}
	}
	for _, p := range with.Wanted.Policies {
		if !p.Gone.IsZero() {
			plan.dueAt(p.Gone.Add(policyGrace))
		}
	}
	canWait := func(change Change) int {
		if change.Purpose == PurposeNote && change.Annotations[KeptClaimKey] == nil {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(plan.Changes, func(a, b Change) int { return canWait(a) - canWait(b) })
	return plan
}

// Judge gives the verdict on a volume whose claim is known.
func (c *Cluster) Judge(with Controller, v *Volume, o *object.Object, claim *Claim) Verdict {
	namespace := c.Metadata(object.NewRef(object.NamespaceKind, "", v.Claim.Namespace))
	wait, _ := with.Wanted.WaitFor(c.Vocabulary, v, o, namespace)
	// What kept the claim may go before it does, so the note stays until the claim says no.
	return Verdict{Note: NewNote(o, claim, wait), Forever: with.cannotStay(o, namespace) || v.KeptClaim && !o.SaysNo()}
}

// cannotStay is true for a kept claim that is being deleted, or whose Namespace is.
func (with Controller) cannotStay(claim, namespace *object.Object) bool {
	return with.Wanted.On && (claim.Deleting || namespace != nil && namespace.Deleting) && with.Keeps(claim, namespace)
}

// planBound keeps the notes on a bound volume current. One that its owner retains gets none.
func (c *Cluster) planBound(plan *Plan, with Controller, v *Volume) {
	o, _ := c.claimOf(v)
	if o == nil || v.Policy != Delete {
		c.planSaved(plan, with, v, v.Policy != Delete)
		return
	}
	verdict, want := c.Judge(with, v, o, c.Claims[v.Claim]), map[string]string{}
	switch {
	case verdict.Forever:
		want[NoteKey], want[KeptClaimKey] = verdict.Note.encode(), string(v.ClaimUID)
	case !verdict.Note.None(), with.Wanted.coversNamespace(v.Claim.Namespace) && v.Kept(c.Settings):
		want[NoteKey] = verdict.Note.encode()
	case v.LetGo, with.Wanted.covers(v):
		want[LetGoKey] = string(v.ClaimUID)
	}
	if want[NoteKey] != v.note || (want[LetGoKey] != "") != v.LetGo || verdict.Forever != v.KeptClaim {
		plan.Changes = append(plan.Changes, Change{Volume: v, Purpose: PurposeNote, Annotations: only(want)})
		return
	}
	c.planSaved(plan, with, v, v.KeptClaim && with.Enforced)
}

// planClaimed is for a volume that has a record, and may have a claim too.
func (c *Cluster) planClaimed(plan *Plan, with Controller, v *Volume) {
	switch o, namespace := c.claimOf(v); {
	case o == nil || !c.bound(v):
	case with.cannotStay(o, namespace) && (v.ClaimUID != v.Record.Claim || !v.Record.PurgeAt.IsZero()):
		plan.Changes = append(plan.Changes, c.Trash(v, NewNote(o, c.Claims[v.Claim], Wait{}), time.Time{}))
	case v.ClaimUID != v.Record.Claim && v.Record.Cluster == c.ID && !o.Deleting:
		plan.Changes = append(plan.Changes, GiveBack(v))
	default:
		c.planSaved(plan, with, v, v.Policy != Delete || with.Enforced)
	}
}

// AwaitsVerdict is true for a volume that is held, and for one from the trash that was bound again and has lost that claim too.
func (c *Cluster) AwaitsVerdict(v *Volume) bool {
	stage := c.Stage(v)
	return stage == Held || stage == Trashed && v.ClaimUID != v.Record.Claim && v.Record.Cluster == c.ID
}

// planSaved lets the teardown of a Namespace go on past a kept claim, if its disk is safe.
func (c *Cluster) planSaved(plan *Plan, with Controller, v *Volume, safe bool) {
	if !safe {
		return
	}
	if o, namespace := c.claimOf(v); o != nil && with.cannotStay(o, namespace) && o.Annotations[SavedKey] != string(o.UID) {
		patch := object.Patch{Object: o, Manager: Manager}
		patch.Set(object.Annotation(SavedKey), string(o.UID))
		plan.Saved = append(plan.Saved, patch)
	}
}

// planGone puts a volume whose claim has gone in the trash, or lets it go.
func (c *Cluster) planGone(plan *Plan, with Controller, v *Volume) {
	verdict := c.verdictOnGone(with, v)
	switch held := slices.ContainsFunc(with.InForce, func(r Rules) bool { return r.Holds(c.Settings, v) }); {
	case !held && !with.Wanted.Holds(c.Settings, v) && v.Record == nil:
		// Kubernetes is about to release it.
	case verdict.Forever:
		plan.Changes = append(plan.Changes, c.Trash(v, verdict.Note, time.Time{}))
	case !verdict.Note.None():
		plan.Changes = append(plan.Changes, c.Trash(v, verdict.Note, verdict.Note.Until(v, c.Now)))
	default:
		plan.Changes = append(plan.Changes, Change{Volume: v, Purpose: PurposeLetGo, Annotations: only(map[string]string{LetGoKey: string(v.ClaimUID)})})
	}
}

// Rescue is what to do with a held volume before the hold is removed, whatever the rules are. The controller need not run.
func (c *Cluster) Rescue(v *Volume, rules Rules) Change {
	verdict := c.verdictOnGone(Controller{Wanted: rules}, v)
	if verdict.Forever {
		return c.Trash(v, verdict.Note, time.Time{})
	}
	verdict.Note.Default = verdict.Note.Default || verdict.Note.None()
	return c.Trash(v, verdict.Note, verdict.Note.Until(v, c.Now))
}

// verdictOnGone goes by what the controller saw at the deletion, or else by the note. With neither, it takes the longest time that could apply.
func (c *Cluster) verdictOnGone(with Controller, v *Volume) Verdict {
	verdict, known := with.Witnessed[v.ClaimUID]
	if !known {
		verdict.Forever = v.KeptClaim
		verdict.Note, known = v.Note()
	}
	if !known {
		_, namespace := c.claimOf(v)
		for _, rules := range append([]Rules{with.Wanted}, with.InForce...) {
			wait, _ := rules.WaitFor(c.Vocabulary, v, nil, namespace)
			verdict.Note.Wait = verdict.Note.orLonger(wait)
		}
	}
	// A kept volume needs a time for when its keep ends. One that was in the trash has been showing Retain, which someone may count on.
	if verdict.Note.None() && (v.Kept(c.Settings) || v.Record != nil) {
		verdict.Note.Default = true
	}
	return verdict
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
