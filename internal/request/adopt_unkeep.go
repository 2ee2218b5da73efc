package request

import (
	"context"
	"errors"
	"fmt"

	"keeper.dev/keeper/core"
)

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
