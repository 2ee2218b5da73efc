package helm

import (
	"slices"
	"strings"
	"time"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
)

// sealing is the choice between early and late for one release.
type sealing struct {
	late bool
	// suspectsLoop is true if it is late because sealing seems to make something upgrade in a loop.
	suspectsLoop bool
	// last is what to remember of the last early seal.
	last *v1alpha1.Seal
}

func (p *planner) chooseSealing() sealing {
	if p.Parent.ChecksRecord || p.misreadsSeals() {
		return sealing{late: true}
	}
	chosen := p.sealingFromLabel()
	if chosen == v1alpha1.SealLate || chosen == "" && p.Settings.Sealing == v1alpha1.SealLate {
		return sealing{late: true}
	}
	if chosen == v1alpha1.SealEarly || p.Gone() || p.Parent.TakesSeals {
		return sealing{}
	}
	last := p.Memory().LastSeal
	if last != nil && last.Revision > p.Head().Revision {
		last = nil // the release was installed afresh
	}
	if (last == nil || last.Revision < p.Head().Revision) && p.needsEarlyEdit() {
		last = p.nextSeal(last)
	}
	putOff := last != nil && p.putOff(last)
	return sealing{late: putOff, suspectsLoop: putOff, last: last}
}

// misreadsSeals is true for a release of nelm or werf. They take a seal for the object itself, and a
// rollback to a sealed revision fails. So no record that they may start from has an edit, whatever its label asks for.
func (r *Release) misreadsSeals() bool { return r.Content().ByNelm }

// sealDue is when a seal that has been put off is to be made; zero if there is none.
func (p *planner) sealDue() time.Time {
	if last := p.sealing.last; p.sealing.suspectsLoop && last.Repeats < loopRepeats {
		return last.Time.Time
	}
	return time.Time{}
}

// sealingFromLabel reads the release's own label, which Helm carries from revision to revision.
func (p *planner) sealingFromLabel() v1alpha1.Sealing {
	if p.Head() == nil {
		return ""
	}
	return v1alpha1.Sealing(strings.ToLower(p.Head().Object.Labels[object.SealingKey]))
}

func (p *planner) needsEarlyEdit() bool {
	return p.headEditable() && !p.Removing() && slices.ContainsFunc(p.Content().Documents, func(doc manifest.Document) bool {
		return doc.Edit == manifest.Edit{} && p.earlyEdit(doc) != manifest.Edit{}
	})
}
