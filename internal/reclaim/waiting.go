package reclaim

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/engine"
)

// eventLife is a little less than how long Kubernetes keeps an event by default.
const eventLife = 55 * time.Minute

type waitingKey struct {
	claim  types.UID
	reason string
}

// tellWaitingClaims gives an event to each claim that waits because of the trash, and says when the next is due.
func (w *Worker) tellWaitingClaims(c *trash.Cluster) time.Time {
	waiting, due := c.WaitingClaims()
	next, told := outcome{due: due}, map[waitingKey]time.Time{}
	for _, claim := range waiting {
		key := waitingKey{claim.UID, claim.Reason}
		if told[key] = w.told[key]; time.Since(told[key]) >= eventLife {
			told[key] = time.Now()
			w.controller.Event(engine.Event{On: eventTarget(claim.Ref, claim.UID), Warning: true, Reason: claim.Reason, Message: claim.Message})
		}
		next.dueAt(told[key].Add(eventLife))
	}
	w.told = told
	w.metrics.SetWaitingClaims(len(waiting))
	return next.due
}
