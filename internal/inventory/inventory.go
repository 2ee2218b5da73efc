// Package inventory looks at every app of a namespace or a cluster at once, through
// the controller's own engine. It only reads, and needs nothing installed.
package inventory

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/policy"
)

// Inventory is one look at a namespace or a cluster.
type Inventory struct {
	// Namespace is empty for the whole cluster.
	Namespace string
	View      *cluster.Listing
	Guard     object.Guard
	// Apps come in order. They include those of which only objects or a Retention are left.
	Apps []*App
	// Objects are those of the namespace, and the cluster-scoped ones of its apps.
	Objects []*object.Object
	// Scanned are those, and all other cluster-scoped objects.
	Scanned []*object.Object
	// Unread has one sentence for each thing that could not be read.
	Unread []string
	// PassedOver has those that PassOverUnrelated has taken out.
	PassedOver []string

	policies *policy.Set
	// allRecords is true if Helm's records could be listed in every namespace.
	allRecords bool
	// skipped are the apps that could not be read.
	skipped []object.AppKey
	// undecoded are the apps that exist, but whose newest record does not say where they install.
	undecoded []*App
	existing  map[object.AppKey]bool
	owners    map[object.Ref]*App
	listers   map[object.Ref][]*App
}

// Take reads a namespace or, if that is empty, the whole cluster.
func Take(ctx context.Context, client cluster.Cluster, namespace string, progress app.Progress) (*Inventory, error) {
	inv := &Inventory{Namespace: namespace, View: client.Listing(namespace)}
	if err := inv.readGuard(ctx); err != nil {
		return nil, err
	}
	records, err := inv.findRecords(ctx)
	if err != nil {
		return nil, err
	}
	scan := inv.View.Everything(ctx, progress)
	inv.Scanned, inv.Unread = scan.Objects, append(inv.Unread, scan.Unread...)
	for _, o := range scan.Objects {
		if namespace == "" || o.Ref.Namespace == namespace || object.OwningApp(o).Namespace == namespace {
			inv.Objects = append(inv.Objects, o)
		}
	}
	if err := inv.observe(ctx, inv.chooseRecords(ctx, records, progress), progress); err != nil {
		return nil, err
	}
	inv.plan()
	inv.noteExisting()
	inv.noteGaps()
	return inv, ctx.Err()
}

// readGuard does not try the guard, since even a dry run of a deletion is more than a reader should send.
func (inv *Inventory) readGuard(ctx context.Context) (err error) {
	if inv.Guard, err = guard.Read(ctx, inv.View); err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	inv.noteUnread("the guard", inv.Guard.Assumed)
	inv.policies = policy.Read(ctx, inv.View, inv.Namespace) // the engine tells of what cannot be read
	inv.Guard.Policies = inv.policies
	return nil
}

// findRecords looks in every namespace if it may, because a tool can store an app away from its objects.
func (inv *Inventory) findRecords(ctx context.Context) ([]*object.Object, error) {
	records, err := inv.View.FindRecords(ctx, "", "")
	if inv.allRecords = err == nil; apierrors.IsForbidden(err) && inv.Namespace != "" {
		inv.Unread = append(inv.Unread, recordsElsewhere)
		records, err = inv.View.FindRecords(ctx, inv.Namespace, "")
	}
	if apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("you need the right to list Secrets and ConfigMaps, in which Helm stores its releases: %w", err)
	}
	return records, err
}

// Owner returns the app that answers for the object, or nil.
func (inv *Inventory) Owner(ref object.Ref) *App { return inv.owners[ref] }

// Listers returns the apps, uninstalled ones aside, whose newest manifest has the object.
func (inv *Inventory) Listers(ref object.Ref) []*App { return inv.listers[ref] }
