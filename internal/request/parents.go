package request

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// asker is the app.Asker of a session.
type asker struct{ *Session }

func (a asker) Fetch(ctx context.Context, ref object.Ref) (*unstructured.Unstructured, error) {
	return a.Client.Fetch(ctx, ref)
}

func (a asker) Select(ctx context.Context, kind schema.GroupKind, having labels.Set) ([]*object.Object, error) {
	return a.Client.Live().List(ctx, kind, "", metav1.ListOptions{LabelSelector: having.String()})
}

func (a asker) Observe(ctx context.Context, key object.AppKey) (*app.Snapshot, error) {
	return observe(ctx, a.engine(nil), key)
}

// ownRecord names the app of a parent that is also its app's record, as a Kustomization is.
func (s *Session) ownRecord(ref object.Ref) (object.AppKey, bool) {
	key, _, ok := s.Client.Tools().RecordOf(&object.Object{Ref: ref})
	return key, ok
}

func (s *Session) resolverOf(o *object.Object) app.Resolver {
	for _, resolver := range app.Each[app.Resolver](s.Client.Tools()) {
		if resolver.StandsForApp(o) {
			return resolver
		}
	}
	return nil
}

// isParent reports whether an object stands for apps.
func (s *Session) isParent(o *object.Object) bool {
	_, isRecord := s.ownRecord(o.Ref)
	return isRecord || s.resolverOf(o) != nil || s.Client.Tools().GeneratorOf(o) != nil
}

// addParent adds the app of a parent and, if nested is true, those of the parents that it applies or generates.
// Their apps in other clusters are noted, and what else it cannot reach of those gets a warning.
func (s *Session) addParent(ctx context.Context, l *located, parent *object.Object, nested bool) error {
	if slices.ContainsFunc(l.parents, func(o *object.Object) bool { return o.UID == parent.UID }) {
		return nil
	}
	before := len(l.apps) + len(l.remote)
	remote, err := s.remoteAppsOf(ctx, parent)
	if err != nil {
		return err
	}
	l.remote = append(l.remote, remote...)
	key, below, err := s.open(ctx, parent)
	switch {
	case len(remote) > 0 && isNotHere(err):
		return nil
	case err != nil:
		return err
	}
	if l.parents = append(l.parents, parent); key.Name != "" && !slices.Contains(l.apps, key) {
		l.apps = append(l.apps, key)
	}
	if key.Name != "" && !nested {
		return nil
	}
	for _, child := range below {
		if err := s.addParent(ctx, l, child, nested); err != nil {
			s.Warn(fmt.Sprintf("%s is under %s, and is left out: %s.", child.Ref, parent.Ref, err))
			l.leftOut = cmp.Or(l.leftOut, fmt.Errorf("%s, which is under %s: %w", child.Ref, parent.Ref, err))
		}
	}
	if key.Name == "" && len(l.apps)+len(l.remote) == before {
		return fmt.Errorf("%s has no app in this cluster", parent.Ref)
	}
	return nil
}

// open finds a parent's own app, if it has one, and the parents under it.
func (s *Session) open(ctx context.Context, parent *object.Object) (key object.AppKey, below []*object.Object, err error) {
	if generator := s.Client.Tools().GeneratorOf(parent); generator != nil {
		below, err = generator.Generated(ctx, asker{s}, parent)
		return key, below, err
	}
	if resolver := s.resolverOf(parent); resolver != nil {
		if key, err = resolver.AppOf(ctx, asker{s}, parent); err == nil {
			err = s.checkApp(ctx, key)
		}
		return key, nil, err
	}
	key, _ = s.ownRecord(parent.Ref)
	snapshot, err := observe(ctx, s.engine(nil), key)
	if err != nil {
		return key, nil, err
	}
	if through := snapshot.Parent.Remote; through != "" && snapshot.Retention == nil {
		return key, nil, app.NotHereError{Err: fmt.Errorf("%s installs into another cluster through %s", parent.Ref, through)}
	}
	return key, slices.DeleteFunc(snapshot.Own(), func(o *object.Object) bool { return !s.isParent(o) || !snapshot.Content().Lists(o.Ref) }), nil
}
