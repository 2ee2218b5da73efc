package helm

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Read implements app.Tool. It reads the newest record only.
func (t *Tool) Read(ctx context.Context, from app.RecordReader, records []*object.Object) (app.App, error) {
	release := &Release{known: &t.known}
	for _, o := range records {
		release.Records = append(release.Records, UnreadRecord(o))
	}
	if head := release.Head(); head != nil {
		if err := t.fill(ctx, from, head, ""); err != nil {
			return app.App{}, err
		}
	}
	return release.AsApp(), nil
}

// Complete implements app.Completer. It finds the parent, and reads the older records where they matter.
func (t *Tool) Complete(ctx context.Context, from app.RecordReader, s *app.Snapshot, lookUp func(...object.Ref)) error {
	release := ReleaseOf(s)
	release.Snapshot = s
	lookUp(slices.Concat(release.Content().Leftovers, readUnfrozen(ctx, from, s))...)
	release.Parent = t.findParent(ctx, from, release)
	if namespace := release.Parent.Uninstall.Namespace; namespace != "" && s.Removing() {
		if err := t.fill(ctx, from, release.Head(), namespace); err != nil {
			return err
		}
		var refs []object.Ref
		for _, doc := range release.Content().Documents {
			refs = append(refs, doc.Ref)
		}
		lookUp(refs...)
	}
	if t.historyMatters(release, from.OnlyLooks()) {
		refs, err := t.readHistory(ctx, from, release)
		if err != nil {
			return err
		}
		lookUp(refs...)
	}
	if err := t.readDeployed(ctx, from, release); err != nil {
		return err
	}
	s.App = release.AsApp()
	return nil
}

// readDeployed reads the last revision that was deployed, where a later one has failed. Only a preview needs it.
func (t *Tool) readDeployed(ctx context.Context, from app.RecordReader, release *Release) error {
	if app.CacheOf(from) != nil || release.State() != app.Failed && release.State() != app.Changing {
		return nil
	}
	for _, old := range slices.Backward(release.Records) {
		if record.StateOf(old.Status) == app.Installed {
			release.deployed = &old
			return t.fill(ctx, from, &old, "")
		}
	}
	return nil
}

// readUnfrozen reads the Namespace of the records, and returns the Secrets that it lists for the release as not yet frozen.
// A command spares itself that request where nothing is kept.
func readUnfrozen(ctx context.Context, from app.Reader, s *app.Snapshot) []object.Ref {
	if s.Retention == nil && app.CacheOf(from) == nil {
		return nil
	}
	if s.RecordNamespace = from.Look(ctx, object.NewRef(object.NamespaceKind, "", s.Key.Namespace)); s.RecordNamespace.Object == nil {
		return nil
	}
	return s.RecordNamespace.Object.UnfrozenSecrets(s.Key.Name)
}

// historyMatters is true where the older records may explain a leak, or may have edits of Keeper's to take out.
func (t *Tool) historyMatters(release *Release, onlyLooks bool) bool {
	touched := slices.ContainsFunc(slices.Collect(maps.Values(release.Objects)), func(seen app.Lookup) bool {
		return seen.Object != nil && (seen.Object.Tagged() || seen.Object.SaysNo())
	})
	// Helm writes the revision that it supersedes back from memory, with any seal that was taken out meanwhile.
	edited := slices.ContainsFunc(release.Records, t.known.onceEdited)
	return release.Head() != nil && (release.Parent.Leaked != nil || !onlyLooks && (touched || edited || release.Retention != nil))
}

// readHistory fills in the older records, and returns the objects for which they have an edit or a leak.
func (t *Tool) readHistory(ctx context.Context, from app.RecordReader, release *Release) (refs []object.Ref, err error) {
	for i := range release.Records[:len(release.Records)-1] {
		old := &release.Records[i]
		if err := t.fill(ctx, from, old, ""); err != nil {
			return nil, err
		}
		if old.Content == nil {
			continue
		}
		refs = append(refs, old.Content.Leftovers...)
		for _, doc := range old.Content.Documents {
			if doc.Edit != (manifest.Edit{}) {
				refs = append(refs, doc.Ref)
			}
		}
		if release.Parent.Leaked != nil {
			refs = append(refs, release.Parent.Leaked(old.Content)...)
		}
	}
	return refs, nil
}

// fill reads a record, and names each document as its live object is named. Those that
// have no namespace get the given one, or else the release's, as they do from Helm.
func (t *Tool) fill(ctx context.Context, from app.RecordReader, r *Record, namespace string) (err error) {
	if *r, err = t.ReadRecord(ctx, from, r.Object); err != nil || r.Content == nil {
		return err
	}
	content := *r.Content
	r.Content = &content
	content.Documents, content.Hooks.Claims = slices.Clone(content.Documents), slices.Clone(content.Hooks.Claims)
	for i := range content.Documents {
		doc := &content.Documents[i]
		doc.Unplaced = doc.Ref.Namespace == ""
		doc.Ref.Namespace = cmp.Or(doc.Ref.Namespace, namespace, content.Namespace)
		kind, unknown := from.Served(doc.Ref.GroupKind())
		if kind != nil && !kind.Namespaced {
			doc.Ref.Namespace = ""
		}
		doc.Unserved = unknown == nil && (kind == nil || !slices.Contains(kind.Versions, doc.Version))
	}
	for i := range content.Hooks.Claims {
		content.Hooks.Claims[i].Namespace = content.Namespace
	}
	return nil
}
