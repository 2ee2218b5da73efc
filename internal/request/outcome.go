package request

import (
	"context"
	"errors"
	"slices"
	"time"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/plan"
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
	// Until is when a keep that was given for a time ends.
	Until time.Time `json:"until,omitzero"`
	// Overruled names what would still have kept the object, so that the annotation OverruledBy says "false".
	Overruled   string `json:"overruled,omitempty"`
	OverruledBy string `json:"overruledBy,omitempty"`
	// MarkedAgainBy is the field manager of a tool that will put back a mark which was removed.
	MarkedAgainBy string `json:"markedAgainBy,omitempty"`
	// KeptBecause names what still keeps an object of an app or a namespace whose keeps were taken back.
	KeptBecause string `json:"keptBecause,omitempty"`
	// From is the app that an adopted object named before, and MarkedBecause says why it had to be marked.
	From          string `json:"from,omitempty"`
	MarkedBecause string `json:"markedBecause,omitempty"`
	// Derived is true for an adopted claim of a StatefulSet or an operator, which gets no ownership metadata.
	Derived bool `json:"derived,omitempty"`
	// Leftover is true for a freed object that its tool has skipped, and is not going to delete.
	Leftover bool `json:"leftover,omitempty"`
	// Trash is set for a volume in the trash, and for a claim that cannot stay, whose disk is saved.
	Trash *InTrash `json:"trash,omitempty"`

	// App is Release as a key.
	App object.AppKey `json:"-"`
}

func newOutcome(key object.AppKey, ref object.Ref, kept, changed bool) Outcome {
	outcome := Outcome{ObjectReference: ref, Kept: kept, Changed: changed, App: key}
	if key.Name != object.Unmanaged {
		outcome.Release = key.String()
	}
	return outcome
}

// verify lets the engine follow up on a change, and returns the outcomes that pass the check.
func (s *Session) verify(ctx context.Context, job job, outcomes []Outcome, check func(Outcome, *plan.Report) error) (done []Outcome, report *plan.Report, err error) {
	if s.DryRun {
		return outcomes, nil, nil
	}
	if _, report, err = s.converge(ctx, job); err != nil {
		return nil, nil, err
	}
	done, err = s.judge(outcomes, report, check)
	return done, report, err
}

// judge returns the outcomes that pass the check, with their states.
func (s *Session) judge(outcomes []Outcome, report *plan.Report, check func(Outcome, *plan.Report) error) (done []Outcome, err error) {
	for _, outcome := range outcomes {
		outcome.State = report.State(outcome.ObjectReference)
		failed := check(outcome, report)
		if err = errors.Join(err, failed); failed == nil {
			done = append(done, outcome)
		}
	}
	if err == nil && report != nil {
		for _, notice := range report.Notices {
			// What only waits is the controller's business, or something that this user may not read.
			if notice.Level != app.Waiting {
				s.Warn(notice.Message)
			}
		}
	}
	return done, err
}

func firstNotice(report *plan.Report) string {
	if report == nil || len(report.Notices) == 0 {
		return ""
	}
	return " " + report.Notices[0].Message
}

// inOrder names objects in a message.
func inOrder(refs []object.Ref) string {
	const most = 20
	return phrase.Some(slices.SortedFunc(slices.Values(refs), object.CompareRefs), most)
}
