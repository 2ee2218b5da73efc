package request

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/suggest"
)

// Targets is what a person has named.
type Targets struct {
	Objects  []object.Ref
	Releases []object.AppKey
	// Itself makes a parent stand for itself, and not for its app.
	Itself bool
	// MayBeAbsent passes over what does not exist, with a warning.
	MayBeAbsent bool
	// Only narrows apps and a Namespace to some of their objects. Empty means all.
	Only []v1alpha1.ObjectSelector
	// Namespace, if set, stands for all that is kept in it.
	Namespace string
	// OnlyFlags are the flags that were typed for Only, and Flags the others that a command for another cluster has to repeat.
	OnlyFlags, Flags []string
}

// located is Targets, found.
type located struct {
	objects, parents []*object.Object
	apps             []object.AppKey
	only             []v1alpha1.ObjectSelector
	filter           app.Rule
	// onlyTags has the objects of those apps of which neither a record nor a Retention is left.
	onlyTags map[object.AppKey][]object.Ref
	// remote are the parents' apps in other clusters.
	remote []app.RemoteApp
	// leftOut is why the app of a parent under those that were named is missing, if one is.
	leftOut error
	typed   Targets
}

// locate takes in the apps under an app too, if nested is true.
func (s *Session) locate(ctx context.Context, t Targets, nested bool) (located, error) {
	l := located{only: t.Only, typed: t, onlyTags: map[object.AppKey][]object.Ref{}}
	if len(l.only) == 0 {
		l.only = []v1alpha1.ObjectSelector{{}}
	}
	var problems []error
	if l.filter, problems = app.NewRule(v1alpha1.KeepPolicySpec{Keep: l.only}, s.Client.Kinds().ResolveKind); len(problems) > 0 {
		return l, problems[0]
	}
	// Such a parent names its app even after it has gone.
	existing := slices.DeleteFunc(slices.Clone(t.Objects), func(ref object.Ref) bool {
		key, ok := s.ownRecord(ref)
		namesApp := ok && !t.Itself
		gone := (namesApp || t.MayBeAbsent) && cluster.LookAt(ctx, s.Client.Live(), ref) == app.Lookup{}
		if gone && namesApp {
			t.Releases = append(slices.Clip(t.Releases), key)
		} else if gone {
			s.Warn(ref.String() + " does not exist.")
		}
		return gone
	})
	objects, err := s.findAll(ctx, existing)
	if err != nil {
		return l, err
	}
	for _, o := range objects {
		if t.Itself || !s.isParent(o) {
			l.objects = append(l.objects, o)
		} else if err := s.addParent(ctx, &l, o, nested); err != nil {
			return l, err
		}
	}
	for _, key := range t.Releases {
		err := s.checkApp(ctx, key)
		_, absent := errors.AsType[noAppError](err)
		if absent {
			if l.onlyTags[key] = s.findTagged(ctx, key).byApp[key]; len(l.onlyTags[key]) > 0 {
				err, absent = nil, false
			}
		}
		switch {
		case absent && t.MayBeAbsent:
			s.Warn(key.Title() + " does not exist.")
		case err != nil:
			return l, err
		case !slices.Contains(l.apps, key):
			l.apps = append(l.apps, key)
		}
	}
	if len(t.Only) > 0 && len(l.objects) > 0 {
		return l, fmt.Errorf("--kind and --selector choose among the objects of an app, and %s is not an app", l.objects[0].Ref)
	}
	return l, nil
}

// noAppError is for an app that has neither a record nor a Retention.
type noAppError struct{ error }

func (s *Session) checkApp(ctx context.Context, key object.AppKey) error {
	all, err := s.search(ctx, object.AppKey{Namespace: key.Namespace})
	if err != nil || slices.Contains(all, key) {
		return err
	}
	kind, name := key.Split()
	var names []string
	for _, other := range all {
		if otherKind, otherName := other.Split(); otherKind == kind {
			names = append(names, otherName)
		}
	}
	return noAppError{fmt.Errorf("there is no %s%s", key.Title(), suggest.Hint(name, names))}
}
