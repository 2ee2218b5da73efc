// Package uninstall takes Keeper out of a cluster. Each step can be repeated after an interruption.
package uninstall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"keeper.dev/keeper/adapters/argocd"
	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/deleter"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/request"
)

// Keep is an object that the guard protects.
type Keep struct {
	object.Ref
	// KeptBy is its mark, or what else asked for the keep.
	KeptBy string `json:"keptBy"`
	// Deleter names what may be trying to delete it now, and would succeed once Keeper is gone.
	Deleter string `json:"deleter,omitempty"`
	// Remedy says how to stop the deleter, if Keeper's controller will not.
	Remedy string `json:"-"`
}

// Survey lists the keeps that will no longer hold, and the kinds that could not be searched.
func Survey(ctx context.Context, client cluster.Cluster, restore bool, progress app.Progress) (keeps []Keep, unread []string, err error) {
	settings, err := guard.Installed(ctx, client)
	if err != nil && !errors.Is(err, guard.ErrDamaged) {
		return nil, nil, err
	}
	if settings == nil {
		settings = &object.Settings{}
	}
	live := client.Live()
	records, err := live.FindRecords(ctx, "", "")
	if err != nil {
		return nil, nil, err
	}
	dying, err := beingUninstalled(ctx, client, records)
	if err != nil {
		return nil, nil, err
	}
	purged, err := deleter.Purges(ctx, live)
	if err != nil {
		return nil, nil, err
	}
	found := live.Survey(ctx, progress, settings.Guards)
	awaitedByForce := request.AwaitedByForce(client)
	for _, o := range found.Objects {
		pruner, _ := deleter.PrunedBy(ctx, live, o, restore) // one that cannot be read counts
		keep := Keep{Ref: o.Ref, KeptBy: keptBy(*settings, o), Deleter: cmp.Or(dying[o.Ref], pruner)}
		if awaitedByForce(ctx, o) {
			keep.Deleter, keep.Remedy = "a Kustomization with force on", "Turn force off or undo the change in Git"
		}
		if p, doomed := purged[namespaceOf(o.Ref)]; doomed {
			keep.Deleter, keep.Remedy = p.String(), p.Remedy()
		}
		if keep.Deleter == "" && ownerless(ctx, live, o) {
			keep.Deleter = "the garbage collector"
		}
		// Argo CD goes on tracking an object that has left Git, and prunes it once the marker is off.
		if keep.Deleter == "" && restore && slices.ContainsFunc(o.Pruners(), func(p object.Pruning) bool { return p.Dialect == argocd.Dialect && p.Tagged }) {
			keep.Deleter, keep.Remedy = "Argo CD", "Set its sync option Prune=false yourself"
		}
		keeps = append(keeps, keep)
	}
	return keeps, found.Unread, nil
}

func keptBy(settings object.Settings, o *object.Object) string {
	if marks := settings.Marks(o); len(marks) > 0 {
		return marks[0].String()
	}
	if source := o.Annotations[object.KeptForKey]; source != "" {
		return phrase.OneLine(source)
	}
	return "Keeper's tag"
}

// beingUninstalled names, for each object that an unfinished uninstall lists, that uninstall.
func beingUninstalled(ctx context.Context, client cluster.Cluster, records []*object.Object) (map[object.Ref]string, error) {
	dying := map[object.Ref]string{}
	for _, o := range records {
		if helm.UnreadRecord(o).Status != record.StatusUninstalling {
			continue
		}
		record, err := helm.In(client.Tools()).ReadRecord(ctx, client, o)
		if err != nil && !errors.Is(err, app.ErrStale) {
			return nil, err
		}
		key, _, _ := helm.RecordOf(o)
		for _, doc := range documents(client, record) {
			dying[doc.Ref] = fmt.Sprintf("the uninstall of release %s", key)
		}
	}
	return dying, nil
}

// ownerless reports whether the object has owners, and none that is known to be alive.
func ownerless(ctx context.Context, live *cluster.Live, o *object.Object) bool {
	for _, owner := range o.Owners {
		ref := live.Scoped(object.OwnerRef(o, owner))
		if seen := cluster.LookAt(ctx, live, ref).Object; seen != nil && seen.UID == owner.UID && !seen.Deleting {
			return false
		}
	}
	return len(o.Owners) > 0
}

// namespaceOf names the Namespace with which the object goes, if any.
func namespaceOf(ref object.Ref) string {
	if ref.GroupKind() == object.NamespaceKind {
		return ref.Name
	}
	return ref.Namespace
}
