package request

import (
	"errors"
	"fmt"
	"slices"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/inventory"
)

// check refuses what must not move. It comes before any write.
func (a *adoption) check(force bool) (err error) {
	for _, m := range a.moves {
		o, live := m.object, m.listers
		if m.Derived && m.from != nil && m.from.Exists() && m.from.Named() != a.to && m.from.Objects[o.Ref].MadeFor != nil {
			live = []*inventory.App{m.from}
		}
		stuck := slices.IndexFunc(m.listers, uneditable)
		if stuck >= 0 {
			m.StillListed = &m.listers[stuck].Key
		}
		switch {
		case o.Deleting:
			err = errors.Join(err, fmt.Errorf("%s is being deleted", o.Ref))
		case len(live) > 0 && !force && live[0].Head().Content == nil:
			err = errors.Join(err, fmt.Errorf("%s may be part of release %s, whose record cannot be read. Remove that release first, or take the object from it with --force",
				o.Ref, live[0].Key))
		case len(live) > 0 && !force:
			err = errors.Join(err, fmt.Errorf("%s is part of %s, which is %s. Remove that first, or take the object from it with --force",
				o.Ref, live[0].Key.Title(), phrase.OneLine(live[0].Head().Status)))
		case m.StillListed != nil && (!a.guard.Enforced() || !a.guard.Settings.Covers(o)):
			err = errors.Join(err, fmt.Errorf("%s cannot be taken out of the record of %s, and no guard stops %s from deleting it. Run: keeper install",
				o.Ref, m.StillListed.Title(), m.listers[stuck].Parent.Tool))
		case a.guard.Enforced() && a.guard.Settings.Guards(o) && a.to.IsRelease() && !a.guard.Settings.CoversNamespace(a.to.Namespace):
			err = errors.Join(err, fmt.Errorf("%s would no longer be kept: Keeper was not installed for namespace %s; see keeper install --help", o.Ref, a.to.Namespace))
		}
	}
	return err
}

// uneditable is true for a release whose tool would answer an edit of the record by taking the object back.
func uneditable(r *inventory.App) bool {
	release := helm.ReleaseOf(r.Snapshot)
	return release == nil || release.Parent.ChecksRecord || !r.Readable()
}
