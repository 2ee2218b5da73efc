// Package deleter finds the tools that are retrying a deletion which only a keep holds up. It only reads.
package deleter

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/adapters/fleet"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

// Purge is Fleet's attempt to delete a namespace: for a source that is terminating, by an option of setter's.
type Purge struct{ source, setter object.Ref }

// String names the purge, as the subject of a sentence.
func (p Purge) String() string { return "the removal of " + p.source.String() }

// Remedy says how to stop the purge.
func (p Purge) Remedy() string { return "Turn deleteNamespace off in " + p.setter.String() }

// Purges finds the purges, by namespace.
func Purges(ctx context.Context, live *cluster.Live) (map[string]Purge, error) {
	candidates, err := terminatingSources(ctx, live)
	if err != nil {
		return nil, fmt.Errorf("list Fleet's sources: %w", err)
	}
	purged := map[string]Purge{}
	for _, p := range candidates {
		var namespace string
		whole, err := live.Fetch(ctx, p.setter)
		if whole != nil {
			namespace, err = fleet.Purges(whole)
		}
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", p.setter, err)
		}
		if namespace != "" && !fleet.Exempt(namespace) {
			purged[namespace] = p
		}
	}
	return purged, nil
}

func terminatingSources(ctx context.Context, live *cluster.Live) (found []Purge, err error) {
	repos, err := live.List(ctx, fleet.RepoKind, "", metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, repo := range repos {
		if repo.Deleting {
			found = append(found, Purge{repo.Ref, repo.Ref})
		}
	}
	ops, err := live.List(ctx, fleet.HelmOpKind, "", metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, op := range ops {
		if !op.Deleting {
			continue
		}
		// Fleet 0.16 takes a HelmOp's options from its Bundle, which it deletes only after the namespace.
		bundles, err := live.List(ctx, fleet.BundleKind, op.Ref.Namespace, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, bundle := range bundles {
			if bundle.Labels[fleet.HelmOpLabel] == op.Ref.Name {
				found = append(found, Purge{op.Ref, bundle.Ref})
			}
		}
	}
	return found, nil
}
