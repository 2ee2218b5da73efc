package controller

import "keeper.dev/keeper/core/object"

const readyWhenLeftOut = "Ready Retention whose namespace was left out"

// leaveOutAndCoverAgain checks that nothing stays Ready while the guard is off in the namespace, and that the stored keeps hold again afterwards.
func (q *sequence) leaveOutAndCoverAgain() {
	if q.chance(50) {
		q.settle()
	}
	if _, ready := q.retention(); ready {
		q.tally[readyWhenLeftOut]++
	}
	covering, leaving := q.settings, q.settings
	leaving.Exclude = []string{q.Namespace}
	q.loseTheRule()
	// With the guard off, the garbage collector takes an object that still names its deleted owner.
	for _, o := range q.objects {
		if o.uid != "" && len(q.Metadata(o.String()).OwnerReferences) > 0 {
			o.endPolicyKeep()
			o.marked, o.keptForClaim = false, false
		}
	}
	q.reinstallKeeper(leaving)
	q.dawdle()
	q.rest()
	if r, ready := q.retention(); ready {
		q.Fatalf("the namespace is left out, and the Retention is Ready: %+v", r.Status)
	}
	// A cluster-wide policy that does not select the Namespace says nothing about it.
	if policy, ready := q.policy(); ready && (q.labelled || !q.clusterWide) {
		q.Fatalf("the namespace is left out, and the policy is Ready: %+v", policy.Status)
	}
	q.checkQuiet()
	q.reinstallKeeper(covering)
	q.rested = false
}

// reinstallKeeper is keeper install --force, and a restart of the controller.
func (q *sequence) reinstallKeeper(settings object.Settings) {
	q.stopKeeper()
	q.settings = settings
	q.InstallKeeper(settings)
	q.startKeeper()
}
