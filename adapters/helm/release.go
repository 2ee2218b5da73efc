package helm

import (
	"slices"
	"time"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Release is an app of Helm's: its snapshot, with the records and the parent as Helm has them.
type Release struct {
	*app.Snapshot
	// Records come oldest first.
	Records []Record
	Parent  Parent

	known *knownRecords
	// deployed is, in a command, the record that an upgrade would start from, if that is not the newest.
	deployed *Record
}

// ReleaseOf returns nil if the app is no release.
func ReleaseOf(s *app.Snapshot) *Release {
	release, _ := s.Detail.(*Release)
	return release
}

// Record is the Secret or ConfigMap that stores one revision of a release.
type Record struct {
	Object   *object.Object
	Revision int
	// Status is Helm's status of the revision.
	Status string
	// Content is nil if the record could not be read, or is an old one that nothing depends on.
	Content *Content
	// Unreadable says why the record could not be read.
	Unreadable string
}

// UnreadRecord describes a record by its labels alone.
func UnreadRecord(o *object.Object) Record {
	_, revision, _ := RecordOf(o)
	return Record{Object: o, Revision: revision, Status: o.Labels["status"]}
}

// Pending is true while an install, an upgrade or a rollback is under way.
func (r Record) Pending() bool {
	state := record.StateOf(r.Status)
	return state == app.Installing || state == app.Changing
}

// Content is what a record says, less its manifest's text and its values.
type Content struct {
	// Namespace is the one that the release installs into.
	Namespace string
	// FirstDeployed is zero if the record does not say.
	FirstDeployed time.Time
	// Inputs is a checksum of the chart and the values.
	Inputs           string
	ChartAnnotations map[string]string
	// SharedLabels are those of the drivers' AppLabels that every document has.
	SharedLabels map[string]string
	Documents    []manifest.Document
	Hooks        record.Hooks
	// Leftovers are Secrets that the chart has dropped, and that Keeper lists for Helm to delete. They are no documents.
	Leftovers []object.Ref
	// CRDFiles are the chart's files under crds/, whose objects no uninstall removes.
	CRDFiles []string
	// Bare is true for a record of Helm 3 whose manifest has been through a post-renderer that drops
	// comments, and whose chart and values nowhere mention a resource policy.
	Bare bool
	// ByNelm is true for a record that nelm or werf has written.
	ByNelm bool
	// Refused is true if the revision has failed on a frozen Secret, which so never had its values. The
	// status does not tell for long: Helm calls a failed install superseded once an upgrade succeeds.
	Refused bool
}

// Document returns the object's document, or nil.
func (c *Content) Document(ref object.Ref) *manifest.Document {
	if i := slices.IndexFunc(c.Documents, func(doc manifest.Document) bool { return doc.Ref == ref }); i >= 0 {
		return &c.Documents[i]
	}
	return nil
}

// Edited reports whether the record holds any edit of Keeper's.
func (c *Content) Edited() bool {
	return c.Hooks.Disarmed != record.Disarm{} || len(c.Leftovers) > 0 ||
		slices.ContainsFunc(c.Documents, func(doc manifest.Document) bool { return doc.Edit != manifest.Edit{} })
}

// Head returns the newest record, or nil.
func (r *Release) Head() *Record {
	if len(r.Records) == 0 {
		return nil
	}
	return &r.Records[len(r.Records)-1]
}

// Content returns what the newest record says; it is empty if there is none to read.
func (r *Release) Content() *Content {
	if head := r.Head(); head != nil && head.Content != nil {
		return head.Content
	}
	return &Content{}
}

// AsApp is the release as the core takes it.
func (r *Release) AsApp() app.App {
	a := app.App{Parent: r.Parent.Parent, Detail: r}
	a.Parent.Driven = r.Parent.ChecksRecord || r.Parent.TakesSeals
	a.Parent.RemoveCommand, a.Parent.MayLeak = r.Parent.Uninstall.Command, r.Parent.Leaked != nil
	for _, stored := range r.Records {
		revision := app.Revision{
			Record: stored.Object, Number: stored.Revision, State: record.StateOf(stored.Status), Status: stored.Status, Unreadable: stored.Unreadable,
		}
		if c := stored.Content; c != nil {
			revision.Content = &app.Content{Namespace: c.Namespace, HookClaims: c.Hooks.Claims, Entries: make([]app.Entry, len(c.Documents))}
			for i, doc := range c.Documents {
				revision.Content.Entries[i] = doc.Entry()
			}
			if r.Parent.Leaked != nil {
				revision.Content.Leaked = r.Parent.Leaked(c)
			}
		}
		a.Revisions = append(a.Revisions, revision)
	}
	return a
}
