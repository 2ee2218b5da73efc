package install

import (
	"context"
	"fmt"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/policy"
)

// Effects are what new settings do to the keeps of a cluster.
type Effects struct {
	// Begun are the objects whose deletion nothing refuses now, and something will.
	Begun []BegunKeep
	// Ended are the keeps that hold now, and that the new settings put at stake.
	Ended []EndedKeep
	// Unread says what could not be searched.
	Unread []string
	// Narrower is true if the new settings can end a keep, so that Unread may hide one.
	Narrower bool
}

// BegunKeep is an object, and the policy that selects it if no mark or tag keeps it.
type BegunKeep struct {
	Object *object.Object
	Policy string
}

// EndedKeep is a kept object, the flag whose new value puts it at stake, and the policy that keeps it if no mark or tag does.
type EndedKeep struct {
	Object       *object.Object
	Flag, Policy string
}

// Survey finds what the next settings change. present is nil if the cluster has no guard.
func Survey(ctx context.Context, client cluster.Cluster, present *object.Settings, next object.Settings, progress app.Progress) Effects {
	enforced := present != nil && !present.Audit
	// The guard of another version may count other marks. What it counts, its controller has tagged.
	sameMarks := enforced && guard.CountsSameMarks(ctx, client)
	holds := func(o *object.Object) bool { return enforced && present.Guards(o) && (sameMarks || o.Tagged()) }
	policies := policy.Read(ctx, client, "") // the survey tells if their kinds cannot be listed
	newPolicy := func(o *object.Object) string {
		if enforced && policies.Guarding(*present, o) != "" {
			return ""
		}
		return policies.Asking(next, o)
	}
	registered, unread := guard.ReadRegister(ctx, client)
	// While the controller is down, a policy's rule or the register may be all that keeps an object.
	keptNow := func(o *object.Object) bool {
		return enforced && (present.Guards(o) || policies.Guarding(*present, o) != "" || registered(o))
	}
	var changes []narrowing
	if enforced {
		changes = narrowings(client.Tools(), *present, next)
	}
	found := client.Live().Survey(ctx, progress, func(o *object.Object) bool {
		return next.Guards(o) || keptNow(o) || newPolicy(o) != "" || isRetention(o)
	})
	effects := Effects{Unread: append(found.Unread, unread...), Narrower: len(changes) > 0}
	var remembered map[object.Ref]v1alpha1.RememberedKeep
	if effects.Narrower {
		remembered = effects.readRemembered(ctx, client, found.Objects)
	}
	for _, o := range found.Objects {
		flag := ""
		if keptNow(o) {
			flag = endedBy(changes, keep{o, remembered[o.Ref]})
		}
		switch {
		case flag != "" && present.Guards(o):
			effects.Ended = append(effects.Ended, EndedKeep{Object: o, Flag: flag})
		case flag != "":
			effects.Ended = append(effects.Ended, EndedKeep{o, flag, policies.Guarding(*present, o)})
		case holds(o):
		case next.Guards(o):
			effects.Begun = append(effects.Begun, BegunKeep{Object: o})
		case newPolicy(o) != "":
			effects.Begun = append(effects.Begun, BegunKeep{o, newPolicy(o)})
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
