package uninstall

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/adapters/fleet"
	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
)

// purge is Fleet's attempt to delete a namespace: for a source that is terminating, by an option of setter's.
type purge struct{ source, setter core.Ref }

// beingPurged finds the purges, by namespace.
func beingPurged(ctx context.Context, live *cluster.Live) (map[string]purge, error) {
	candidates, err := terminatingSources(ctx, live)
	if err != nil {
		return nil, fmt.Errorf("list Fleet's sources: %w", err)
	}
	purged := map[string]purge{}
	for _, p := range candidates {
		var namespace string
		whole, err := live.Fetch(ctx, p.setter)
		if whole != nil {
			namespace, err = fleet.Purges(whole)
		}
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", p.setter, err)
		}
		if namespace != "" {
			purged[namespace] = p
		}
	}
	return purged, nil
}

func terminatingSources(ctx context.Context, live *cluster.Live) (found []purge, err error) {
	repos, err := live.List(ctx, fleet.RepoKind, "", metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, repo := range repos {
		if repo.Deleting {
			found = append(found, purge{repo.Ref, repo.Ref})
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
				found = append(found, purge{op.Ref, bundle.Ref})
			}
		}
	}
	return found, nil
}

// namespaceOf names the Namespace with which the object goes, if any.
func namespaceOf(ref core.Ref) string {
	if ref.GroupKind() == core.NamespaceKind {
		return ref.Name
	}
	return ref.Namespace
}
