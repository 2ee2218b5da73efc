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

// witness remembers the deletions of claims that the controller has seen being made. The rules of that moment apply to one,
// even if they are newer than the volume's note. For any other deletion the rules may have changed afterwards, and the note counts.
type witness struct {
	mu sync.Mutex
	// sightings are by the claim's UID.
	sightings map[types.UID]sighting

	// waits do not change with the rules, however long the claim or the write takes. Only the Worker's goroutine uses them.
	waits map[types.UID]trash.Wait
}

// sighting is the last metadata of a claim, and when it was deleted.
type sighting struct {
	claim     *object.Object
	deletedAt time.Time
}

// saw is told of each change of a claim that is being deleted, or has gone.
func (w *witness) saw(claim *object.Object, isTheDeletion bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sightings == nil {
		w.sightings = map[types.UID]sighting{}
	}
	if earlier, known := w.sightings[claim.UID]; known {
		w.sightings[claim.UID] = sighting{claim, earlier.deletedAt}
	} else if isTheDeletion {
		w.sightings[claim.UID] = sighting{claim, time.Now()}
	}
}

// deletions gives each new one its time, and forgets those that no volume waits for. It leaves the note to count if freshRules fails.
func (w *witness) deletions(c *trash.Cluster, freshRules func() (trash.Rules, error)) map[types.UID]trash.Deletion {
	w.mu.Lock()
	sightings := maps.Clone(w.sightings)
	w.mu.Unlock()
	freshRules = sync.OnceValues(freshRules)
	deletions, waits := map[types.UID]trash.Deletion{}, map[types.UID]trash.Wait{}
	for _, v := range c.Volumes {
		seen, sighted := sightings[v.ClaimUID]
		if !sighted || c.Stage(v) != trash.InUse && !c.AwaitsVerdict(v) || v.Policy != trash.Delete && v.Record == nil {
			continue
		}
		wait, known := w.waits[v.ClaimUID]
		if !known {
			rules, err := freshRules()
			if err != nil || time.Since(seen.deletedAt) >= justNow {
				continue
			}
			wait, _ = rules.WaitFor(c.Vocabulary, v, seen.claim, c.Metadata(object.NewRef(object.NamespaceKind, "", v.Claim.Namespace)))
		}
		deletions[v.ClaimUID], waits[v.ClaimUID] = trash.Deletion{Claim: seen.claim, Wait: wait}, wait
	}
	w.waits = waits
	w.mu.Lock()
	defer w.mu.Unlock()
	for uid := range sightings {
		if _, needed := deletions[uid]; !needed {
			delete(w.sightings, uid)
		}
	}
	return deletions
}
