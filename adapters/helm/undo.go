package helm

import (
	"cmp"
	"context"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Undo implements app.Undoer.
func (t *Tool) Undo(ctx context.Context, from app.DataReader, scoped func(object.Ref) object.Ref, records []*object.Object) (undo app.Undo, err error) {
	var newest Record
	for _, o := range records {
		r, err := t.ReadRecord(ctx, from, o)
		if err != nil {
			return undo, err
		}
		if r.Revision > newest.Revision {
			newest = r
		}
		if r.Content != nil && r.Content.Edited() {
			undo.Records = append(undo.Records, app.RecordWrite{
				Record: o.Ref, Write: EditRecord{Record: r.Object, Edits: make([]manifest.Edit, len(r.Content.Documents))},
			})
		}
	}
	undo.Busy = newest.Pending()
	if newest.Content != nil {
		undo.Newest.Namespace = newest.Content.Namespace
		for _, doc := range newest.Content.Documents {
			doc.Ref.Namespace = cmp.Or(doc.Ref.Namespace, newest.Content.Namespace)
			doc.Ref = scoped(doc.Ref)
			undo.Newest.Entries = append(undo.Newest.Entries, doc.Entry())
		}
	}
	return undo, nil
}
