package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/manifest"
)

// maxOwners is the longest chain of owners that leads from a claim to its release.
const maxOwners = 6

var (
	podKind = schema.GroupKind{Kind: "Pod"}
	// statefulSets have values of type *core.Pods, which may be nil.
	statefulSets = core.Source{
		Kind: schema.GroupKind{Group: "apps", Kind: "StatefulSet"},
		Digest: func(u *unstructured.Unstructured) (core.Digest, error) {
			return core.Digest{Value: manifest.Pods(u.Object)}, nil
		},
	}
)

// claims finds the claims that were made for the release's objects, as far as anything could keep them.
// A failed read loses no keep: a claim that has one is in the Retention, and its tag leads here.
// It may hide a claim that is due a keep, and so is noted.
func (o *observation) claims(ctx context.Context) {
	if o.Head() == nil && o.Parent.Object == nil {
		return
	}
	through := map[core.Ref]*core.Object{}
	var refs []core.Ref
	for _, namespace := range o.namespaces() {
		o.follow(cluster.Any(core.ClaimKind, namespace))
		claims, err := o.view.Claims(ctx, namespace, o.Key.Name)
		o.missClaims(core.ClaimKind, core.Cause(err))
		claims = slices.DeleteFunc(claims, func(claim *core.Object) bool {
			_, seen := o.Sightings[claim.Ref]
			return !o.Thorough && len(o.Rules) == 0 && !seen && !claim.Noteworthy() || !claim.Loose() && o.Content().Lists(claim.Ref)
		})
		if len(claims) == 0 {
			continue
		}
		tracer := tracer{reader: reader{o}, namespace: namespace, owners: map[core.Ref]*core.Object{}, noted: map[core.Ref]bool{}}
		for _, claim := range claims {
			if origin := tracer.origin(ctx, claim); origin != nil {
				through[claim.Ref], refs = origin, append(refs, claim.Ref)
			}
		}
	}
	o.look(ctx, refs...)
	for ref, origin := range through {
		sighting := o.Sightings[ref]
		sighting.Through = origin
		o.Sightings[ref] = sighting
	}
}

// tracer follows the claims of one namespace back to the release.
type tracer struct {
	reader
	namespace string
	owners    map[core.Ref]*core.Object
	sets      []core.Found
	setsRead  bool
	// noted has the StatefulSets whose pods are in the snapshot.
	noted map[core.Ref]bool
}

// origin returns the object of the manifest, or the parent, that the claim was made for.
func (t *tracer) origin(ctx context.Context, claim *core.Object) *core.Object {
	for _, doc := range t.Content().Documents {
		if doc.Pods != nil && doc.Ref.GroupKind() == statefulSets.Kind && doc.Ref.Namespace == t.namespace {
			pods := core.Pods{Namespace: t.namespace, Templates: doc.Pods.Templates}
			if pods.Makes(claim.Ref) {
				return t.Sightings[doc.Ref].Object
			}
		}
	}
	origin := t.ancestor(ctx, claim, maxOwners)
	if !t.setsRead {
		sets, err := t.Read(ctx, statefulSets, cluster.Any(statefulSets.Kind, t.namespace))
		t.sets, t.setsRead = sets, true
		t.missClaims(statefulSets.Kind, core.Cause(err))
	}
	for _, set := range t.sets {
		pods := set.Value.(*core.Pods)
		if pods == nil || !pods.Mounts(claim.Ref) {
			continue
		}
		if owner := cmp.Or(t.ancestor(ctx, set.Object, maxOwners), t.namesake(set.Object)); owner != nil {
			if !t.noted[set.Object.Ref] {
				t.noted[set.Object.Ref], t.Pods = true, append(t.Pods, *pods)
			}
			if origin == nil && pods.Makes(claim.Ref) {
				origin = owner
			}
		}
	}
	return origin
}

// namesake finds the custom resource that an operator has made a StatefulSet for without owning it.
// Zalando's postgres-operator does so by default, gives both one name, and deletes the claims itself.
func (t *tracer) namesake(set *core.Object) *core.Object {
	if named, ok := set.Release(); len(set.Owners) > 0 || ok && named.Name != t.Key.Name {
		return nil
	}
	for _, doc := range t.Content().Documents {
		custom := strings.Contains(doc.Ref.Group, ".") && !strings.HasSuffix(doc.Ref.Group, ".k8s.io")
		if custom && doc.Ref.Namespace == set.Ref.Namespace && doc.Ref.Name == set.Ref.Name {
			return t.Sightings[doc.Ref].Object
		}
	}
	return nil
}

// ancestor walks up the owners. It stops at a Pod, whose ephemeral claims are no release's.
func (t *tracer) ancestor(ctx context.Context, child *core.Object, steps int) *core.Object {
	for _, reference := range child.Owners {
		ref := t.scoped(core.OwnerRef(child, reference))
		if parent := t.Parent.Object; parent != nil && parent.UID == reference.UID {
			return parent
		}
		if ref.GroupKind() == podKind || steps == 0 {
			continue
		}
		owner, known := t.owners[ref]
		if !known {
			seen := t.Look(ctx, ref)
			owner, t.owners[ref] = seen.Object, seen.Object
			t.missClaims(ref.GroupKind(), seen.Unreadable)
		}
		if owner == nil || owner.UID != reference.UID {
			continue
		}
		if t.Content().Lists(ref) {
			return owner
		}
		if found := t.ancestor(ctx, owner, steps-1); found != nil {
			return found
		}
	}
	return nil
}
