package trash

import (
	"keeper.dev/keeper/core/object"
)

// Deletion is that of a claim, as the controller has seen it being made.
type Deletion struct {
	// Claim is the last that was seen of it.
	Claim *object.Object
	// Wait is what the rules of that moment gave its volume.
	Wait Wait
}

// verdict is what becomes of a volume when its claim goes.
type verdict struct {
	note Note
	// forever is true if the claim is kept and cannot stay.
	forever bool
}

// judge gives the verdict on a volume whose claim is known.
func (c *Cluster) judge(with Controller, v *Volume, o *object.Object, claim *Claim) verdict {
	_, namespace := c.claimOf(v)
	wait, _ := with.Wanted.WaitFor(c.Vocabulary, v, o, namespace)
	if _, witnessed := with.Witnessed[v.ClaimUID]; o.Deleting || witnessed {
		wait = c.waitAtDeletion(with, v, o)
	}
	// What kept the claim may go before it does, so the note stays until the claim says no.
	return verdict{note: with.note(v, o, claim, wait), forever: with.cannotStay(o, namespace) || v.KeptClaim && !o.SaysNo()}
}

// judgeGone is judge for a volume whose claim has gone.
func (c *Cluster) judgeGone(with Controller, v *Volume) verdict {
	note, _ := v.Note()
	note.Wait = c.waitAtDeletion(with, v, nil)
	found := verdict{note: note, forever: v.KeptClaim}
	if deletion, witnessed := with.Witnessed[v.ClaimUID]; witnessed {
		found = c.judge(with, v, deletion.Claim, &Claim{Request: note.Request, AccessModes: note.AccessModes})
	}
	// A kept volume needs a time for when its keep ends. One that was in the trash has been showing Retain, which someone may count on.
	found.note.Default = found.note.Default || found.note.None() && (v.Kept(c.Settings) || v.Record != nil)
	return found
}

// waitAtDeletion is the time of a volume whose claim has been deleted, which no later change of the rules touches. It goes by what the
// controller saw at the deletion, or else by what it had written before. With neither, it is the longest that could apply. The claim may be nil.
func (c *Cluster) waitAtDeletion(with Controller, v *Volume, claim *object.Object) (wait Wait) {
	if deletion, witnessed := with.Witnessed[v.ClaimUID]; witnessed {
		return deletion.Wait
	}
	if note, noted := v.Note(); noted || v.LetGo {
		return note.Wait
	}
	_, namespace := c.claimOf(v)
	for _, rules := range append([]Rules{with.Wanted}, with.InForce...) {
		could, _ := rules.WaitFor(c.Vocabulary, v, claim, namespace)
		wait = wait.orLonger(could)
	}
	return wait
}

// Shortchanges reports whether a volume whose claim has been deleted would lose its hold, or some of its time, if the next rules replaced
// the stored ones now. Until the volume has a note, only the stored rules remember what it is owed.
func (c *Cluster) Shortchanges(v *Volume, stored, next Rules) bool {
	if stored.Holds(c.Settings, v) && !next.Holds(c.Settings, v) {
		return true
	}
	claim, _ := c.claimOf(v)
	owed := c.waitAtDeletion(Controller{Wanted: next, InForce: []Rules{stored}}, v, claim)
	return owed != c.waitAtDeletion(Controller{Wanted: next}, v, claim)
}

// cannotStay is true for a kept claim that is being deleted, or whose Namespace is.
func (with Controller) cannotStay(claim, namespace *object.Object) bool {
	return with.Wanted.On && (claim.Deleting || namespace != nil && namespace.Deleting) && with.Keeps(claim, namespace)
}
