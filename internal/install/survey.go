package install

import (
	"context"
	"fmt"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
)

// Effects are what new settings do to the keeps of a cluster.
type Effects struct {
	// Begun are the objects that the guard does not hold now, and will.
	Begun []*object.Object
	// Ended are the keeps that hold now, and that the new settings put at stake.
	Ended []EndedKeep
	// Unread says what could not be searched.
	Unread []string
	// Narrower is true if the new settings can end a keep, so that Unread may hide one.
	Narrower bool
}

// EndedKeep is a kept object, and the flag whose new value puts it at stake.
type EndedKeep struct {
	Object *object.Object
	Flag   string
}

// Survey finds what the next settings change. present is nil if the cluster has no guard.
func Survey(ctx context.Context, client cluster.Cluster, present *object.Settings, next object.Settings, progress app.Progress) Effects {
	enforced := present != nil && !present.Audit
	holds := func(o *object.Object) bool { return enforced && present.Guards(o) }
	var changes []narrowing
	if enforced {
		changes = narrowings(client.Tools(), *present, next)
	}
	found := client.Live().Survey(ctx, progress, func(o *object.Object) bool { return next.Guards(o) || holds(o) || isRetention(o) })
	effects := Effects{Unread: found.Unread, Narrower: len(changes) > 0}
	var remembered map[object.Ref]v1alpha1.RememberedKeep
	if effects.Narrower {
		remembered = effects.readRemembered(ctx, client, found.Objects)
	}
	for _, o := range found.Objects {
		if holds(o) {
			if flag := endedBy(changes, keep{o, remembered[o.Ref]}); flag != "" {
				effects.Ended = append(effects.Ended, EndedKeep{o, flag})
			}
		} else if next.Guards(o) {
			effects.Begun = append(effects.Begun, o)
		}
	}
	return effects
}

func isRetention(o *object.Object) bool {
	return o.Ref.GroupKind() == cluster.RetentionKind.GroupKind()
}

// readRemembered gathers what the Retentions among the objects remember.
func (e *Effects) readRemembered(ctx context.Context, client cluster.Cluster, objects []*object.Object) map[object.Ref]v1alpha1.RememberedKeep {
	remembered, view := map[object.Ref]v1alpha1.RememberedKeep{}, client.Listing("")
	for _, o := range objects {
		if !isRetention(o) {
			continue
		}
		retention, err := view.Retention(ctx, object.AppKey{Namespace: o.Ref.Namespace, Name: o.Ref.Name})
		if err != nil {
			e.Unread = append(e.Unread, fmt.Sprintf("%s: %s", o.Ref, phrase.Cause(err)))
		}
		if retention != nil {
			for _, kept := range retention.Spec.Kept {
				remembered[kept.ObjectReference] = kept
			}
		}
	}
	return remembered
}
