package request

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/inventory"
	"keeper.dev/keeper/internal/suggest"
	"keeper.dev/keeper/internal/terminal"
)

// move is the adoption of one object.
type move struct {
	helm.Handover
	object *object.Object
	// from answers for the object so far, and may be nil. into is the key under which the new release will.
	from *inventory.App
	into object.AppKey
	// listers are the other releases whose manifests have the object, or may.
	listers []*inventory.App
}

// inventory reads each namespace once, and for the empty one the whole cluster.
// Objects that only their chart keeps are in no Retention, so nothing less finds them.
func (a *adoption) inventory(ctx context.Context, namespace string) (inv *inventory.Inventory, err error) {
	if a.inventories[namespace] == nil {
		progress := terminal.NewProgress(a.Screen, "Reading")
		defer progress.Close()
		if a.inventories[namespace], err = inventory.Take(ctx, a.Client, namespace, progress); err != nil {
			return nil, err
		}
	}
	return a.inventories[namespace], nil
}

// gather finds the objects: those named, and the kept ones of the releases named.
func (a *adoption) gather(ctx context.Context, targets Targets) error {
	apps := targets.Releases
	targets.Releases = nil // of a release that is gone, locate may find no trace
	// A parent takes its own app along to another, but no release can have one that way.
	found, err := a.locate(ctx, targets, a.to.IsRelease())
	if err != nil {
		return err
	}
	a.others.from = found // which also has the parents under those that were named
	for _, o := range found.objects {
		if err := a.add(ctx, o); err != nil {
			return err
		}
	}
	apps = slices.Concat(apps, found.apps)
	for _, key := range apps {
		if err := a.gatherRelease(ctx, key, found.filter); err != nil {
			return err
		}
	}
	if len(a.moves) == 0 && len(apps) > 0 {
		return fmt.Errorf("%s keeps no such object; keep what is to move with keeper keep, or name the objects", apps[0].Title())
	}
	slices.SortStableFunc(a.moves, func(x, y *move) int { return cmp.Compare(stage(x), stage(y)) })
	return nil
}

func (a *adoption) gatherRelease(ctx context.Context, key object.AppKey, filter app.Rule) error {
	inv, err := a.inventory(ctx, key.Namespace)
	if err != nil {
		return err
	}
	var names []string
	for _, r := range inv.Apps {
		if r.Key.Name != object.Unmanaged && (r.Key.Namespace == key.Namespace || r.Named().Namespace == key.Namespace) {
			names = append(names, r.Key.Name)
		}
	}
	if !slices.Contains(names, key.Name) {
		if inv.Skipped(key.Name) {
			return unreadRelease(key)
		}
		return fmt.Errorf("there is no %s, and no kept object of it%s", key.Title(), suggest.Hint(key.Name, names))
	}
	for _, k := range inv.Kept() {
		if k.Of != nil && (k.Of.Key == key || k.Of.Named() == key) && filter.Matches(k.ObjectReference, k.Object.Labels) {
			if err := a.add(ctx, k.Object); err != nil {
				return err
			}
		}
	}
	return nil
}

func unreadRelease(key object.AppKey) error {
	return fmt.Errorf("release %s may still be installed, but its records could not be read. Run this again, as someone who may read Secrets and ConfigMaps in all namespaces", key)
}

// add goes by the whole cluster for a cluster-scoped object, which a release of any namespace may list.
func (a *adoption) add(ctx context.Context, o *object.Object) error {
	if a.moving(o.Ref) {
		return nil
	}
	inv, err := a.inventory(ctx, o.Ref.Namespace)
	if err != nil {
		return err
	}
	named, _ := o.App()
	if named != a.to && inv.Unseen(o) {
		return fmt.Errorf("%s cannot move: %w", o.Ref, unreadRelease(named))
	}
	m := &move{object: o, from: inv.Owner(o.Ref), into: a.to, Handover: helm.Handover{To: a.to}}
	if namespace := o.Ref.Namespace; namespace != "" && namespace != a.to.Namespace && a.to.IsRelease() {
		// A release answers for another namespace's object only once it lists it.
		m.into = object.AppKey{Namespace: namespace, Name: object.Unmanaged}
	}
	for _, r := range inv.Apps {
		listed := slices.Contains(inv.Listers(o.Ref), r)
		switch {
		case r.Named() == a.to && listed:
			m.into = r.Key
		case r.Named() == a.to:
		case listed, r.MayList(o):
			m.listers = append(m.listers, r)
		}
	}
	traced := m.from != nil && m.from.Key.Name != object.Unmanaged && m.from.Entry(o.Ref) == nil
	m.Derived = len(inv.Listers(o.Ref))+len(o.Pruners()) == 0 && (o.LooksTemplated() || traced && (o.IsClaimOfNoApp() || m.from.Objects[o.Ref].MadeFor != nil))
	a.moves = append(a.moves, m)
	return nil
}

// stage puts workloads before their claims, and claims before the Secrets that are kept for them.
func stage(m *move) int {
	return slices.Index([]string{object.ClaimKind.String(), object.SecretKind.String()}, m.object.Ref.GroupKind().String())
}

func (a *adoption) moving(ref object.Ref) bool {
	return slices.ContainsFunc(a.moves, func(m *move) bool { return m.object.Ref == ref })
}
