package engine

import (
	"context"
	"errors"
	"net/url"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
)

// failureTimeout bounds the report of a failure. The pass may have used up its own time.
const failureTimeout = 5 * time.Second

// Explain says why a pass has failed, in words that stay the same from one try to the next and quote no object.
func Explain(err error) string {
	if failed, ok := errors.AsType[*app.StepError](err); ok {
		return "Keeper cannot " + failed.Step + ": " + Explain(failed.Cause)
	}
	if _, unanswered := errors.AsType[*url.Error](err); unanswered || errors.Is(err, context.DeadlineExceeded) {
		return "the API server does not answer"
	}
	if errors.Is(err, app.ErrStale) {
		return "each try ends in a conflict, or in 404 NotFound"
	}
	return phrase.Cause(err)
}

// FailureNotice is what a failed pass means for its app.
func FailureNotice(err error) app.Notice {
	return app.Noticef(app.Waiting, "PassFailed", "%s. What is kept stays kept, and Keeper tries again.", Explain(err))
}

// ReportFailure makes the app's Retention, if it has one, unready for a failed pass.
// It changes only the conditions, and so works on a Retention whose spec does not decode.
func (e *Engine) ReportFailure(ctx context.Context, key object.AppKey, failure error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), failureTimeout)
	defer cancel()
	old, err := e.Cluster.RetentionWithoutSpec(ctx, key)
	if old == nil {
		return err
	}
	next := old.DeepCopy()
	setConditions(next, FailureNotice(failure))
	if equality.Semantic.DeepEqual(old.Status, next.Status) {
		return nil
	}
	status := map[string]any{"observedGeneration": next.Generation, "conditions": next.Status.Conditions}
	return e.Cluster.PatchStatus(ctx, e.Cluster.Tools().Digest(cluster.RetentionKind.GroupKind(), old), status, "status")
}
