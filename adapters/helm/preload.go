package helm

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// namesPerList bounds the releases that one list names.
const namesPerList = 100

// Preload implements app.Memoizer. A look needs only the newest record, unless a driver asks for more.
// What it fails to read is left to ReadRecord, which then says why.
func (t *Tool) Preload(ctx context.Context, from app.DataReader, namespace string, records app.Records, progress app.Progress) app.Records {
	needed := app.Records{}
	var newest, older []*object.Object
	for key, history := range records {
		needed[key] = history[len(history)-1:]
		newest = append(newest, needed[key]...)
	}
	t.preload(ctx, from, namespace, newest, progress)
	for key, history := range records {
		head, _ := t.ReadRecord(ctx, from, needed[key][0]) // the engine tells of a failure
		if head.Content != nil && slices.ContainsFunc(t.drivers, func(d Driver) bool {
			reader, ok := d.(HistoryReader)
			return ok && reader.NeedsHistory(head.Content)
		}) {
			needed[key], older = history, append(older, history[:len(history)-1]...)
		}
	}
	t.preload(ctx, from, namespace, older, progress)
	return needed
}

// preload reads many records with few requests.
func (t *Tool) preload(ctx context.Context, from app.DataReader, namespace string, records []*object.Object, progress app.Progress) {
	type list struct {
		kind              schema.GroupKind
		namespace, status string
	}
	names, wanted := map[list]sets.Set[string]{}, sets.New[object.Ref]()
	for _, o := range records {
		l := list{kind: o.Ref.GroupKind(), status: o.Labels["status"]}
		if o.Ref.Namespace == namespace {
			l.namespace = namespace
		}
		if names[l] == nil {
			names[l] = sets.New[string]()
		}
		names[l].Insert(o.Labels["name"])
		wanted.Insert(o.Ref)
	}
	progress.Add(len(wanted))
	for l, releases := range names {
		for batch := range slices.Chunk(sets.List(releases), namesPerList) {
			selector := "owner=helm,status=" + l.status + ",name in (" + strings.Join(batch, ",") + ")"
			_ = from.ListData(ctx, l.kind, l.namespace, selector, dataKey, func(data app.Data) {
				if wanted.Has(data.Object.Ref) {
					t.known.put(digest(data))
					progress.Step()
				}
			})
		}
	}
}
