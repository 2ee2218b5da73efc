package gitopsrig

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	cliutils "github.com/fluxcd/cli-utils/pkg/object"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/fluxrig"
)

// kustomizer stands in for source- and kustomize-controller. It tries once for each commit, change or request, and never by the clock.
type kustomizer struct {
	flux
	// build returns a Kustomization's objects at the newest commit.
	build func(context.Context, *kustomizev1.Kustomization) (objects []*unstructured.Unstructured, revision string, err error)
	tried sets.Set[attempt]
}

var errNoPath = errors.New("kustomization path not found")

type attempt struct {
	uid               types.UID
	generation        int64
	revision, request string
}

func (k *kustomizer) round(ctx context.Context) error {
	var all kustomizev1.KustomizationList
	err := k.s.Client.List(ctx, &all, client.InNamespace(k.home.NS))
	for _, ks := range all.Items {
		this := attempt{ks.UID, ks.Generation, k.head(), ks.Annotations[meta.ReconcileRequestAnnotation]}
		if k.tried.Has(this) || ks.Spec.KubeConfig != nil {
			continue
		}
		if failed := k.reconcile(ctx, &ks); failed != nil {
			err = errors.Join(err, failed)
		} else {
			k.tried = k.tried.Union(sets.New(this))
		}
	}
	return err
}

// reconcile returns only the errors that the Kustomization's status does not get.
func (k *kustomizer) reconcile(ctx context.Context, ks *kustomizev1.Kustomization) error {
	c, key := k.s.Client, client.ObjectKeyFromObject(ks)
	var stale []kustomizev1.ResourceRef
	if ks.Status.Inventory != nil && ks.Spec.Prune {
		stale = slices.Clone(ks.Status.Inventory.Entries)
	}
	if ks.DeletionTimestamp != nil {
		if refused, _ := k.prune(ctx, key, stale); len(refused) > 0 {
			return nil
		}
		controllerutil.RemoveFinalizer(ks, kustomizev1.KustomizationFinalizer)
		return c.Update(ctx, ks)
	}
	if bare := ks.DeepCopy(); controllerutil.AddFinalizer(ks, kustomizev1.KustomizationFinalizer) {
		if err := c.Patch(ctx, ks, client.MergeFrom(bare)); err != nil {
			return err
		}
	}
	before, inventory := client.MergeFrom(ks.DeepCopy()), &kustomizev1.ResourceInventory{Entries: []kustomizev1.ResourceRef{}}
	objects, revision, err := k.build(ctx, ks)
	if errors.Is(err, errNoPath) {
		conditions.MarkFalse(ks, meta.ReadyCondition, meta.ArtifactFailedReason, "%s", err)
		return c.Status().Patch(ctx, ks, before)
	} else if err != nil {
		return err
	}
	ks.Status.LastAttemptedRevision, ks.Status.LastHandledReconcileAt = revision, ks.Annotations[meta.ReconcileRequestAnnotation]
	for _, u := range objects {
		entry := kustomizev1.ResourceRef{ID: cliutils.UnstructuredToObjMetadata(u).String(), Version: u.GroupVersionKind().Version}
		inventory.Entries, stale = append(inventory.Entries, entry), slices.DeleteFunc(stale, func(old kustomizev1.ResourceRef) bool { return old.ID == entry.ID })
		err := fluxrig.Apply(ctx, c, key, u.DeepCopy())
		if apierrors.IsInvalid(err) && ks.Spec.Force {
			if refusal := c.Delete(ctx, u); refusal != nil {
				conditions.MarkFalse(ks, meta.ReadyCondition, meta.ReconciliationFailedReason, "%s immutable field detected, failed to delete object: %s", inMessage(u), refusal)
				return c.Status().Patch(ctx, ks, before)
			}
		}
		if err != nil {
			return err
		}
	}
	refused, err := k.prune(ctx, key, stale)
	if inventory.Entries = append(inventory.Entries, refused...); err != nil {
		conditions.MarkFalse(ks, meta.ReadyCondition, meta.PruneFailedReason, "%s", err)
	} else {
		ks.Status.LastAppliedRevision, ks.Status.ObservedGeneration = revision, ks.Generation
		conditions.MarkTrue(ks, meta.ReadyCondition, meta.ReconciliationSucceededReason, "Applied revision: %s", revision)
	}
	ks.Status.Inventory = inventory
	return c.Status().Patch(ctx, ks, before)
}

func (k *kustomizer) prune(ctx context.Context, key client.ObjectKey, entries []kustomizev1.ResourceRef) (refused []kustomizev1.ResourceRef, err error) {
	for _, entry := range entries {
		id, _ := cliutils.ParseObjMetadata(entry.ID) // this stand-in has written it
		live, failed := k.live(ctx, object.NewRef(id.GroupKind, id.Namespace, id.Name))
		if live != nil && fluxrig.Prunes(key, live) {
			if failed = client.IgnoreNotFound(k.s.Client.Delete(ctx, live)); failed != nil {
				failed = fmt.Errorf("%s delete failed: %w", inMessage(live), failed)
			}
		}
		if failed != nil {
			refused, err = append(refused, entry), errors.Join(err, failed)
		}
	}
	return refused, err
}

func inMessage(u *unstructured.Unstructured) string {
	return path.Join(u.GetKind(), u.GetNamespace(), u.GetName())
}
