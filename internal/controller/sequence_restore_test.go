package controller

import (
	"fmt"
	"maps"
	"slices"

	"keeper.dev/keeper/internal/cluster/memory"
)

const restoredKeep = "keep that a restore of etcd brought back"

// snapshot is etcd at one moment, and what the model knew then.
type snapshot struct {
	etcd     *memory.Server
	model    model
	things   []thing
	statuses map[int]string
}

func (q *sequence) takeSnapshot() {
	s := snapshot{etcd: q.Server.Clone(), model: q.model, statuses: maps.Clone(q.helm.Statuses)}
	s.model.written = slices.Clip(q.written)
	for _, o := range q.objects {
		s.things = append(s.things, *o)
	}
	q.snapshots = append(q.snapshots, s)
}

// restoring restores etcd during an outage. The controller lives through that, with caches of a future that has not happened.
func (q *sequence) restoring() step {
	back := 1 + q.dice.IntN(len(q.snapshots))
	return step{fmt.Sprintf("restore etcd to snapshot %d", back), func() {
		if q.chance(50) || q.keeper != nil && q.keeper.blind() != nil {
			q.rest()
		}
		q.beginOutage()
		q.work(100) // no request outlives the API server
		q.restore(q.snapshots[back-1])
	}}
}

// restore also takes the model back. The promises of that moment hold again, and Keeper may still act on what was asked for since.
func (q *sequence) restore(s snapshot) {
	q.Server.Restore(s.etcd)
	// A new Helm has not read any record, whose resource version may now be given again.
	helm, old := q.Helm(q.helm.Name), q.helm
	helm.Major, helm.ServerSide, helm.Driver, helm.Meanwhile, helm.Statuses = old.Major, old.ServerSide, old.Driver, old.Meanwhile, maps.Clone(s.statuses)
	q.model = s.model
	q.helm, q.namespaceHeld = helm, false
	for i, o := range q.objects {
		undone := *o
		*o = s.things[i]
		if o.askedFor = o.askedFor || undone.askedFor || undone.named; o.kept() {
			q.tally[restoredKeep]++
		}
	}
	q.endLapsedKeeps()
}
