// Package preview is `keeper preview`: it asks the cascade what a deletion or a change would take, and shows the answer. It only reads.
package preview

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/fanout"
	"keeper.dev/keeper/internal/graph"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/policy"
	"keeper.dev/keeper/internal/suggest"
	"keeper.dev/keeper/internal/terminal"
)

// mostNamed bounds the things that one sentence names.
const mostNamed = 6

// Preview is what one deletion would do.
type Preview struct {
	*cascade.Result
	// TargetIsParent is true if the target only drives others, so that its own deletion loses nothing.
	TargetIsParent bool `json:"-"`
	// OfChange is true if it is not the target's deletion, but a change of what that applies.
	OfChange bool `json:"-"`
	// followed is true if it is of what a parent in another cluster removes in this one.
	followed bool
}

func newReader(ctx context.Context, client cluster.Cluster, namespace string, progress *terminal.Progress) *graph.Reader {
	state, _ := guard.Read(ctx, client.Live()) // what it assumes shows in the result
	if state.Enforced() {
		state.Policies = policy.Read(ctx, client, namespace)
	}
	return graph.New(client, state, progress).WithHold(graph.ReadHold(ctx, client.Live(), state))
}

// OfApp previews the removal of an app with its tool's command, such as `helm uninstall`. The progress bar may be nil.
func OfApp(ctx context.Context, client cluster.Cluster, key object.AppKey, progress *terminal.Progress) (Preview, error) {
	var unread string
	result := graph.Ask(ctx, newReader(ctx, client, key.Namespace, progress), func(g *cascade.Graph) *cascade.Result {
		if a := g.Added(key); a != nil {
			unread = a.Unread
		}
		return g.RemoveByHand(key)
	})
	switch {
	case ctx.Err() != nil:
		return Preview{}, ctx.Err()
	case unread != "":
		return Preview{}, unreadRecords(key, unread)
	case result == nil:
		return Preview{}, noApp(ctx, client.Live(), key)
	}
	return Preview{Result: result}, nil
}

// OfObject previews `kubectl delete`. The progress bar may be nil.
func OfObject(ctx context.Context, client cluster.Cluster, target object.Ref, progress *terminal.Progress) (Preview, error) {
	reader := newReader(ctx, client, target.Namespace, progress)
	o, err := find(ctx, client, reader, target)
	if err != nil {
		return Preview{}, err
	}
	return graph.Ask(ctx, reader, func(g *cascade.Graph) Preview { return Preview{Result: g.Delete(o), TargetIsParent: g.Drives(o)} }), ctx.Err()
}

func find(ctx context.Context, client cluster.Cluster, reader *graph.Reader, target object.Ref) (*object.Object, error) {
	beside := reader.List(ctx, cascade.PlaceOf(target))
	if beside.Unread != "" {
		return nil, fmt.Errorf("%s cannot be listed: %s", target, beside.Unread)
	}
	if o := beside.Find(target).Object; o != nil {
		return o, nil
	}
	all, _ := client.Live().List(ctx, target.GroupKind(), "", metav1.ListOptions{}) // only for a hint
	var refs []object.Ref
	for _, other := range slices.Concat(beside.Objects, all) {
		refs = append(refs, other.Ref)
	}
	return nil, absent(target, refs)
}

func unreadRecords(key object.AppKey, why string) error {
	return fmt.Errorf("the records of %s, which are Secrets or ConfigMaps, cannot be read: %s", cascade.AppRef(key), why)
}

func noApp(ctx context.Context, live *cluster.Live, key object.AppKey) error {
	// These serve only a hint.
	beside, _ := live.FindRecords(ctx, key.Namespace, "")
	namesakes, _ := live.FindRecords(ctx, "", key.Name)
	var refs []object.Ref
	for _, record := range slices.Concat(beside, namesakes) {
		other, _, _ := live.Tools().RecordOf(record)
		refs = append(refs, cascade.AppRef(other))
	}
	return absent(cascade.AppRef(key), refs)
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
	return fanout.AbsentError{Err: fmt.Errorf("%s does not exist%s", target, hint)}
}
