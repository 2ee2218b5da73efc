package preview

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/suggest"
	"keeper.dev/keeper/internal/terminal"
)

// OfRelease previews `helm uninstall`. The progress bar may be nil.
func OfRelease(ctx context.Context, client cluster.Cluster, key object.AppKey, progress *terminal.Progress) (*Result, error) {
	r, target := newReader(ctx, client, progress), releaseRef(key)
	// The first round reads the release beside the rest, so a wrong name shows only after it.
	_, wanted := follow(r.facts, target)
	r.serve(ctx, wanted)
	switch found := r.facts.releases[key]; {
	case found.Release == nil:
		return nil, fmt.Errorf("the records of %s, which are Secrets or ConfigMaps, cannot be read: %s", target, found.unread)
	case found.Head() == nil:
		return nil, r.noRelease(ctx, target)
	}
	return r.preview(ctx, target)
}

// OfObject previews `kubectl delete`. The progress bar may be nil.
func OfObject(ctx context.Context, client cluster.Cluster, target object.Ref, progress *terminal.Progress) (*Result, error) {
	r := newReader(ctx, client, progress)
	switch l := r.list(ctx, placeOf(target)); {
	case l.unread != "":
		return nil, fmt.Errorf("%s cannot be listed: %s", target, l.unread)
	case l.byRef[target] == nil:
		all, _ := r.live.List(ctx, target.GroupKind(), "", metav1.ListOptions{}) // only for a hint
		var refs []object.Ref
		for _, o := range slices.Concat(l.objects, all) {
			refs = append(refs, o.Ref)
		}
		return nil, absent(target, refs)
	}
	return r.preview(ctx, target)
}

func (r *reader) preview(ctx context.Context, target object.Ref) (*Result, error) {
	for ctx.Err() == nil {
		if result, wanted := follow(r.facts, target); !r.serve(ctx, wanted) {
			return result, nil
		}
	}
	return nil, ctx.Err()
}

func (r *reader) noRelease(ctx context.Context, target object.Ref) error {
	// These serve only a hint.
	beside, _ := r.live.FindRecords(ctx, target.Namespace, "")
	namesakes, _ := r.live.FindRecords(ctx, "", target.Name)
	var refs []object.Ref
	for _, record := range slices.Concat(beside, namesakes) {
		key, _, _ := helm.RecordOf(record)
		refs = append(refs, releaseRef(key))
	}
	return absent(target, refs)
}

// absent names the nearest matches in the target's namespace, or else the namespaces that have its name.
func absent(target object.Ref, existing []object.Ref) error {
	var names, namespaces []string
	for _, ref := range existing {
		if ref.Namespace == target.Namespace {
			names = append(names, ref.Name)
		} else if ref.Name == target.Name && !slices.Contains(namespaces, "-n "+ref.Namespace) {
			namespaces = append(namespaces, "-n "+ref.Namespace)
		}
	}
	hint := suggest.Hint(target.Name, names)
	if hint == "" && len(namespaces) > 0 {
		hint = "; did you mean " + strings.Join(namespaces[:min(3, len(namespaces))], " or ") + "?"
	}
	return fmt.Errorf("%s does not exist%s", target, hint)
}
