// Package stack is the adapter of a made-up tool. It shows that a new tool needs one folder and one line.
//
// A Stack lists the objects that the tool has applied, each of which it labels with the Stack's name.
// When a Stack is deleted, the tool deletes those of them that lack its marker.
package stack

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Kind is that of Stacks.
var Kind = schema.GroupKind{Group: "stack.example.com", Kind: "Stack"}

const (
	// NameLabel is on each object of a Stack.
	NameLabel = "stack.example.com/name"
	// SkipKey is the tool's marker.
	SkipKey = "stack.example.com/skip"
)

// Key names the app of a Stack.
func Key(namespace, name string) object.AppKey { return object.NewAppKey("stack", namespace, name) }

// Tool implements app.Tool.
type Tool struct{}

// Names implements app.Adapter.
func (Tool) Names() object.Names {
	return object.Names{
		Markers: []object.Marker{{Dialect: "stack", Key: SkipKey, Values: []string{"true"}}},
		Pruner:  &object.Pruner{Dialect: "stack", Name: "its Stack", Sign: object.Label(NameLabel), Marker: object.Mark{Key: SkipKey, Value: "true"}},
		AppOf: func(o *object.Object) (object.AppKey, bool) {
			return Key(o.Ref.Namespace, o.Labels[NameLabel]), o.Labels[NameLabel] != ""
		},
	}
}

// Storage implements app.Tool. A Stack is its app's only record.
func (Tool) Storage() app.Storage {
	return app.Storage{Kind: "stack", RecordKinds: []schema.GroupKind{Kind}, Identify: func(o *object.Object) (object.AppKey, int, bool) {
		return Key(o.Ref.Namespace, o.Ref.Name), 1, true
	}}
}

// stacks have values of type *app.Content.
var stacks = app.Source{Kind: Kind, Digest: func(u *unstructured.Unstructured) (app.Digest, error) {
	content := &app.Content{Namespace: u.GetNamespace()}
	for _, item := range object.Mapping(u.Object).Child("spec").Children("objects") {
		content.Entries = append(content.Entries, app.Entry{Ref: object.Ref{Kind: item.Text("kind"), Namespace: u.GetNamespace(), Name: item.Text("name")}})
	}
	return app.Digest{Value: content}, nil
}}

// Read implements app.Tool.
func (Tool) Read(ctx context.Context, from app.RecordReader, records []*object.Object) (app.App, error) {
	a := app.App{Parent: app.Parent{Tool: "Stack"}}
	if len(records) == 0 {
		return a, nil
	}
	found, err := from.Read(ctx, stacks, records[0].Ref)
	if len(found) == 0 {
		return a, cmp.Or(err, app.ErrStale)
	}
	stack := found[0].Object
	a.Revisions = []app.Revision{{Record: stack, Number: 1, State: app.Installed, Status: "applied", Content: found[0].Value.(*app.Content)}}
	a.Parent.Name, a.Parent.Object, a.Parent.Children, a.Parent.Leaving = stack.Ref.String(), stack, stack.Request(object.ChildrenKey), stack.Deleting
	return a, nil
}
