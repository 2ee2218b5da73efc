package flux

import (
	"context"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

var kustomizationKind = kustomizev1.GroupVersion.WithKind(kustomizev1.KustomizationKind).GroupKind()

const kustomizationApp = "kustomization"

func kustomizationKey(ref object.Ref) object.AppKey {
	return object.NewAppKey(kustomizationApp, ref.Namespace, ref.Name)
}

// kustomization is what Keeper needs of a Kustomization.
type kustomization struct {
	// content is empty for one that applies to another cluster.
	content           app.Content
	remote, suspended bool
	// prunesNothing and removalDeletesNothing are as in app.Parent.
	prunesNothing, removalDeletesNothing bool
	// working is true while it reconciles, and reconciled is when it last did.
	working    bool
	reconciled time.Time
	// requestedAt is zero unless its last request to reconcile is a time, as those of the flux command are.
	requestedAt time.Time
	// requested is true until it has answered that request.
	requested bool
	deletedAt *metav1.Time
	// refusal is the message of its last try, if Keeper's guard has made that fail. pruneRefused is true if that was in a prune.
	refusal          string
	pruneRefused     bool
	eventAnnotations map[string]string
}

var kustomizations = app.Source{Kind: kustomizationKind, Digest: func(u *unstructured.Unstructured) (app.Digest, error) {
	var ks kustomizev1.Kustomization
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &ks); err != nil {
		return app.Digest{}, err
	}
	request := ks.Annotations[meta.ReconcileRequestAnnotation]
	k := &kustomization{
		remote: ks.Spec.KubeConfig != nil, suspended: ks.Spec.Suspend, deletedAt: ks.DeletionTimestamp,
		prunesNothing: !ks.Spec.Prune, removalDeletesNothing: whyNothingGoesWith(&ks) != "",
		requested: request != "" && request != ks.Status.LastHandledReconcileAt, eventAnnotations: forEvents(ks.Annotations),
	}
	k.requestedAt, _ = time.Parse(time.RFC3339Nano, request) // any text is allowed there
	// kustomize-controller 1.9 begins each reconciliation by making Ready unknown, so the condition's time is that of the last.
	if ready := apimeta.FindStatusCondition(ks.Status.Conditions, meta.ReadyCondition); ready != nil {
		k.working, k.reconciled = ready.Status == metav1.ConditionUnknown, ready.LastTransitionTime.Time
		if ready.Status == metav1.ConditionFalse && app.IsRefusal(ready.Message) {
			k.refusal, k.pruneRefused = ready.Message, ready.Reason == meta.PruneFailedReason
		}
	}
	d := app.Digest{Value: k}
	if k.remote || ks.Status.Inventory == nil {
		return d, nil
	}
	refs, _ := inventoryOf(&ks) // Flux cannot act on an entry that is malformed either
	for _, ref := range refs {
		k.content.Entries = append(k.content.Entries, app.Entry{Ref: ref})
		if ref.GroupKind() == Kind && k.deletedAt == nil && !k.suspended {
			d.Concerns = append(d.Concerns, appliersOf(ref))
		}
	}
	k.content.Sort()
	return d, nil
}}

// Storage implements app.Tool.
func (Kustomizations) Storage() app.Storage {
	return app.ParentStorage(kustomizationApp, kustomizationKind)
}

// Read implements app.Tool.
func (Kustomizations) Read(ctx context.Context, from app.RecordReader, records []*object.Object) (app.App, error) {
	a, k, err := app.ReadParent(ctx, from, kustomizations, "Flux", records, func(k *kustomization) *app.Content { return &k.content })
	if k == nil {
		return a, err
	}
	a.Parent.PrunesNothing, a.Parent.RemovalDeletesNothing = k.prunesNothing, k.removalDeletesNothing
	if a.Detail, a.Parent.EventAnnotations = k, k.eventAnnotations; k.remote {
		a.Parent.NoteRemote("spec.kubeConfig")
	}
	return a, nil
}

// Complete implements app.Completer.
func (Kustomizations) Complete(_ context.Context, _ app.RecordReader, s *app.Snapshot, _ func(...object.Ref)) error {
	key := s.Key
	s.Signed = func(o *object.Object) bool { return kustomizationKey(kustomizationOf(o)) == key }
	return nil
}
