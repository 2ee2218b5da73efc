package helm

import (
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// knownRecords remembers what each record said. It holds neither a manifest's text nor values.
type knownRecords struct {
	mu     sync.Mutex
	byName map[object.Ref]knownRecord
}

// knownRecord is a Record less its object, which the watch holds already.
type knownRecord struct {
	resourceVersion, status, unreadable string
	content                             *Content
	// edited is true if any version of the record has been seen with an edit, or has been given one.
	edited bool
}

func (k *knownRecords) get(o *object.Object) (Record, bool) {
	k.mu.Lock()
	known, ok := k.byName[o.Ref]
	k.mu.Unlock()
	r := UnreadRecord(o)
	r.Status, r.Unreadable, r.Content = known.status, known.unreadable, known.content
	return r, ok && known.resourceVersion == o.ResourceVersion
}

func (k *knownRecords) put(r Record) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.byName == nil {
		k.byName = map[object.Ref]knownRecord{}
	}
	edited := k.byName[r.Object.Ref].edited || r.Content != nil && r.Content.Edited()
	k.byName[r.Object.Ref] = knownRecord{r.Object.ResourceVersion, r.Status, r.Unreadable, r.Content, edited}
}

func (k *knownRecords) noteEdit(ref object.Ref) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if known, ok := k.byName[ref]; ok {
		known.edited = true
		k.byName[ref] = known
	}
}

func (k *knownRecords) onceEdited(r Record) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.byName[r.Object.Ref].edited
}

// Forget implements app.Memoizer.
func (t *Tool) Forget(ref object.Ref) {
	t.known.mu.Lock()
	defer t.known.mu.Unlock()
	delete(t.known.byName, ref)
}

// Reread implements app.Memoizer.
func (t *Tool) Reread(kind schema.GroupKind) {
	t.known.mu.Lock()
	defer t.known.mu.Unlock()
	for ref, known := range t.known.byName {
		if ref.GroupKind() == kind {
			t.known.byName[ref] = knownRecord{edited: known.edited}
		}
	}
}
