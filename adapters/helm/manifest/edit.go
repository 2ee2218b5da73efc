package manifest

import (
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Edit is what Keeper does to one document. A seal wins over Unkeep.
type Edit struct {
	// Seal makes an uninstall skip the object.
	Seal Seal
	// Unkeep takes out the chart's resource policy, so that an uninstall deletes the object.
	Unkeep bool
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

// Document is what the planner needs of an Entry, in little memory.
type Document struct {
	Ref object.Ref
	// Version is the API version that the document is written in.
	Version string
	// Unserved is true if the cluster does not serve the kind in that version.
	Unserved bool
	// Unplaced is true if the chart wrote no namespace, and Ref has been given the release's.
	Unplaced bool
	// These are as in app.Entry and Entry. Inside a chart's List, Keep does not lead to Spared.
	Keep, SaysNo, Spared, Expires, Exposed bool
	Edit                                   Edit
	// Drawn is as in app.Entry. Only the whole record tells it.
	Drawn bool
	Pods  *object.Pods
	// Values is nil unless the document is a Secret. It has a hash of the value of each key, which shows
	// whether two revisions differ there. Another process has other hashes, so they are never stored.
	Values      map[string]uint64
	SecretNames []string
}

// Entry is the document as the core takes it.
func (d Document) Entry() app.Entry {
	return app.Entry{
		Ref: d.Ref, Keep: d.Keep, SaysNo: d.SaysNo, Spared: d.Spared, Sealed: d.Edit.Seal != "", KeepRemoved: d.Edit.Unkeep,
		Expires: d.Expires, Drawn: d.Drawn, Pods: d.Pods, SecretNames: d.SecretNames, SealedLate: d.MayBeMapped(),
	}
}

// MayBeMapped reports whether the document is in an API version that is gone, or in an alpha or a beta version
// of Kubernetes' own, which will go. helm mapkubeapis 0.6 finds such a document by its text, and misses one that a seal has indented.
func (d Document) MayBeMapped() bool {
	prerelease := strings.Contains(d.Version, "alpha") || strings.Contains(d.Version, "beta")
	return d.Unserved || prerelease && scheme.Scheme.IsGroupRegistered(d.Ref.Group)
}

// Skipped reports whether an uninstall would skip the document as it is stored.
func (d Document) Skipped() bool { return d.Entry().Skipped() }
