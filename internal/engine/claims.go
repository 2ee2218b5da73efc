package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
)

// maxOwners is the longest chain of owners that leads from a claim to its app.
const maxOwners = 6

// claims finds the claims that were made for the app's objects, as far as anything could keep them.
// A failed read loses no keep: a claim that has one is in the Retention, and its tag leads here.
// It may hide a claim that is due a keep, and so is noted.
func (o *observation) claims(ctx context.Context) {
	if o.Head() == nil && o.Parent.Object == nil {
		return
	}
	through := map[object.Ref]*object.Object{}
	var refs []object.Ref
	for _, namespace := range o.namespaces() {
		o.follow(cluster.Any(object.ClaimKind, namespace))
		claims, err := o.view.Claims(ctx, namespace, o.Key.Name)
		o.noteUnreadClaims(object.ClaimKind, phrase.Cause(err))
		claims = slices.DeleteFunc(claims, func(claim *object.Object) bool {
			_, seen := o.Objects[claim.Ref]
			return !o.Thorough && len(o.Rules) == 0 && !seen && !claim.HasKeepKeys() || !claim.IsClaimOfNoApp() && o.Content().Lists(claim.Ref)
		})
		if len(claims) == 0 {
			continue
		}
		tracer := tracer{reader: reader{o}, namespace: namespace, owners: map[object.Ref]*object.Object{}, noted: map[object.Ref]bool{}}
		for _, claim := range claims {
			if origin := tracer.origin(ctx, claim); origin != nil {
				through[claim.Ref], refs = origin, append(refs, claim.Ref)
			}
		}
	}
	o.look(ctx, refs...)
	for ref, origin := range through {
		found := o.Objects[ref]
		found.MadeFor = origin
		o.Objects[ref] = found
	}
}

// tracer follows the claims of one namespace back to the app.
type tracer struct {
	reader
	namespace string
	owners    map[object.Ref]*object.Object
	sets      []app.Found
	setsRead  bool
	// noted has the StatefulSets whose pods are in the snapshot.
	noted map[object.Ref]bool
}

// origin returns the object of the manifest, or the parent, that the claim was made for.
func (t *tracer) origin(ctx context.Context, claim *object.Object) *object.Object {
	for _, doc := range t.Content().Entries {
		if doc.Pods != nil && doc.Ref.GroupKind() == statefulSets.Kind && doc.Ref.Namespace == t.namespace {
			pods := object.Pods{Namespace: t.namespace, Templates: doc.Pods.Templates}
			if pods.Makes(claim.Ref) {
				return t.Objects[doc.Ref].Object
			}
		}
	}
	origin := t.ancestor(ctx, claim, maxOwners)
	if !t.setsRead {
		sets, err := t.Read(ctx, statefulSets, cluster.Any(statefulSets.Kind, t.namespace))
		t.sets, t.setsRead = sets, true
		t.noteUnreadClaims(statefulSets.Kind, phrase.Cause(err))
	}
	for _, set := range t.sets {
		pods := &set.Value.(*object.User).Pods
		if !pods.Mounts(claim.Ref) {
			continue
		}
		if owner := cmp.Or(t.listedByName(set.Object), t.ancestor(ctx, set.Object, maxOwners), t.resourceOfSameName(set.Object)); owner != nil {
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

// listedByName returns a StatefulSet that the record names, where that does not show its claim templates.
func (t *tracer) listedByName(set *object.Object) *object.Object {
	if !t.NamesOnly() || !t.Content().Lists(set.Ref) {
		return nil
	}
	return t.Objects[set.Ref].Object
}

// resourceOfSameName finds the custom resource that an operator has made a StatefulSet for without owning it.
// Zalando's postgres-operator does so by default, gives both one name, and deletes the claims itself.
func (t *tracer) resourceOfSameName(set *object.Object) *object.Object {
	if named, ok := set.App(); len(set.Owners) > 0 || ok && named.Name != t.Key.Name {
		return nil
	}
	for _, doc := range t.Content().Entries {
		custom := strings.Contains(doc.Ref.Group, ".") && !strings.HasSuffix(doc.Ref.Group, ".k8s.io")
		if custom && doc.Ref.Namespace == set.Ref.Namespace && doc.Ref.Name == set.Ref.Name {
			return t.Objects[doc.Ref].Object
		}
	}
	return nil
}

// ancestor walks up the owners. It stops at a Pod, whose ephemeral claims are no app's.
func (t *tracer) ancestor(ctx context.Context, child *object.Object, steps int) *object.Object {
	for _, reference := range child.Owners {
		ref := t.scoped(object.OwnerRef(child, reference))
		if parent := t.Parent.Object; parent != nil && parent.UID == reference.UID {
			return parent
		}
		if ref.GroupKind() == object.PodKind || steps == 0 {
			continue
		}
		owner, known := t.owners[ref]
		if !known {
			seen := t.Look(ctx, ref)
			owner, t.owners[ref] = seen.Object, seen.Object
			t.noteUnreadClaims(ref.GroupKind(), seen.Unreadable)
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
