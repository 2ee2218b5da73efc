// Package app describes apps, and is the interface between Keeper and the adapters of tools.
//
// An app is a set of objects that one tool applies and removes together, such as a Helm release.
// A Snapshot is all that is known of one app; the packages decide and plan work from that alone.
package app

import (
	"context"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// Adapter is all that Keeper knows of one tool. An adapter with no other method gets the tool's marker honoured and written.
// It does more by also being one of the interfaces below, or one that another package defines.
type Adapter interface {
	Names() object.Names
}

// Tool is an Adapter that has apps of its own.
type Tool interface {
	Adapter
	Storage() Storage
	// Read describes the app that has these records, which come oldest first. There are none if the app is gone.
	Read(ctx context.Context, from RecordReader, records []*object.Object) (App, error)
}

// Storage says where a tool keeps its apps. A record is any object whose existence means that the app exists.
type Storage struct {
	// Kind is the tool's word for an app, in lower case, as in object.NewAppKey.
	Kind        string
	RecordKinds []schema.GroupKind
	// Identify says of which app and revision an object of those kinds is the record, if of any.
	Identify func(*object.Object) (key object.AppKey, revision int, ok bool)
	// Labels, if set, narrows a search to the records of the app whose key has that name, or of any app if the name is empty.
	Labels func(name string) labels.Set
}

// Completer is a Tool that has more to say once the app's objects have been looked up.
type Completer interface {
	// Complete may change s.App. lookUp adds objects to s.Objects.
	Complete(ctx context.Context, from RecordReader, s *Snapshot, lookUp func(...object.Ref)) error
}

// Memoizer is a Tool that remembers what it has read in records.
type Memoizer interface {
	// Forget is told of a record that has gone.
	Forget(record object.Ref)
	// Reread is told of a kind whose resource versions may repeat with other content, as after a restore of etcd.
	Reread(kind schema.GroupKind)
	// Preload reads ahead for a look at many apps, and returns those of each app's records that the look needs. They come oldest first.
	// The namespace is one in which the user may list, if not in all.
	Preload(ctx context.Context, from DataReader, namespace string, records Records, progress Progress) Records
}

// Records has the records of some apps.
type Records map[object.AppKey][]*object.Object

// Progress is told of the steps of a long reading.
type Progress interface {
	Add(steps int)
	Step()
}

// Group is an Adapter that includes others, as Helm does the tools that drive it.
type Group interface {
	Members() []Adapter
}

// ParentReader is an Adapter that reads its tool's own objects, unless the setting --adapters leaves it out.
type ParentReader interface {
	// Name is how that setting calls it.
	Name() string
	// Sources lists the kinds to watch. Each is watched from the moment that the cluster serves it.
	Sources() []Source
}

// Watcher is an Adapter that also follows something outside the cluster.
type Watcher interface {
	// Watch runs until ctx ends. It calls changed with the apps that are due a pass, or with none if all are.
	Watch(ctx context.Context, from Fetcher, settings func() object.Settings, changed func(...object.AppKey))
	// WhyUnreadable says, in a sentence with no full stop, why what apps have needed of it cannot be read now. It is empty if all can.
	WhyUnreadable(ctx context.Context, cache Reader, settings object.Settings) string
}
