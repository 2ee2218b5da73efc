package checkout

import (
	"context"
	"maps"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/object"
)

// state is the cluster as it will be once some parents have applied their next manifests.
type state struct {
	*cluster
	// next has those manifests, and appliers the parent of each.
	next     map[object.Ref]*unstructured.Unstructured
	appliers map[object.Ref]object.Ref
	// pruned has the objects that Kustomizations will have pruned. Of those that are not parents, get finds the ones that say not to be.
	pruned map[object.Ref]bool
}

// now is the state before the commit.
func (c *cluster) now() *state { return &state{cluster: c} }

func (s *state) equal(other *state) bool {
	return maps.Equal(s.next, other.next) && maps.Equal(s.pruned, other.pruned)
}

// after returns the state that the outcomes lead to. A parent that is pruned applies nothing, so more may be pruned in turn.
func (b *builder) after(all outcomes) *state {
	s := &state{cluster: b.cluster, pruned: map[object.Ref]bool{}}
	for known := -1; known < len(s.pruned); {
		known, s.next, s.appliers = len(s.pruned), map[object.Ref]*unstructured.Unstructured{}, map[object.Ref]object.Ref{}
		for _, parent := range all.parents() {
			if s.pruned[parent] || all[parent].remote {
				continue
			}
			for _, u := range all[parent].applied {
				s.next[refOf(u)], s.appliers[refOf(u)] = u, parent
			}
		}
		for parent, ks := range b.cluster.kustomizations {
			o, built := all[parent]
			prunes := built && o.err == nil && o.prunes
			if s.pruned[parent] {
				prunes = !b.rules.Orphans(ks)
			}
			if !prunes || ks.Spec.KubeConfig != nil {
				continue
			}
			for _, ref := range b.rules.Inventory(ks) {
				live := b.cluster.parents[ref]
				if s.next[ref] == nil && (live == nil || !b.rules.Skips(&object.Object{Labels: live.GetLabels(), Annotations: live.GetAnnotations()}, parent)) {
					s.pruned[ref] = true
				}
			}
		}
	}
	return s
}

// parentsOf lists, in order, the Kustomizations or HelmReleases that exist now or are going to.
func (s *state) parentsOf(kind string) []object.Ref {
	refs := slices.AppendSeq(slices.Collect(maps.Keys(s.parents)), maps.Keys(s.next))
	refs = slices.DeleteFunc(refs, func(ref object.Ref) bool { return !isParent(ref, kind) })
	slices.SortFunc(refs, object.CompareRefs)
	return slices.Compact(refs)
}

// touches reports whether the object is one that the checkout applies or prunes.
func (s *state) touches(ref object.Ref) bool { return s.next[ref] != nil || s.pruned[ref] }

// get returns nil if there will be no such object. It returns a parent that is pruned, since that may still see the commit.
func (s *state) get(ctx context.Context, ref object.Ref) (*unstructured.Unstructured, error) {
	next := s.next[ref]
	encrypted := next != nil && (isEncrypted(next) || hasEncryptedData(next))
	if next != nil && !encrypted && !leavesLiveObject(next) {
		return next, nil
	}
	live, err := s.cluster.get(ctx, ref)
	switch {
	case encrypted && s.isNewlyEncrypted(next) && (live == nil || !leavesLiveObject(next)):
		return next, nil
	case encrypted && (live == nil || !leavesLiveObject(next)):
		s.assumed.Store(ref, true)
		return decrypted(next, live), nil
	case next != nil && live == nil && err == nil:
		return next, nil
	case s.pruned[ref] && s.parents[ref] == nil && live != nil && !says(live, "prune", kustomizev1.DisabledValue):
		return nil, nil
	}
	return live, err
}

// leavesLiveObject reports whether the manifest tells Flux not to apply it over an object that exists.
func leavesLiveObject(u *unstructured.Unstructured) bool {
	return says(u, "ssa", kustomizev1.IfNotPresentValue) || says(u, "ssa", kustomizev1.IgnoreValue) || says(u, "reconcile", kustomizev1.DisabledValue)
}

func says(u *unstructured.Unstructured, key, value string) bool {
	key = kustomizev1.GroupVersion.Group + "/" + key
	return strings.EqualFold(u.GetAnnotations()[key], value) || strings.EqualFold(u.GetLabels()[key], value)
}
