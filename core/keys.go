package core

// Keys that users set.
const (
	// KeepKey, an annotation or a label, is "false" to release an object even against its chart, and otherwise keeps it.
	KeepKey = "keeper.dev/keep"
	// OverrideKey outranks KeepKey. It is for an object whose chart or Git gives that a value of its own.
	OverrideKey = "keeper.dev/override"
	// reasonKey is a free note on why an object is kept.
	reasonKey = "keeper.dev/reason"
	// ChildrenKey, on a release's parent, is "all" or the kinds to keep.
	ChildrenKey = "keeper.dev/keep-children"
	// ClearLeaksKey, on a Retention or a release's parent, asks to clear the keeps that were written by mistake.
	ClearLeaksKey = "keeper.dev/clear-leaks"
	// SealingKey is a release label, "early" or "late", that chooses when its record is sealed.
	SealingKey = "keeper.dev/sealing"
)

// Keys of Keeper's tag.
const (
	// TagAnnotation holds "Kind/name", so that a copy on another object means nothing.
	TagAnnotation = "keeper.dev/guarded"
	// TagLabel is "true". It serves to find tagged objects.
	TagLabel = "keeper.dev/guard"
	// KeptForKey names what asked for the keep, if no mark did: a policy, a parent, or one of the values below.
	KeptForKey = "keeper.dev/kept-for"
	// KeptInKey is "NAMESPACE/NAME" of the object's Retention, where Helm's annotations do not say that.
	KeptInKey = "keeper.dev/kept-in"
	// ReleaseKeepKey is a copy, in JSON, of what `keeper keep release/NAME` has asked for.
	ReleaseKeepKey = "keeper.dev/release-keep"
	// FrozenKey is "true" on a Secret whose values the guard protects. A person may set it to "false".
	FrozenKey = "keeper.dev/frozen"
)

// Values of KeptForKey.
const (
	KeptForDependents = "dependents"
	keptForChart      = "its chart"
	// keptForAdoption stands between an adoption and the install that follows it.
	// No countdown runs meanwhile; then the policy or the parent's wish takes over.
	keptForAdoption = "keeper adopt"
	// keptForUnkeep asks the next pass to forget the object's remembered causes.
	keptForUnkeep = "an unfinished keeper unkeep"
)

// Field managers. The API server records which one wrote a key, and that is how
// the guard and the planner tell a user's mark from Keeper's own writing.
const (
	// TagManager writes tags. Nothing that it alone wrote is a reason to keep.
	TagManager = "keeper"
	// markManager writes on a user's behalf: `keeper keep`, and a mark that is put back or respelled.
	markManager = "keeper-mark"
	// adoptManager writes Helm's ownership metadata.
	adoptManager = "keeper-adopt"
)

// Helm's keys.
const (
	PolicyKey           = "helm.sh/resource-policy"
	PolicyKeep          = "keep"
	HookKey             = "helm.sh/hook"
	HookDeleteKey       = "helm.sh/hook-delete-policy"
	ReleaseNameKey      = "meta.helm.sh/release-name"
	ReleaseNamespaceKey = "meta.helm.sh/release-namespace"
	ManagedByKey        = "app.kubernetes.io/managed-by"
)

// Namespace is where Keeper is installed.
const Namespace = "keeper-system"

// Each object of Keeper's installation has the label OwnLabel, with the value OwnName.
const (
	OwnLabel = "app.kubernetes.io/name"
	OwnName  = "keeper"
)

// Canary is a marked ConfigMap whose deletion the guard refuses in a dry run
// only. Keeper tries that to learn whether the guard is enforced.
var Canary = Ref{Kind: "ConfigMap", Namespace: Namespace, Name: "keeper-guard-check"}
