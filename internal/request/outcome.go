package request

import (
	"context"
	"errors"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
)

// Outcome is what became of one object. It is also the commands' JSON.
type Outcome struct {
	v1alpha1.ObjectReference `json:",inline"`
	// Release is "NAMESPACE/NAME", or empty for an object of no release.
	Release string `json:"release,omitempty"`
	Kept    bool   `json:"kept"`
	// Changed is false if the object said so already.
	Changed bool `json:"changed"`
	// State is as in a Retention. It is empty in a dry run, and for an object that Keeper has no more to do with.
	State v1alpha1.State `json:"state,omitempty"`
	// Overruled names what would still have kept the object, so that keeper.dev/keep: "false" was written.
	Overruled string `json:"overruled,omitempty"`
}

func newOutcome(job job, ref core.Ref, kept, changed bool) Outcome {
	outcome := Outcome{ObjectReference: ref, Kept: kept, Changed: changed}
	if job.key.Name != core.NoRelease {
		outcome.Release = job.key.String()
	}
	return outcome
}

// run changes each object, lets the engine follow up, and verifies the result.
func (s *Session) run(ctx context.Context, jobs []job,
	change func(job, core.Ref) (Outcome, error), verify func(Outcome, *core.Report) error,
) (done []Outcome, err error) {
	for _, job := range jobs {
		var outcomes []Outcome
		for _, ref := range job.refs {
			outcome, failed := change(job, ref)
			if err = errors.Join(err, failed); failed == nil {
				outcomes = append(outcomes, outcome)
			}
		}
		if s.DryRun {
			done = append(done, outcomes...)
			continue
		}
		result, failed := s.converge(ctx, job)
		if failed != nil {
			return done, errors.Join(err, failed)
		}
		report := result.Plan.Report
		for _, outcome := range outcomes {
			outcome.State = report.State(outcome.ObjectReference)
			if failed = verify(outcome, report); failed == nil {
				done = append(done, outcome)
			}
			err = errors.Join(err, failed)
		}
		if err == nil && report != nil {
			for _, notice := range report.Notices {
				s.Warn(notice.Message)
			}
		}
	}
	return done, err
}

func firstNotice(report *core.Report) string {
	if report == nil || len(report.Notices) == 0 {
		return ""
	}
	return " " + report.Notices[0].Message
}
