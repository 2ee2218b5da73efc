package flux

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/pkg/apis/meta"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

// A Kustomization skips what has its marker, which comes with the tag. This file is for when the guard has refused it all the same.

// stuckAfter is how long a Kustomization may take over its deletion before it is taken to have been refused. Its status does not tell.
const stuckAfter = 2 * time.Second

// Plan implements plan.ToolPlanner.
func (k *kustomization) Plan(d *decide.Decision) (p plan.ToolPlan) {
	if k.remote || k.suspended {
		return p
	}
	if p.Notices = k.replacements(d); k.working {
		p.Notices = d.StandingReplacements()
	}
	kept := slices.DeleteFunc(slices.Clone(d.Verdicts), func(v *decide.Verdict) bool { return v.Outcome != decide.Keep || v.Entry == nil || !d.Signed(v.Object) })
	if len(kept) == 0 || slices.ContainsFunc(kept, func(v *decide.Verdict) bool { return !says(v.Object, "prune", "disabled") }) {
		return p
	}
	due := false
	if k.deletedAt == nil {
		named := func(v *decide.Verdict) bool { return strings.Contains(k.refusal, inMessage(v.Ref)+" ") }
		due = k.pruneRefused && !k.requested && slices.ContainsFunc(kept, named)
	} else if stuckAt := k.deletedAt.Add(stuckAfter); d.Now.Before(stuckAt) {
		p.Due = stuckAt
	} else {
		due = k.requestedAt.Before(stuckAt)
	}
	if due {
		// Its own next try may be an hour away.
		patch := object.Patch{Object: d.Parent.Object, Purpose: object.PurposeWake, Manager: object.TagManager,
			Message: fmt.Sprintf("Flux can now skip what is kept. Keeper has asked %s to try again.", d.Parent.Name)}
		patch.Set(object.Annotation(meta.ReconcileRequestAnnotation), d.Now.UTC().Format(time.RFC3339Nano))
		p.Finish = plan.AppendPatches(nil, patch)
	}
	return p
}

// inMessage names an object as Flux's messages do.
func inMessage(ref object.Ref) string { return path.Join(ref.Kind, ref.Namespace, ref.Name) }

var refusedReplacement = regexp.MustCompile(`(\w+)/(?:([^\s/]+)/)?([^\s/]+)` + recreateRefused)

// replacements tells of the object that the last try was not allowed to replace. At a first apply, the inventory does not have it.
func (k *kustomization) replacements(d *decide.Decision) []app.Notice {
	parts := refusedReplacement.FindStringSubmatch(k.refusal)
	if parts == nil {
		return nil
	}
	ref := object.Ref{Kind: parts[1], Namespace: parts[2], Name: parts[3]}
	if i := slices.IndexFunc(d.Verdicts, func(v *decide.Verdict) bool { return inMessage(v.Ref) == inMessage(ref) }); i >= 0 {
		ref = d.Verdicts[i].Ref
	}
	return []app.Notice{app.ReplacementNotice("Flux", ref, "force")}
}
