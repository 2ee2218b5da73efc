package app

import (
	"slices"

	"keeper.dev/keeper/core/object"
)

// App is what a tool says of one app.
type App struct {
	// Revisions come oldest first. A tool with no history has one, for as long as the app exists.
	Revisions []Revision
	Parent    Parent
	// Signed is set by a tool that goes by the live objects, and whose record has only their names. It reports whether an object has this app's sign.
	Signed func(*object.Object) bool
	// Detail is the adapter's own. If it is a plan.ToolPlanner, it adds to the plan.
	Detail any
}

// Revision is one version of an app.
type Revision struct {
	// Record is the object that stores it.
	Record *object.Object
	Number int
	State  State
	// Status is the tool's own word for the state, as a Retention shows it.
	Status string
	// Content is nil if the record could not be read, or is an old one that nothing depends on.
	Content *Content
	// Unreadable says why the record could not be read.
	Unreadable string
}

// State is where a revision stands.
type State int

const (
	// OtherState is any but the following. Nothing is concluded from it.
	OtherState State = iota
	// Installed means that the tool has applied the revision.
	Installed
	// Installing means that a first install is under way.
	Installing
	// Changing means that an upgrade or a rollback is under way.
	Changing
	// Failed means that one of those has failed.
	Failed
	// Removing means that the tool has begun to delete the app's objects.
	Removing
	// Removed means that it has finished, and has left the record behind.
	Removed
)

// Content is the objects of a revision.
type Content struct {
	// Namespace is the one that the app installs into.
	Namespace string
	Entries   []Entry
	// sorted is true once Sort has been called.
	sorted bool
	// HookClaims are claims that the app has made, and that no removal deletes.
	HookClaims []object.Ref
	// Dropped are the objects that have left the source, and that the tool would still prune.
	Dropped []object.Ref
	// Leaked are the entries whose keep the tool probably wrote by mistake.
	Leaked []object.Ref
}

// Entry is one object of an app, as its chart or Git has it.
type Entry struct {
	Ref object.Ref
	// Keep is true if the source renders Helm's keep on the object, and SaysNo if it renders keeper.dev/keep: "false".
	Keep, SaysNo bool
	// Spared is true if a removal of the app skips the object without Keeper's help.
	Spared bool
	// Sealed is true if Keeper has edited the record to make a removal skip the object.
	// KeepRemoved is true if it has taken the source's keep out of the record, so that a removal deletes the object.
	Sealed, KeepRemoved bool
	// SealedLate is true if the object gets no seal before a removal has begun, although the app's others do.
	SealedLate bool
	// Expires is true for a Job that Kubernetes deletes once it has finished.
	Expires bool
	// Drawn is true for a Secret that a removal skips, with a value that the next install might not give it again.
	Drawn bool
	// Pods is nil unless the object has a pod template that mounts a claim.
	Pods *object.Pods
	// SecretNames are those of the Secrets that the object may refer to.
	SecretNames []string
}

// Skipped reports whether a removal would skip the object, as the record stands.
func (e Entry) Skipped() bool { return e.Sealed || e.Spared && !e.KeepRemoved }

// Sort makes Entry quick, for a tool to which the order means nothing. One Kustomization may have thousands.
func (c *Content) Sort() {
	slices.SortFunc(c.Entries, func(a, b Entry) int { return object.CompareRefs(a.Ref, b.Ref) })
	c.sorted = true
}

// Entry returns the object's entry, or nil.
func (c *Content) Entry(ref object.Ref) *Entry {
	if c.sorted {
		if i, found := slices.BinarySearchFunc(c.Entries, ref, func(e Entry, ref object.Ref) int { return object.CompareRefs(e.Ref, ref) }); found {
			return &c.Entries[i]
		}
		return nil
	}
	if i := slices.IndexFunc(c.Entries, func(e Entry) bool { return e.Ref == ref }); i >= 0 {
		return &c.Entries[i]
	}
	return nil
}

// Lists reports whether the object is among the entries or the hook claims.
func (c *Content) Lists(ref object.Ref) bool {
	return slices.Contains(c.HookClaims, ref) || c.Entry(ref) != nil
}

// Uses reports whether the revision lists the claim, or has pods that mount it.
func (c *Content) Uses(claim object.Ref) bool {
	return c.Lists(claim) || slices.ContainsFunc(c.Pods(), func(pods object.Pods) bool { return pods.Mounts(claim) })
}

// Pods lists the pod templates that mount a claim.
func (c *Content) Pods() []object.Pods {
	var all []object.Pods
	for _, entry := range c.Entries {
		if entry.Pods != nil {
			pods := *entry.Pods
			pods.Namespace = entry.Ref.Namespace
			all = append(all, pods)
		}
	}
	return all
}

// NamesOnly is true if the app's record has the names of its objects, and not their manifests.
func (a *App) NamesOnly() bool { return a.Signed != nil }

// Head returns the newest revision, or nil.
func (a *App) Head() *Revision {
	if len(a.Revisions) == 0 {
		return nil
	}
	return &a.Revisions[len(a.Revisions)-1]
}

// Content returns that of the newest revision; it is empty if there is none to read.
func (a *App) Content() *Content {
	if a.Readable() {
		return a.Head().Content
	}
	return &Content{}
}

// Readable reports whether there is a newest revision, and its content is known.
func (a *App) Readable() bool { return a.Head() != nil && a.Head().Content != nil }

// State is that of the newest revision, or Removed if there is none.
func (a *App) State() State {
	if head := a.Head(); head != nil {
		return head.State
	}
	return Removed
}

// Busy is true while the tool installs or changes the app.
func (a *App) Busy() bool { return a.State() == Installing || a.State() == Changing }

// Removing is true while the tool removes the app.
func (a *App) Removing() bool { return a.State() == Removing }

// Gone is true once the app has been removed, and for object.Unmanaged.
func (a *App) Gone() bool { return a.State() == Removed }
