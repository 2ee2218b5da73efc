package policy

import (
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
)

// weakensKeeps says, for the reasons that make a Retention unready, whether the keeps of a policy may then fail to hold.
var weakensKeeps = map[string]bool{
	// A tool is at work, or has been stopped by a keep. The policy's rule guards the objects all the while.
	"ReleaseBusy": false, "UninstallUnderWay": false, "UninstallRetrying": false, "AwaitingDeletion": false,
	"UninstallUnfinished": false, "ReplacementRefused": false, "CopyUnreadable": false,
	// These are about what others ask for. Policies that cannot be read are a gap of the pass.
	"MarkNotUnderstood": false, "WishNotUnderstood": false, "WishesUnknown": false, "KeptProvisionally": false, "RemoteCluster": false,
	// These warn of the app's own state, or keep more than was asked for.
	"ClaimNotMounted": false, "KindNotServed": false, "ChartKeeps": false, "ContentsUnknown": false,

	"NotRegistered": true, "ObjectNotCovered": true, "ObjectNotWritable": true, "KeepWiped": true, "DeleteHooksArmed": true,
	"RecordUnreadable": true, "RecordNotEditable": true,
	"ClaimsUnknown": true, "DependenciesUnknown": true, "ObjectUnreadable": true, "WatchBroken": true,
}

// holdsForPolicies reports whether a Retention is Ready, or is unready only for reasons that leave a policy's keeps as they are.
// A reason that is not in the table counts against it if the Ready condition gives it, since other notices may be mere advice.
func holdsForPolicies(r *v1alpha1.Retention) bool {
	ready := apimeta.FindStatusCondition(r.Status.Conditions, meta.ReadyCondition)
	if ready == nil || r.Status.ObservedGeneration != r.Generation {
		return false
	}
	weakens, known := weakensKeeps[ready.Reason]
	return ready.Status == metav1.ConditionTrue ||
		known && !weakens && !slices.ContainsFunc(r.Status.Notices, func(n v1alpha1.Notice) bool { return weakensKeeps[n.Reason] })
}
