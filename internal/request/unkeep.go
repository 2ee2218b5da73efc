package request

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
)

// unkeeping is one `keeper unkeep`.
type unkeeping struct {
	*Session
	located
	force bool
	// namespace, if set, is the only one whose objects are freed.
	namespace string
	jobs      []job
	tagged    tagged
	// standings has each object to free, and was its state before.
	standings map[object.Ref]decide.Standing
	was       map[object.Ref]*object.Object
	// stayingKept has those of them that will stay kept, with their dependencies.
	stayingKept map[object.Ref]bool
	// dependencies are the objects outside the apps that these have kept so far.
	dependencies []object.Ref
	replacements []replacement
	// volumes are those that are kept for the claims to be freed.
	volumes []*object.Object
}

// Unkeep takes keeps back, and returns once nothing holds the objects that were named.
// Of an app or a namespace it frees what nothing else asks for, and tells of the rest.
// For a whole namespace it fails unless the Namespace can then be deleted. It does not wait for Helm, which may have been killed.
func (s *Session) Unkeep(ctx context.Context, targets Targets, force bool) (done []Outcome, err error) {
	if targets.MayBeAbsent && targets.Namespace != "" {
		namespace := object.NewRef(object.NamespaceKind, "", targets.Namespace)
		if _, err := s.Client.Get(ctx, namespace); apierrors.IsNotFound(err) {
			s.Warn(namespace.String() + " does not exist.")
			return nil, nil
		}
	}
	found, err := s.locate(ctx, targets, true)
	if err != nil {
		return nil, err
	}
	if !found.nothingHere() {
		done, err = s.unkeepHere(ctx, found, force)
	}
	return done, errors.Join(err, found.undone("unkeep"))
}

func (s *Session) unkeepHere(ctx context.Context, found located, force bool) ([]Outcome, error) {
	t := &unkeeping{Session: s, located: found, force: force, namespace: found.typed.Namespace,
		standings: map[object.Ref]decide.Standing{}, was: map[object.Ref]*object.Object{}, stayingKept: map[object.Ref]bool{}}
	if err := t.gather(ctx); err != nil {
		return nil, err
	}
	if err := t.checkLocks(); err != nil {
		return nil, err
	}
	if err := errors.Join(t.checkDependents(ctx), t.checkListers(ctx), t.checkReplacements()); err != nil {
		return nil, err
	}
	t.findVolumes(ctx)
	if err := t.checkRetries(ctx); err != nil {
		return nil, err
	}
	if err := t.endParentsRequests(ctx); err != nil {
		return nil, err
	}
	if err := t.endAppKeeps(ctx); err != nil {
		return nil, err
	}
	done, err := t.free(ctx)
	if err = errors.Join(err, t.addTrash(ctx, done)); err != nil {
		return done, err
	}
	return done, t.checkNamespace(ctx)
}

func (t *unkeeping) endParentsRequests(ctx context.Context) error {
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

func (t *unkeeping) without(entries []v1alpha1.ObjectSelector) []v1alpha1.ObjectSelector {
	return slices.DeleteFunc(slices.Clone(entries), func(e v1alpha1.ObjectSelector) bool { return app.Everything(t.only) || hasEntry(t.only, e) })
}

func (t *unkeeping) endAppKeeps(ctx context.Context) error {
	for _, key := range t.apps {
		if err := t.editRetention(ctx, key, func(spec *v1alpha1.RetentionSpec) {
			if spec.Keep = t.without(spec.Keep); len(spec.Keep) == 0 {
				spec.Reason, spec.KeepUntil = "", nil
			}
		}); err != nil {
			return err
		}
	}
	return nil
}

func (t *unkeeping) named(ref object.Ref) bool {
	return slices.ContainsFunc(t.objects, func(o *object.Object) bool { return o.Ref == ref })
}

// overrules is true for an object that is freed whatever still asks for it.
func (t *unkeeping) overrules(ref object.Ref) bool {
	return (t.named(ref) || t.force && t.namespace != "") && t.standings[ref].LockedBy == ""
}
