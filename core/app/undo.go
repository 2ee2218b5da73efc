package app

import (
	"context"

	"keeper.dev/keeper/core/object"
)

// Undoer is a Tool in whose records Keeper makes edits. It serves `keeper uninstall --restore`.
type Undoer interface {
	// Undo reads all the records of one app. scoped drops the namespace from the name of a cluster-scoped object.
	Undo(ctx context.Context, from DataReader, scoped func(object.Ref) object.Ref, records []*object.Object) (Undo, error)
}

// Undo is what it takes to leave an app's records as its tool wrote them.
type Undo struct {
	// Records has a write for each record that holds an edit.
	Records []RecordWrite
	// Busy is true if the tool is at work on the app, and would write the edits back from memory.
	Busy bool
	// Newest is the content of the newest record. It shows which objects have lost their chart's keep.
	Newest Content
}

// RecordWrite is a write to a record.
type RecordWrite struct {
	Record object.Ref
	Write
}
