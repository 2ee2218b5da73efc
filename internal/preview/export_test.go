package preview

import (
	"context"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/graph"
)

// OfProposal is OfCheckout for a change that has been built already.
func OfProposal(ctx context.Context, client cluster.Cluster, p cascade.Proposal) Preview {
	return graph.Ask(ctx, newReader(ctx, client, p.Target.Namespace, nil).Broadly(), func(g *cascade.Graph) Preview { return Preview{Result: g.Apply(p), OfChange: true} })
}
