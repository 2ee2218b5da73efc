package graph

import (
	"context"
	"time"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
)

// ReadHold returns the trash's hold as the cluster has it now. A policy whose binding cannot be seen is unknown, since it may hold nothing.
func ReadHold(ctx context.Context, client cluster.Cluster, state object.Guard) cascade.Hold {
	hold := cascade.Hold{Policy: guard.PolicyRef(guard.HoldName), Binding: guard.BindingRef(guard.HoldName), Now: time.Now()}
	rules, err := guard.ReadHold(ctx, client)
	switch {
	case err != nil && state.Installed:
		hold.Unread = phrase.Cause(err)
	case rules.Exists():
		if _, err := client.Get(ctx, hold.Binding); err == nil || cluster.LookAt(ctx, client, hold.Binding).Object != nil {
			hold.Rules = rules
		} else {
			hold.Unread = "for its binding " + phrase.Cause(err)
		}
	}
	return hold
}

// WithHold makes the answers count on the trash. Without it, a disk goes with its claim as in a cluster without Keeper.
func (r *Reader) WithHold(hold cascade.Hold) *Reader {
	r.graph.Hold = hold
	return r
}
