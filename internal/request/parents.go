package request

import (
	"context"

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

// appOf names the app that an object stands for, if it is a parent.
func (s *Session) appOf(ctx context.Context, o *object.Object) (key object.AppKey, isParent bool, err error) {
	for _, resolver := range app.Each[app.Resolver](s.Client.Tools()) {
		if resolver.StandsForApp(o) {
			key, err = resolver.AppOf(ctx, asker{s}, o)
			return key, true, err
		}
	}
	key, _, isRecord := s.Client.Tools().RecordOf(o)
	if !isRecord {
		return key, false, nil
	}
	snapshot, err := observe(ctx, s.engine(nil), key)
	return key, err == nil && snapshot.Parent.Object != nil && snapshot.Parent.Object.UID == o.UID, err
}
