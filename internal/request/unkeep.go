package request

import (
	"context"
	"fmt"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
)

// Unkeep takes the objects' keeps back, and returns once nothing holds them.
func (s *Session) Unkeep(ctx context.Context, refs []core.Ref) ([]Outcome, error) {
	jobs, err := s.sort(ctx, refs, func(*core.Object) error { return nil })
	if err != nil {
		return nil, err
	}
	snapshots := map[core.ReleaseKey]*core.Snapshot{}
	for _, job := range jobs {
		if snapshots[job.key], err = s.before(ctx, job); err != nil {
			return nil, err
		}
	}
	return s.run(ctx, jobs, func(job job, ref core.Ref) (Outcome, error) {
		var overruled string
		changed, err := s.write(ctx, ref, func(o *core.Object) (patch core.Patch, _ error) {
			if deleter := snapshots[job.key].Deleter(o); deleter != "" && s.settings.Guards(o) {
				s.Warn(fmt.Sprintf("%s is still trying to delete %s, and will take it at once.", deleter, ref))
			}
			patch, overruled = core.UnmarkPatch(snapshots[job.key], o)
			return patch, nil
		})
		outcome := newOutcome(job, ref, false, changed)
		outcome.Overruled = overruled
		return outcome, err
	}, isFree)
}

// before brings the release up to date first. A mark that a replacement has
// wiped is then there to be removed, and is not put back afterwards.
func (s *Session) before(ctx context.Context, job job) (*core.Snapshot, error) {
	if s.DryRun {
		return s.engine(job.refs).Observe(ctx, s.Client.Live(), job.key)
	}
	result, err := s.converge(ctx, job)
	return result.Snapshot, err
}

func isFree(o Outcome, report *core.Report) error {
	if o.State == "" || o.State == v1alpha1.StateReleased || o.State == v1alpha1.StateAudited {
		return nil
	}
	return fmt.Errorf("%s is unmarked but still kept.%s", o.ObjectReference, firstNotice(report))
}
