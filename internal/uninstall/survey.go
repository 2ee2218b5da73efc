// Package uninstall takes Keeper out of a cluster. Each step can be repeated after an interruption.
package uninstall

import (
	"cmp"
	"context"
	"errors"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/graph"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/policy"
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
	state, err := guard.Read(ctx, client.Live())
	if err != nil && !errors.Is(err, guard.ErrDamaged) {
		return nil, nil, err
	}
	state.Policies = policy.Read(ctx, client, "") // the survey tells if their kinds cannot be listed
	registered, unread := guard.ReadRegister(ctx, client)
	found := client.Live().Survey(ctx, progress, func(o *object.Object) bool {
		return state.Settings.Guards(o) || state.KeptByPolicy(o) != "" || registered(o)
	})
	retries := graph.Ask(ctx, graph.New(client, state, nil).WholeCluster(), func(g *cascade.Graph) (all [][]cascade.Retry) {
		for _, o := range found.Objects {
			all = append(all, g.RetriesAround(o, restore))
		}
		return all
	})
	unread = append(found.Unread, unread...)
	for i, o := range found.Objects {
		keep := Keep{Ref: o.Ref, KeptBy: keptBy(state, o)}
		for _, retry := range retries[i] {
			if retry.Who == "" && len(unread) == 0 {
				unread = []string{retry.Detail}
			}
			// A deleter that has paused, or cannot be read, counts too.
			if keep.Deleter == "" {
				keep.Deleter, keep.Remedy = retry.Who, retry.Remedy
			}
		}
		keeps = append(keeps, keep)
	}
	return keeps, unread, nil
}

func keptBy(guard object.Guard, o *object.Object) string {
	if marks := guard.Settings.Marks(o); len(marks) > 0 {
		return marks[0].String()
	}
	if source := o.Annotations[object.KeptForKey]; source != "" {
		return phrase.OneLine(source)
	}
	return cmp.Or(guard.KeptByPolicy(o), "Keeper's tag")
}
