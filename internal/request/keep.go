package request

import (
	"context"
	"errors"
	"fmt"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
)

// Keep marks the objects, and returns once they are kept. After an error, the outcomes are of those that are.
func (s *Session) Keep(ctx context.Context, refs []core.Ref, reason string) ([]Outcome, error) {
	mark := func(o *core.Object) (core.Patch, error) {
		patch, err := core.MarkPatch(o, reason)
		switch {
		case s.settings.Audit:
			err = errors.New("the guard is in audit mode; to enforce, run: keeper install --mode enforce")
		case !s.settings.Covers(o):
			err = errors.New("its namespace is not one that Keeper was installed for; see keeper install --help")
		}
		if err != nil {
			return core.Patch{}, fmt.Errorf("%s cannot be kept: %w", o.Ref, err)
		}
		return patch, nil
	}
	jobs, err := s.sort(ctx, refs, func(o *core.Object) error { _, err := mark(o); return err })
	if err != nil {
		return nil, err
	}
	return s.run(ctx, jobs, func(job job, ref core.Ref) (Outcome, error) {
		changed, err := s.write(ctx, ref, mark)
		return newOutcome(job, ref, true, changed), err
	}, s.holds)
}

// holds says why a keep does not hold, if so.
func (s *Session) holds(o Outcome, report *core.Report) error {
	switch {
	case o.State == v1alpha1.StateSealed:
	case o.State != v1alpha1.StateGuarded && o.State != v1alpha1.StateOrphaned:
		return fmt.Errorf("%s is marked, but Keeper's part is not done.%s", o.ObjectReference, firstNotice(report))
	case s.unguarded && o.State == v1alpha1.StateGuarded:
		return fmt.Errorf("%s is marked but not safe: only the guard can hold it, and that is not enforced. Run: keeper install.%s",
			o.ObjectReference, firstNotice(report))
	}
	if s.unguarded {
		s.Warn(fmt.Sprintf("Helm now spares %s, but anything else can still delete it. To stop that too, run: keeper install", o.ObjectReference))
	}
	return nil
}
