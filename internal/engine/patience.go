package engine

import (
	"errors"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

// What was undone is written again so many times at once, and from then on once in each pause.
const (
	rewrites     = 10
	rewritePause = time.Minute
)

var errContested = errors.New("another controller undoes each change")

// Patience ends a fight over an object's metadata. With a nil Patience, a patch is always made.
type Patience struct{ budgets *cache.Expiring }

// NewPatience returns one for all the passes of a controller.
func NewPatience() *Patience { return &Patience{budgets: cache.NewExpiring()} }

// contest has the newest record, since what a forced upgrade or a reinstall wipes is always put back at once.
type contest struct {
	object  types.UID
	purpose object.Purpose
	release object.AppKey
	record  types.UID
}

// spent reports whether the patch has been undone too often to be made now.
func (p *Patience) spent(s *app.Snapshot, patch object.Patch) bool {
	return p != nil && mayBeUndone(patch) && p.budget(s, patch).Tokens() < 1
}

// spend counts a patch that took effect. One that met a conflict was not undone.
func (p *Patience) spend(s *app.Snapshot, patch object.Patch) {
	if p != nil && mayBeUndone(patch) {
		p.budget(s, patch).Allow()
	}
}

// mayBeUndone is true for a first tag too: a rival that is quick enough undoes that before the Retention can remember the object.
func mayBeUndone(patch object.Patch) bool { return patch.Again || patch.Purpose == object.PurposeTag }

// forgive forgets the first tags of a plan that was applied to its end.
func (p *Patience) forgive(s *app.Snapshot, done []plan.Action) {
	for _, action := range done {
		if patch, ok := action.(object.Patch); ok && p != nil && !patch.Again && mayBeUndone(patch) {
			p.budgets.Delete(contestOf(s, patch))
		}
	}
}

func contestOf(s *app.Snapshot, patch object.Patch) contest {
	key := contest{object: patch.Object.UID, purpose: patch.Purpose, release: s.Key}
	if head := s.Head(); head != nil {
		key.record = head.Record.UID
	}
	return key
}

func (p *Patience) budget(s *app.Snapshot, patch object.Patch) *rate.Limiter {
	key := contestOf(s, patch)
	budget, known := p.budgets.Get(key)
	if !known {
		budget = rate.NewLimiter(rate.Every(rewritePause), rewrites)
	}
	p.budgets.Set(key, budget, rewrites*rewritePause)
	return budget.(*rate.Limiter)
}
