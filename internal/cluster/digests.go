package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/manifest"
	"keeper.dev/keeper/internal/record"
)

// digests remembers what each record said, so that it is read only when it has changed.
// It holds neither a manifest's text nor values.
type digests struct {
	mu     sync.Mutex
	byName map[core.Ref]knownRecord
}

// knownRecord is a core.Record less its object, which the watch holds already.
type knownRecord struct {
	resourceVersion, status, unreadable string
	content                             *core.Content
	// edited is true if any version of the record has been seen with an edit, or has been given one.
	edited bool
}

// ReadRecord returns what a record says. The Content is shared and must not be
// changed. Its documents have the namespaces that the chart wrote, if any.
func (c *Client) ReadRecord(ctx context.Context, o *core.Object) (core.Record, error) {
	c.digests.mu.Lock()
	known, ok := c.digests.byName[o.Ref]
	c.digests.mu.Unlock()
	if ok && known.resourceVersion == o.ResourceVersion {
		read := UnreadRecord(o)
		read.Status, read.Unreadable, read.Content = known.status, known.unreadable, known.content
		return read, nil
	}
	stored, err := c.fetchRecord(ctx, o.Ref)
	if err != nil {
		return core.Record{}, fmt.Errorf("read %s: %w", o.Ref, err)
	}
	read := digest(stored)
	if read.Object.ResourceVersion == o.ResourceVersion {
		read.Object = o // so that the digest shares the watch's strings
	}
	c.know(read)
	return read, nil
}

func (c *Client) know(read core.Record) {
	c.digests.mu.Lock()
	defer c.digests.mu.Unlock()
	if c.digests.byName == nil {
		c.digests.byName = map[core.Ref]knownRecord{}
	}
	edited := c.digests.byName[read.Object.Ref].edited || read.Content != nil && read.Content.Edited()
	c.digests.byName[read.Object.Ref] = knownRecord{read.Object.ResourceVersion, read.Status, read.Unreadable, read.Content, edited}
}

func (c *Client) noteEdit(ref core.Ref) {
	c.digests.mu.Lock()
	defer c.digests.mu.Unlock()
	if known, ok := c.digests.byName[ref]; ok {
		known.edited = true
		c.digests.byName[ref] = known
	}
}

// OnceEdited reports whether this process knows the record to have held an edit of Keeper's.
func (c *Client) OnceEdited(record core.Record) bool {
	c.digests.mu.Lock()
	defer c.digests.mu.Unlock()
	return c.digests.byName[record.Object.Ref].edited
}

// ForgetRecord frees the digest of a record that has gone.
func (c *Client) ForgetRecord(ref core.Ref) {
	c.digests.mu.Lock()
	defer c.digests.mu.Unlock()
	delete(c.digests.byName, ref)
}

// doubtDigests has the records of a kind read again. After a restore of etcd, a resource version can come back with other content.
func (c *Client) doubtDigests(gk schema.GroupKind) {
	c.digests.mu.Lock()
	defer c.digests.mu.Unlock()
	for ref, known := range c.digests.byName {
		if ref.GroupKind() == gk {
			c.digests.byName[ref] = knownRecord{edited: known.edited}
		}
	}
}

// UnreadRecord describes a record by its labels alone.
func UnreadRecord(o *core.Object) core.Record {
	_, revision, _ := RecordOf(o)
	return core.Record{Object: o, Revision: revision, Status: o.Labels["status"]}
}

func digest(stored *storedRecord) core.Record {
	r := UnreadRecord(stored.object)
	release, err := record.Decode(stored.value)
	if err != nil {
		r.Unreadable = err.Error()
		return r
	}
	if key, revision, _ := RecordOf(stored.object); release.Name != key.Name || release.Revision != revision {
		r.Unreadable = "it holds another release or revision than its name says"
		return r
	}
	r.Status = release.Status
	r.Content = &core.Content{
		Namespace: release.Namespace, Inputs: release.Inputs, ChartAnnotations: release.ChartAnnotations,
		CRDFiles: release.CRDFiles, Bare: release.Bare(),
	}
	entries := release.Manifest.Entries()
	r.Content.Documents = slices.Grow(r.Content.Documents, len(entries))
	for _, entry := range entries {
		doc := entry.Document()
		doc.Ref.Group, doc.Ref.Kind, doc.Ref.Namespace, doc.Version = shared(doc.Ref.Group), shared(doc.Ref.Kind), shared(doc.Ref.Namespace), shared(doc.Version)
		r.Content.Documents = append(r.Content.Documents, doc)
	}
	r.Content.SharedLabels = originLabels(entries)
	r.Content.Hooks = release.HookSummary()
	return r
}

// originLabels returns nil if there are none.
func originLabels(entries []manifest.Entry) (labels map[string]string) {
	if len(entries) == 0 {
		return nil
	}
	for key, value := range entries[0].Labels {
		if strings.HasPrefix(key, core.OriginPrefix) && !slices.ContainsFunc(entries, func(e manifest.Entry) bool { return e.Labels[key] != value }) {
			if labels == nil {
				labels = map[string]string{}
			}
			labels[key] = value
		}
	}
	return labels
}
