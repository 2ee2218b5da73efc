package core

// Helm's statuses that change what Keeper does.
const (
	StatusUninstalling = "uninstalling"
	StatusUninstalled  = "uninstalled"
)

// Record is the Secret or ConfigMap that stores one revision of a release.
type Record struct {
	Object   *Object
	Revision int
	// Status is Helm's status of the revision.
	Status string
	// Content is nil if the record could not be read, or is an old one that nothing depends on.
	Content *Content
	// Unreadable says why the record could not be read, and Uneditable why an edit could not be stored.
	Unreadable, Uneditable string
}

// Content is what a record says, less its manifest's text and its values.
type Content struct {
	// Namespace is the one that the release installs into.
	Namespace string
	// Inputs is a checksum of the chart and the values.
	Inputs           string
	ChartAnnotations map[string]string
	// SharedLabels are the labels that every document has, as a post-renderer leaves them.
	SharedLabels map[string]string
	Documents    []Document
	Hooks        Hooks
}

// Document is one object of a manifest, as the chart rendered it.
type Document struct {
	Ref Ref
	// Version is the API version that the document is written in.
	Version string
	// Unserved is true if the cluster does not serve the kind in that version.
	Unserved bool
	// Keep is true if the object's own annotations say keep.
	Keep bool
	// Spared is true if an uninstall skips the object without Keeper's help.
	// Inside a chart's List, Keep does not lead to that.
	Spared bool
	Edit   Edit
}

// Hooks sums up a release's hooks.
type Hooks struct {
	// Claims are the hooks that are claims.
	Claims []Ref
	// PreDelete and PostDelete are true if an uninstall would run such a hook.
	PreDelete, PostDelete bool
	// PreDeleteUnfinished is true if a pre-delete hook was started and is not known to have succeeded.
	PreDeleteUnfinished bool
	// Disarmed is true if Keeper has disarmed the pre-delete hooks.
	Disarmed bool
}

// Edit is what Keeper does to one document. A seal wins over Release.
type Edit struct {
	// Seal makes an uninstall skip the object.
	Seal Seal
	// Release takes out the chart's resource policy, so that an uninstall deletes the object.
	Release bool
}

// Seal is the cause of a seal, and is stored in it. Empty means no seal.
type Seal string

const (
	// SealEarly was made while the release was installed.
	SealEarly Seal = "early"
	// SealDenied was made after an uninstall had begun without it.
	SealDenied Seal = "denied"
	// SealUnserved hides a document whose kind is gone, which Helm could not build.
	SealUnserved Seal = "unserved"
)

// Edited reports whether the record holds any edit of Keeper's.
func (c *Content) Edited() bool {
	for _, doc := range c.Documents {
		if doc.Edit != (Edit{}) {
			return true
		}
	}
	return c.Hooks.Disarmed
}
