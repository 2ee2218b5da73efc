package app

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// This file serves the tools whose parent is its app's only record, and lists the app's objects by name.

// ParentStorage is the Storage of such a tool.
func ParentStorage(kind string, parents schema.GroupKind) Storage {
	return Storage{Kind: kind, RecordKinds: []schema.GroupKind{parents}, Identify: func(o *object.Object) (object.AppKey, int, bool) {
		key := object.NewAppKey(kind, o.Ref.Namespace, o.Ref.Name)
		return key, 0, key.Fits()
	}}
}

// ReadParent describes an app by its parent, of which source makes a *T. It returns no T if the app is gone.
func ReadParent[T any](ctx context.Context, from Reader, source Source, tool string, records []*object.Object, content func(*T) *Content) (App, *T, error) {
	a := App{Parent: Parent{Tool: tool, Driven: true}}
	if len(records) == 0 {
		return a, nil, nil
	}
	found, err := from.Read(ctx, source, records[0].Ref)
	if len(found) == 0 {
		return a, nil, cmp.Or(err, ErrStale)
	}
	o, value := found[0].Object, found[0].Value.(*T)
	revision := Revision{Record: o, State: Installed, Status: "applied", Content: content(value)}
	if o.Deleting {
		revision.State, revision.Status = Removing, "deleting"
	}
	a.Revisions = []Revision{revision}
	a.Parent.Name, a.Parent.Object, a.Parent.Children, a.Parent.Leaving = o.Ref.String(), o, o.Request(object.ChildrenKey), o.Deleting
	return a, value, nil
}

// NoteRemote records that the parent applies to another cluster, which the setting names.
func (p *Parent) NoteRemote(through string) {
	p.Remote = through
	if len(ParseSelectors(p.Children)) > 0 && !p.Leaving {
		p.Notices = append(p.Notices, RemoteNotice(p.Object.Ref, through))
	}
}
