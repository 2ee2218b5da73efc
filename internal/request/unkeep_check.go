package request

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"keeper.dev/keeper/core"
)

// checkHolders leaves in each standing only the holders that will stay kept, and refuses to put those at risk.
func (t *takeBack) checkHolders(ctx context.Context) (err error) {
	for _, job := range t.jobs {
		for _, ref := range job.refs {
			standing := t.standings[ref]
			if kind := ref.GroupKind(); len(standing.Holders) > 0 && (kind == core.NamespaceKind || kind == core.CRDKind) {
				contents, _ := t.Client.Live().Contents(ctx, ref) // the standing has one holder at least
				for _, o := range contents {
					if t.settings.Holds(o) && !slices.Contains(standing.Holders, o.Ref) {
						standing.Holders = append(standing.Holders, o.Ref)
					}
				}
			}
			standing.Holders = slices.DeleteFunc(standing.Holders, t.freed)
			t.standings[ref] = standing
			switch risked := inOrder(standing.Holders); {
			case risked == "" || !t.named(ref):
			case t.force:
				t.Warn(fmt.Sprintf("Without %s, these kept objects are at risk: %s.", ref, risked))
			default:
				err = errors.Join(err, fmt.Errorf("%s is kept for the sake of: %s. Take those keeps back, or put them at risk with --force", ref, risked))
			}
		}
	}
	return err
}

// freed reports whether this command frees a holder.
func (t *takeBack) freed(ref core.Ref) bool {
	standing, chosen := t.standings[ref]
	return chosen && (standing.Asking == "" || t.named(ref))
}

// checkListers refuses to free an adopted object while only the guard stops its old release from deleting it.
func (t *takeBack) checkListers(ctx context.Context) (err error) {
	for _, job := range t.jobs {
		for _, ref := range job.refs {
			if t.was[ref] == nil {
				continue
			}
			key, listed := t.was[ref].ListedBy()
			if !listed || key == job.key {
				continue
			}
			old, failed := observe(ctx, t.engine(nil), key)
			if failed != nil && !t.force {
				return fmt.Errorf("see whether release %s still lists %s: %w", key, ref, failed)
			}
			if failed != nil || old.Head() == nil || old.Head().Status == core.StatusUninstalled || old.Head().Content != nil && !old.Head().Content.Lists(ref) {
				continue
			}
			if t.force {
				t.Warn(fmt.Sprintf("Release %s still lists %s, and can now delete it.", key, ref))
			} else {
				err = errors.Join(err, fmt.Errorf("%s was adopted from release %s, which still lists it and could delete it. Remove that release first, or give --force", ref, key))
			}
		}
	}
	return err
}
