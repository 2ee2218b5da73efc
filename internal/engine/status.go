package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/plan"
)

// A status lists at most this much, so that it always fits into etcd.
const (
	maxListedObjects = 2000
	maxListedNotices = 50
	// These are bytes of JSON.
	roomForObjects, roomForDependencies = 500 << 10, 200 << 10
)

// settle ends a pass in which nothing was left to do: the Retention gets its status, or goes.
func (e *Engine) settle(ctx context.Context, result Result) error {
	old, report := result.Snapshot.Retention, result.Plan.Report
	switch {
	case old == nil:
		return nil
	case report == nil && len(old.Spec.Kept) == 0:
		err := e.Cluster.RemoveRetention(ctx, old)
		if e.Reporter == nil && apierrors.IsForbidden(err) {
			return nil // it holds nothing, and the controller will remove it
		}
		return app.InStep(err, "remove Retention %s", result.Snapshot.Key)
	case e.Reporter == nil:
		return nil
	case report == nil:
		report = &plan.Report{}
	}
	return e.report(ctx, result.Snapshot, report)
}

// settleIgnored ends a pass over an app that the settings leave out. Its Retention stays, for when they cover it again.
func (e *Engine) settleIgnored(ctx context.Context, s *app.Snapshot) error {
	if s.Retention == nil || e.Reporter == nil {
		return nil
	}
	last := s.Retention.Status
	return e.report(ctx, s, &plan.Report{
		Status: last.Release, Revision: last.Revision, Tool: last.Tool, Sealing: last.Sealing,
		Notices: []app.Notice{app.NotCoveredNotice(s.Key.Title())},
	})
}

// report writes the Retention's status, if that has changed.
func (e *Engine) report(ctx context.Context, s *app.Snapshot, report *plan.Report) error {
	old, next := s.Retention, withStatus(s.Retention, report)
	if equality.Semantic.DeepEqual(old.Status, next.Status) {
		return nil
	}
	if err := e.Cluster.WriteStatus(ctx, next); err != nil {
		return app.InStep(err, "write the status of Retention %s", s.Key)
	}
	e.warn(ctx, s, report.Notices[:len(next.Status.Notices)])
	return nil
}

func withStatus(old *v1alpha1.Retention, report *plan.Report) *v1alpha1.Retention {
	r := old.DeepCopy()
	r.Status = v1alpha1.RetentionStatus{
		Conditions: r.Status.Conditions,
		Release:    report.Status, Revision: report.Revision, Tool: report.Tool, Sealing: report.Sealing,
		Kept: report.Kept(), Objects: thoseThatFit(report.Objects, roomForObjects),
		Dependencies: thoseThatFit(report.Dependencies, roomForDependencies), Overrides: report.Overrides,
		Policies: report.Policies, LastSaved: report.LastSaved(),
	}
	for _, n := range report.Notices[:min(len(report.Notices), maxListedNotices)] {
		r.Status.Notices = append(r.Status.Notices, v1alpha1.Notice{Reason: n.Reason, Message: n.Message})
	}

	setConditions(r, summary(report))
	return r
}

// thoseThatFit returns the first objects, as many as there is room for.
func thoseThatFit(objects []v1alpha1.ObjectStatus, room int) []v1alpha1.ObjectStatus {
	for i, o := range objects {
		text, _ := json.Marshal(o) // it has only strings and times
		if room -= len(text); room < 0 || i == maxListedObjects {
			return objects[:i]
		}
	}
	return objects
}

// setConditions makes the conditions say one thing, of the present generation.
func setConditions(r *v1alpha1.Retention, top app.Notice) {
	r.Status.ObservedGeneration = r.Generation
	switch top.Level {
	case app.Stalled:
		conditions.MarkStalled(r, top.Reason, "%s", top.Message)
		conditions.MarkFalse(r, meta.ReadyCondition, top.Reason, "%s", top.Message)
	case app.Waiting:
		conditions.MarkReconciling(r, top.Reason, "%s", top.Message)
		conditions.MarkFalse(r, meta.ReadyCondition, top.Reason, "%s", top.Message)
	case app.Advice:
		conditions.Delete(r, meta.StalledCondition)
		conditions.Delete(r, meta.ReconcilingCondition)
		conditions.MarkTrue(r, meta.ReadyCondition, top.Reason, "%s", top.Message)
	}
}

// summary is the one thing that the Ready condition says.
func summary(report *plan.Report) app.Notice {
	if len(report.Notices) > 0 && report.Notices[0].Level > app.Advice {
		return report.Notices[0]
	}
	for _, o := range slices.Concat(report.Objects, report.Dependencies) {
		if o.State == v1alpha1.StatePending || o.State == v1alpha1.StateUnknown {
			return app.Noticef(app.Waiting, meta.ProgressingReason, "Keeper has yet to act on %s.", o.ObjectReference)
		}
	}
	message := fmt.Sprintf("%d objects are kept.", report.Kept())
	if report.Kept() == 1 {
		message = "1 object is kept."
	}
	if len(report.Notices) > 0 {
		message += " " + report.Notices[0].Message
	}
	return app.Notice{Level: app.Advice, Reason: "Holding", Message: message}
}
