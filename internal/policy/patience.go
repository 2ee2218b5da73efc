package policy

import (
	"cmp"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/app"
)

// DefaultPatience is longer than a change of the leader, and than the longest pause before a broken watch is tried again.
const DefaultPatience = time.Minute

// Patience lets a Ready condition stay true through a trouble that is likely to pass, since Fleet, Flux and Argo CD
// pass each change on to what depends on it. It never makes a condition true. It is for one goroutine, and its zero value has none.
type Patience struct {
	Length time.Duration
	// since says, for each object that is still Ready, when its trouble began.
	since map[string]time.Time
}

// Overlooks reports whether the conditions of the named object are to stay as they are, despite the verdict.
func (p *Patience) Overlooks(name string, wasReady bool, verdict app.Notice) bool {
	if !wasReady || verdict.Level != app.Waiting {
		delete(p.since, name)
		return false
	}
	if p.since == nil {
		p.since = map[string]time.Time{}
	}
	p.since[name] = cmp.Or(p.since[name], time.Now())
	return time.Since(p.since[name]) < p.Length
}

// Due is when the first trouble that is being overlooked will have lasted too long. It is zero if there is none.
func (p *Patience) Due() (due time.Time) {
	for _, since := range p.since {
		if end := since.Add(p.Length); time.Now().Before(end) && (due.IsZero() || end.Before(due)) {
			due = end
		}
	}
	return due
}

// IsReady reports whether the conditions say that this generation is Ready.
func IsReady(conditions []metav1.Condition, generation int64) bool {
	ready := apimeta.FindStatusCondition(conditions, meta.ReadyCondition)
	return ready != nil && ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == generation
}
