package flux

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// describeGone looks for what follows an uninstalled release whose HelmRelease
// is gone: a Kustomization that should bring it back, or the same app under another name.
func describeGone(ctx context.Context, cache app.Reader, parent *helm.Parent, ref object.Ref, release *helm.Release) {
	appliers, err := cache.Read(ctx, kustomizations, appliersOf(ref))
	if err != nil {
		parent.NoticesIfKept = append(parent.NoticesIfKept, app.Noticef(app.Advice, "KustomizationsUnreadable",
			"Kustomizations cannot be read: %s. If one still applies %s, that comes back only at its next interval.", phrase.Cause(err), ref))
	}
	memory := release.Memory()
	if len(appliers)+len(memory.ParentTraits) == 0 {
		return
	}
	var deletion v1alpha1.Deletion
	if memory.ParentDeletion != nil {
		deletion = *memory.ParentDeletion
	}
	if deletion.Ended == nil || deletion.Ended.After(release.Now.Add(clockSkew)) {
		// No Kustomization is woken until this is stored, or each pass would wake it again.
		deletion.Ended = &metav1.MicroTime{Time: release.Now.Truncate(time.Microsecond)}
	} else {
		parent.WakeUps = wakeUps(appliers, ref, deletion, release.Now)
	}
	parent.Deletion = &deletion
	if found := lookalike(ctx, cache, memory.ParentTraits, deletion); found != nil {
		parent.Successor, parent.SuccessorSince = new(found.Value.(helmRelease).wanted), found.Object.Created.Time
	}
}
