package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/engine"
)

func (inv *Inventory) observe(ctx context.Context, recorded []object.AppKey, progress app.Progress) error {
	index := inv.findUnlisted()
	keys := slices.AppendSeq(recorded, maps.Keys(index))
	slices.SortFunc(keys, func(a, b object.AppKey) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	keys = slices.Compact(keys)
	settings := inv.Guard.Settings
	settings.Audit, settings.Include, settings.Exclude = false, nil, nil
	e := &engine.Engine{Cluster: inv.View, Settings: settings, Index: index, Thorough: true}
	progress.Add(len(keys))
	for _, key := range keys {
		snapshot, err := inv.observeOne(ctx, e, key)
		if err != nil {
			inv.skipped = append(inv.skipped, key)
		}
		switch {
		case errors.Is(err, app.ErrStale):
			inv.Unread = append(inv.Unread, fmt.Sprintf("%s: it changed meanwhile", key.Title()))
		case errors.Is(err, cluster.ErrMalformed), apierrors.IsForbidden(err) && inv.Namespace != "" && key.Namespace != inv.Namespace:
			inv.Unread = append(inv.Unread, fmt.Sprintf("%s: %s", key.Title(), phrase.Cause(err)))
		case err != nil:
			return fmt.Errorf("read %s: %w", key.Title(), err)
		default:
			inv.Apps = append(inv.Apps, &App{Snapshot: snapshot})
		}
		progress.Step()
	}
	return nil
}

// observeOne lists an app's records again if they have changed since the scan began.
func (inv *Inventory) observeOne(ctx context.Context, e *engine.Engine, key object.AppKey) (*app.Snapshot, error) {
	const tries = 5
	for try := 1; ; try++ {
		snapshot, err := e.Observe(ctx, key)
		if !errors.Is(err, app.ErrStale) || try == tries {
			return snapshot, err
		}
		records, err := inv.View.Live().Records(ctx, key)
		if err != nil {
			return nil, err
		}
		inv.View.Revisions[key] = records
	}
}

// unlisted is an engine.Index of the marked objects that lead to each app.
type unlisted map[object.AppKey][]object.Ref

func (s unlisted) Unlisted(key object.AppKey, _ bool) []object.Ref { return slices.Clone(s[key]) }
func (unlisted) Follow(object.AppKey, []object.Ref)                {}
func (unlisted) OwnedElsewhere(object.AppKey, *object.Object) bool { return false } // plan settles that

// findUnlisted has an entry for each app that an object or a Retention names.
func (inv *Inventory) findUnlisted() unlisted {
	found, claims := unlisted{}, map[string][]object.Ref{}
	var secrets []*object.Object
	for _, o := range inv.Objects {
		if key := (object.AppKey{Namespace: o.Ref.Namespace, Name: o.Ref.Name}); o.Ref.GroupKind() == cluster.RetentionKind.GroupKind() {
			found[key] = slices.Clip(found[key])
		}
		if key, ok := o.LeftBy(); ok {
			found[key] = slices.Clip(found[key])
		}
		if !o.HasKeepKeys() && inv.policies.Asking(object.Settings{}, o) == "" || o.Ref == object.Canary {
			continue
		}
		for _, key := range object.PossibleApps(o) {
			found[key] = append(found[key], o.Ref)
		}
		if key, ok := o.KeptIn(); ok {
			found[key] = slices.Clip(found[key])
		}
		if kind := o.Ref.GroupKind(); kind == object.ClaimKind {
			claims[o.Ref.Namespace] = append(claims[o.Ref.Namespace], o.Ref)
		} else if kind == object.SecretKind && o.KeptAsDependency() {
			secrets = append(secrets, o)
		}
	}
	// Without a Retention, nothing says to which app the claim of a kept Secret has gone.
	for _, secret := range secrets {
		if key := object.OwningApp(secret); !inv.Guard.Bound && !slices.ContainsFunc(found[key], func(ref object.Ref) bool { return ref.GroupKind() == object.ClaimKind }) {
			found[key] = append(found[key], claims[secret.Ref.Namespace]...)
		}
	}
	return found
}
