package controller

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
)

// While an aggregated API is down, all keeps have to work as ever. Only the Namespace may not be freed, since that group may have kept objects in it.

const heldForDeadGroup = "Namespace that stayed guarded for a dead API group"

var errGroupIsDown error = &discovery.ErrGroupDiscoveryFailed{Groups: map[schema.GroupVersion]error{{Group: "down.example.com", Version: "v1"}: errFault}}

// toggleAggregatedAPI takes the group down while Keeper is stopped, since the cluster in memory has no APIService whose change would tell of it.
// Keeper has to find out by itself that the group is back.
func (q *sequence) toggleAggregatedAPI() {
	down := !q.groupIsDown
	if down {
		q.stopKeeper()
	}
	q.mu.Lock()
	q.groupIsDown = down
	q.mu.Unlock()
	q.checkNamespaceIsHeld()
	q.startKeeper()
}

func (q *sequence) checkNamespaceIsHeld() {
	held := q.groupIsDown && q.Guarded("namespace/"+q.Namespace)
	if q.groupIsDown && q.namespaceHeld && !held {
		q.Fatal("the Namespace is freed although an API group does not answer")
	}
	q.namespaceHeld = held
}

// checkHeldNamespaceIsExplained is for Keeper at rest, with nothing kept in the Namespace.
func (q *sequence) checkHeldNamespaceIsExplained() {
	q.tally[heldForDeadGroup]++
	if !slices.ContainsFunc([]string{"db", object.Unmanaged}, func(name string) bool {
		var r v1alpha1.Retention
		return q.Get("retention/"+name, &r) && hasNotice(&r, "ContentsUnknown")
	}) {
		q.Fatal("the Namespace stays guarded, and no Retention says why")
	}
}
