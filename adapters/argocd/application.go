package argocd

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// application is what the controller caches of an Application. The zero value is one that is gone.
type application struct {
	content                           app.Content
	remote, automated, syncing, blind bool
	// failed is true if the last sync has used up its retries.
	failed              bool
	refusals, replacing []refusal
}

var applications = app.Source{Kind: Kind, Digest: func(u *unstructured.Unstructured) (app.Digest, error) {
	var m manifest
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &m); err != nil {
		return app.Digest{}, err
	}
	phase := m.Status.OperationState.Phase
	return app.Digest{Value: &application{
		content: m.content(), remote: m.remote(), automated: m.automated(), syncing: m.syncing(), blind: m.blind(),
		failed: phase == "Failed" || phase == "Error", refusals: m.refusals(), replacing: m.replacing(),
	}}, nil
}}

// Storage implements app.Tool.
func (Applications) Storage() app.Storage { return app.ParentStorage(appKind, Kind) }

// Read implements app.Tool.
func (Applications) Read(ctx context.Context, from app.RecordReader, records []*object.Object) (app.App, error) {
	a, found, err := app.ReadParent(ctx, from, applications, tool, records, func(a *application) *app.Content { return &a.content })
	if found == nil {
		found = &application{}
	}
	if a.Detail = found; found.remote {
		a.Parent.NoteRemote("spec.destination")
	}
	return a, err
}

// Complete implements app.Completer.
func (Applications) Complete(_ context.Context, _ app.RecordReader, s *app.Snapshot, lookUp func(...object.Ref)) error {
	key, a := s.Key, s.Detail.(*application)
	s.Signed = func(o *object.Object) bool {
		// Under label tracking, the label may be one that Keeper does not know.
		byAnyLabel := !o.Has(trackingID) && o.Ref.GroupKind() != object.CRDKind && applied(o)
		return len(signs(o, key)) > 0 || byAnyLabel && (a.content.Lists(o.Ref) || slices.Contains(a.content.Dropped, o.Ref))
	}
	for _, r := range a.refusals {
		lookUp(r.ref)
	}
	return nil
}

// Generates implements app.Generator.
func (Applications) Generates(o *object.Object) bool { return o.Ref.GroupKind() == setKind }

// Generated implements app.Generator.
func (Applications) Generated(ctx context.Context, from app.Asker, set *object.Object) ([]*object.Object, error) {
	all, err := from.Select(ctx, Kind, nil)
	return slices.DeleteFunc(all, func(o *object.Object) bool {
		return !slices.ContainsFunc(o.Owners, func(owner metav1.OwnerReference) bool { return owner.UID == set.UID })
	}), err
}
