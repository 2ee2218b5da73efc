package request

import (
	"context"
	"errors"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
)

// takeBack is one `keeper unkeep`.
type takeBack struct {
	*Session
	located
	force bool
	// namespace, if set, is the only one whose objects are freed.
	namespace string
	jobs      []job
	// standings has each object to free, and was its state before.
	standings map[object.Ref]decide.Standing
	was       map[object.Ref]*object.Object
	// holding has those of them that will stay kept, with their dependencies.
	holding map[object.Ref]bool
	// dependencies are the objects outside the releases that these have kept so far.
	dependencies []object.Ref
	// volumes are those that are kept for the claims to be freed.
	volumes []*object.Object
}

// Unkeep takes keeps back, and returns once nothing holds the objects that were named.
// Of a release or a namespace it frees what nothing else asks for, and tells of the rest.
// For a whole namespace it fails unless the Namespace can then be deleted. It does not wait for Helm, which may have been killed.
func (s *Session) Unkeep(ctx context.Context, targets Targets, force bool) ([]Outcome, error) {
	found, err := s.locate(ctx, targets)
	if err != nil {
		return nil, err
	}
	t := &takeBack{Session: s, located: found, force: force, namespace: targets.Namespace,
		standings: map[object.Ref]decide.Standing{}, was: map[object.Ref]*object.Object{}, holding: map[object.Ref]bool{}}
	if err := t.gather(ctx); err != nil {
		return nil, err
	}
	if err := errors.Join(t.checkHolders(ctx), t.checkListers(ctx)); err != nil {
		return nil, err
	}
	t.findVolumes(ctx)
	if err := t.checkRetries(ctx); err != nil {
		return nil, err
	}
	if err := t.unwishParents(ctx); err != nil {
		return nil, err
	}
	if err := t.forgetReleases(ctx); err != nil {
		return nil, err
	}
	done, err := t.free(ctx)
	if err != nil {
		return done, err
	}
	return done, t.checkNamespace(ctx)
}

func (t *takeBack) unwishParents(ctx context.Context) error {
	if !app.Everything(t.only) {
		return nil
	}
	for _, parent := range t.parents {
		if _, err := t.write(ctx, parent.Ref, func(o *object.Object) (object.Patch, error) { return object.EndRequestPatch(o), nil }); err != nil {
			return err
		}
		t.warnOfComebacks(object.EndRequestPatch(parent), false)
	}
	return nil
}

func (t *takeBack) without(entries []v1alpha1.ObjectSelector) []v1alpha1.ObjectSelector {
	return slices.DeleteFunc(slices.Clone(entries), func(e v1alpha1.ObjectSelector) bool { return app.Everything(t.only) || hasEntry(t.only, e) })
}

func (t *takeBack) forgetReleases(ctx context.Context) error {
	for _, key := range t.releases {
		if err := t.editWish(ctx, key, func(spec *v1alpha1.RetentionSpec) {
			if spec.Keep = t.without(spec.Keep); len(spec.Keep) == 0 {
				spec.Reason = ""
			}
		}); err != nil {
			return err
		}
	}
	return nil
}

func (t *takeBack) named(ref object.Ref) bool {
	return slices.ContainsFunc(t.objects, func(o *object.Object) bool { return o.Ref == ref })
}

// overrules is true for an object that is freed whatever still asks for it.
func (t *takeBack) overrules(ref object.Ref) bool {
	return t.named(ref) || t.force && t.namespace != ""
}
