package core

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
)

// A controller that Keeper does not know may answer each seal with an upgrade.
// Its sign is a new revision of the same chart and values soon after the seal.
const (
	loopRepeats = 4
	loopWindow  = 90 * time.Minute
)

// sealing is the choice between early and late for one release.
type sealing struct {
	late bool
	// fellBack is true if it is late because sealing made something upgrade in a loop.
	fellBack bool
	// last is what to remember of the last early seal.
	last *v1alpha1.Seal
}

func (p *planner) chooseSealing() sealing {
	if p.Parent.ChecksRecord {
		return sealing{late: true}
	}
	chosen := p.chosenSealing()
	if chosen == v1alpha1.SealLate || chosen == "" && p.Settings.Sealing == v1alpha1.SealLate {
		return sealing{late: true}
	}
	if chosen == v1alpha1.SealEarly || p.gone() || p.Parent.TakesSeals {
		return sealing{}
	}
	last := p.Memory().LastSeal
	if last != nil && last.Revision > p.Head().Revision {
		last = nil // the release was installed afresh
	}
	if (last == nil || last.Repeats < loopRepeats && last.Revision < p.Head().Revision) && p.needsEarlyEdit() {
		next := &v1alpha1.Seal{Revision: p.Head().Revision, Inputs: p.Content().Inputs, Time: metav1.NewTime(p.Now)}
		if last != nil && last.Inputs == next.Inputs && p.Now.Sub(last.Time.Time) < loopWindow {
			next.Repeats = last.Repeats + 1
		}
		last = next
	}
	looping := last != nil && last.Repeats >= loopRepeats
	return sealing{late: looping, fellBack: looping, last: last}
}

// sealDue is when a seal that has been put off is to be made; zero if there is none.
func (p *planner) sealDue() time.Time {
	if last := p.sealing.last; last != nil && last.Time.After(p.Now) {
		return last.Time.Time
	}
	return time.Time{}
}

// chosenSealing reads the release's own label, which Helm carries from revision to revision.
func (p *planner) chosenSealing() v1alpha1.Sealing {
	if p.Head() == nil {
		return ""
	}
	return v1alpha1.Sealing(strings.ToLower(p.Head().Object.Labels[SealingKey]))
}

func (p *planner) needsEarlyEdit() bool {
	return p.headEditable() && !p.uninstalling() && slices.ContainsFunc(p.Content().Documents, func(doc Document) bool {
		return doc.Edit == Edit{} && p.earlyEdit(doc) != Edit{}
	})
}
