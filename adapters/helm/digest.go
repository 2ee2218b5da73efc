package helm

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unique"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// dataKey is where a record's Secret or ConfigMap has the release.
const dataKey = "release"

// ReadRecord returns what a record says, and asks the API server only if it has changed. The Content
// is shared and must not be changed. Its documents have the namespaces that the chart wrote, if any.
func (t *Tool) ReadRecord(ctx context.Context, from app.DataReader, o *object.Object) (Record, error) {
	if known, ok := t.known.get(o); ok {
		return known, nil
	}
	data, err := from.ReadData(ctx, o.Ref, dataKey)
	if err != nil {
		return Record{}, fmt.Errorf("read %s: %w", o.Ref, err)
	}
	read := digest(data)
	if read.Object.ResourceVersion == o.ResourceVersion {
		read.Object = o // so that the digest shares the watch's strings
	}
	t.known.put(read)
	return read, nil
}

func digest(data app.Data) Record {
	r := UnreadRecord(data.Object)
	release, err := record.Decode(data.Value)
	if err != nil {
		r.Unreadable = err.Error()
		return r
	}
	if key, revision, _ := RecordOf(data.Object); release.Name != key.Name || release.Revision != revision {
		r.Unreadable = "it holds another release or revision than its name says"
		return r
	}
	entries := release.Manifest.Entries()
	r.Status = release.Status
	r.Content = &Content{
		Namespace: release.Namespace, FirstDeployed: release.FirstDeployed, Inputs: release.Inputs, ChartAnnotations: release.ChartAnnotations,
		SharedLabels: sharedLabels(entries, data.Object.Vocabulary.AppLabels()), Hooks: release.HookSummary(),
		CRDFiles: release.CRDFiles, Bare: release.Bare(), Leftovers: release.Leftovers(),
	}
	r.Content.ByNelm, r.Content.Refused = release.ByNelm(), strings.Contains(release.Description(), object.FrozenKey)
	// A cache holds these for every release, and equal strings need only one copy.
	shared := func(text string) string { return unique.Make(text).Value() }
	r.Content.Documents = slices.Grow(r.Content.Documents, len(entries))
	for _, entry := range entries {
		doc := entry.Document()
		doc.Ref.Group, doc.Ref.Kind, doc.Ref.Namespace, doc.Version = shared(doc.Ref.Group), shared(doc.Ref.Kind), shared(doc.Ref.Namespace), shared(doc.Version)
		r.Content.Documents = append(r.Content.Documents, doc)
	}
	// The search costs a second reading of the record, and only the newest revision needs it.
	if release.Status != record.StatusSuperseded {
		for i, drawn := range release.Drawn() {
			r.Content.Documents[i].Drawn = drawn
		}
	}
	return r
}

// sharedLabels picks the labels with those keys that have one value on all entries. It returns nil if there are none.
func sharedLabels(entries []manifest.Entry, keys []string) (shared map[string]string) {
	if len(entries) == 0 {
		return nil
	}
	for _, key := range keys {
		value, has := entries[0].Labels[key]
		if has && !slices.ContainsFunc(entries, func(e manifest.Entry) bool { return e.Labels[key] != value }) {
			if shared == nil {
				shared = map[string]string{}
			}
			shared[key] = value
		}
	}
	return shared
}
