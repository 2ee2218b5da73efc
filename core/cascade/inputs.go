package cascade

import (
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// What a parent applies also depends on the objects that it reads, such as its source or a ConfigMap of values.

// ChangesInput reports whether a manifest may give the readers of its object something new in one part of it.
// A manifest with no body stands for any change, or for a deletion.
func (r *Reading) ChangesInput(m *Manifest, part string) bool {
	if m.Body == nil {
		return true
	}
	if m.Ref.GroupKind() != object.SecretKind {
		return r.whole(m.Ref, true) == nil || r.Alters(m, part)
	}
	if m.Body[part] == nil {
		return false // it is encrypted
	}
	live, _ := PeekBody[object.Mapping](r, m.Ref) // one that cannot be read may differ
	return live == nil || !Identical(m.Body[part], object.Checksums(object.DataOf(*live)))
}

// readersOfChanged asks all tools.
func (r *Reading) readersOfChanged(m *Manifest) (readers []object.Ref) {
	for _, finder := range app.Each[InputFinder](r.Tools) {
		readers = append(readers, finder.ReadersOfChanged(r, m)...)
	}
	return readers
}

// doubtReadersOfDeleted tells of the parents that stay, are not built, and lose a ConfigMap or a Secret that they read.
func (w *Walk) doubtReadersOfDeleted(built app.Change) {
	for _, n := range w.sortedNodes() {
		if kind := n.GroupKind(); n.Fate != Deleted || kind != object.ConfigMapKind && kind != object.SecretKind || len(w.applied[n.Ref]) > 0 {
			continue
		}
		for _, reader := range w.readersOfChanged(&Manifest{Ref: n.Ref}) {
			if _, known := built[reader]; !known && !w.Going(reader) && !w.isUnbuilt(reader) {
				w.notBuilt(reader, nil, "it reads "+n.String()+", which is deleted")
			}
		}
	}
}
