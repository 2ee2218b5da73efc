package helm

import (
	"fmt"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/plan"
)

// planner makes Helm's part of one plan.
type planner struct {
	*Release
	verdicts *decide.Decision
	sealing  sealing
	removal  removal
}

// Plan implements plan.ToolPlanner.
func (r *Release) Plan(d *decide.Decision) plan.ToolPlan {
	p := &planner{Release: r, verdicts: d}
	p.sealing = p.chooseSealing()
	p.removal = p.assessRemoval()
	part := plan.ToolPlan{
		Seal: slices.Concat(p.sealCopy(), p.editRecords()), Finish: p.finish(), Objects: p.objects(),
		Due: p.sealDue(), Sealing: v1alpha1.SealEarly, LastSeal: p.sealing.last, DeployedRecord: p.deployedRecord(),
		Notices: p.removalNotices(), NoticesIfKept: p.recordNotices(), NoticesIfNoneKept: p.postponedNotices(),
		IfUnreadable: fmt.Sprintf("Marked objects of release %s are guarded but not sealed, so an uninstall will be refused; see docs/limits.md.", p.Key),
	}
	if p.sealing.late {
		part.Sealing = v1alpha1.SealLate
	}
	if p.awaitsDeletion() {
		part.Due = p.Parent.Uninstall.WaitsUntil
	}
	if p.Parent.Explain != nil {
		part.Notices = append(part.Notices, p.Parent.Explain(d)...)
	}
	return part
}

// uneditable says why the API server or Keeper has just refused to store an edit of the record.
func (p *planner) uneditable(r *Record) string { return p.Refused[r.Object.Ref] }
