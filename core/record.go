package core

import (
	"slices"
	"strings"
)

// Helm's statuses that change what Keeper does.
const (
	StatusDeployed     = "deployed"
	StatusUninstalling = "uninstalling"
	StatusUninstalled  = "uninstalled"
	statusFailed       = "failed"
)

// OriginPrefix starts the labels with which Flux's post-renderer names the HelmRelease.
const OriginPrefix = "helm.toolkit.fluxcd.io/"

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

// Pending is true while an install, an upgrade or a rollback is under way.
func (r Record) Pending() bool { return strings.HasPrefix(r.Status, "pending-") }

// Content is what a record says, less its manifest's text and its values.
type Content struct {
	// Namespace is the one that the release installs into.
	Namespace string
	// Inputs is a checksum of the chart and the values.
	Inputs           string
	ChartAnnotations map[string]string
	// SharedLabels are the labels under OriginPrefix that every document has.
	SharedLabels map[string]string
	Documents    []Document
	Hooks        Hooks
	// CRDFiles are the chart's files under crds/, whose objects no uninstall removes.
	CRDFiles []string
	// Bare is true for a record of Helm 3 whose manifest has been through a post-renderer that drops
	// comments, and whose chart and values nowhere mention a resource policy.
	Bare bool
}

// Lists reports whether the object is a document of the manifest, or a hook that is a claim.
func (c *Content) Lists(ref Ref) bool {
	return slices.Contains(c.Hooks.Claims, ref) || slices.ContainsFunc(c.Documents, func(doc Document) bool { return doc.Ref == ref })
}

// Pods lists the manifest's pod templates that mount a claim.
func (c *Content) Pods() []Pods {
	var all []Pods
	for _, doc := range c.Documents {
		if doc.Pods != nil {
			pods := *doc.Pods
			pods.Namespace = doc.Ref.Namespace
			all = append(all, pods)
		}
	}
	return all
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
	// Expires is true for a Job that Kubernetes deletes once it has finished.
	Expires bool
	Edit    Edit
	// Exposed is true for a Secret in an edit that other tools do not redact. Any edit of the record mends that.
	Exposed bool
	// Pods is nil unless the document has a pod template that mounts a claim.
	Pods *Pods
	// Values is nil unless the document is a Secret. It has a hash of the value of each key, which shows
	// whether two revisions differ there. Another process has other hashes, so they are never stored.
	Values map[string]uint64
	// SecretNames are those of the Secrets that the object may refer to.
	SecretNames []string
	// SaysNo is true if its annotation keeper.dev/keep says no.
	SaysNo bool
}

// Skipped reports whether an uninstall would skip the document as it is stored.
func (d Document) Skipped() bool { return d.Edit.Seal != "" || d.Spared && !d.Edit.Release }

// Hooks sums up a release's hooks.
type Hooks struct {
	// Claims are the hooks that are claims.
	Claims []Ref
	// PreDelete and PostDelete are true if an uninstall would run such a hook.
	PreDelete, PostDelete bool
	// OnDelete names those hooks, as in "pre-delete hook Job cleanup".
	OnDelete []string
	// PreDeleteUnfinished is true if a pre-delete hook, armed or not, was started and is not known to have succeeded.
	PreDeleteUnfinished bool
	// InstallRunning is true if Helm has stored the start of an install hook, and not its end.
	InstallRunning bool
	Disarmed       Disarm
	// All lists every hook.
	All []Hook
}

// Hook is an object that Helm makes anew at some events.
type Hook struct {
	Kind, Name string
	// Events are joined by " or ", as in "pre-install or pre-upgrade".
	Events string
}

// Disarm says which delete hooks Keeper stops from running.
type Disarm struct{ Pre, Post bool }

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
	return c.Hooks.Disarmed != Disarm{}
}
