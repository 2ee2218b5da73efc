package reclaim

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/trash"
)

// justNow is how long after a claim's deletion the present rules are still taken for those of that moment.
const justNow = 10 * time.Second

// sighting is the last metadata of a claim, and when that was seen.
type sighting struct {
	claim *object.Object
	at    time.Time
}

// witness remembers the claims that the controller has seen go. Such a deletion has just happened, so the rules of this moment apply to it,
// even if they are newer than the volume's note. For any other deletion the rules may have changed afterwards, and the note counts.
type witness struct {
	mu sync.Mutex
	// unjudged is by the claim's UID.
	unjudged map[types.UID]sighting

	// judged does not change with the rules, however long the write takes. Only the Worker's goroutine uses it.
	judged map[types.UID]trash.Verdict
}

func (w *witness) saw(claim *object.Object) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.unjudged == nil {
		w.unjudged = map[types.UID]sighting{}
	}
	w.unjudged[claim.UID] = sighting{claim, time.Now()}
}

func (w *witness) forgetUnjudged() {
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.unjudged)
}

// verdicts judges each claim whose volume has come to be held, and forgets those whose volume no longer is.
// It leaves the note to count if freshRules fails.
func (w *witness) verdicts(c *trash.Cluster, with trash.Controller, freshRules func() (trash.Rules, error)) map[types.UID]trash.Verdict {
	w.mu.Lock()
	claims := maps.Clone(w.unjudged)
	w.mu.Unlock()
	if len(claims)+len(w.judged) == 0 {
		return nil
	}
	freshRules = sync.OnceValues(freshRules)
	judged, terminating := map[types.UID]trash.Verdict{}, map[types.UID]bool{}
	for _, v := range c.Volumes {
		verdict, known := w.judged[v.ClaimUID]
		claim := claims[v.ClaimUID].claim
		switch stage := c.Stage(v); {
		case stage == trash.InUse, stage == trash.Restoring:
			terminating[v.ClaimUID] = claim != nil
		case !c.AwaitsVerdict(v):
		case known:
			judged[v.ClaimUID] = verdict
		case claim != nil:
			var err error
			if with.Wanted, err = freshRules(); err == nil && time.Since(claims[v.ClaimUID].at) < justNow {
				note, _ := v.Note()
				judged[v.ClaimUID] = c.Judge(with, v, claim, &trash.Claim{Request: note.Request, AccessModes: note.AccessModes})
			}
		}
	}
	w.judged = judged
	w.mu.Lock()
	defer w.mu.Unlock()
	maps.DeleteFunc(w.unjudged, func(uid types.UID, s sighting) bool { return claims[uid] == s && !terminating[uid] })
	return judged
}
