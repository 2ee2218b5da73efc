package object

// Keys that users set.
const (
	// KeepKey, an annotation or a label, keeps an object. The value "false" lets it go, even against its chart.
	KeepKey = "keeper.dev/keep"
	// OverrideKey outranks KeepKey. It is for an object whose chart or Git gives that a value of its own.
	OverrideKey = "keeper.dev/override"
	// ReasonKey is a free note on why an object is kept.
	ReasonKey = "keeper.dev/reason"
	// ChildrenKey, on an app's parent, is "all" or the kinds to keep.
	ChildrenKey = "keeper.dev/keep-children"
	// ClearLeaksKey, on a Retention or an app's parent, asks to clear the keeps that a tool wrote by mistake.
	ClearLeaksKey = "keeper.dev/clear-leaks"
	// SealingKey, a label of an app's record, is "early" or "late", and chooses when the record is sealed.
	SealingKey = "keeper.dev/sealing"
	// RetiredKey, on a kept claim, says that its app is meant to run on another volume.
	RetiredKey = "keeper.dev/retired"
)

// ListedByKey is "NAMESPACE/NAME" of an app that an adopted object has left, but whose record could not be edited.
const ListedByKey = "keeper.dev/listed-by"

// LeftByKey is "NAMESPACE/NAME" of an app whose tool has skipped the object for a keep that has since ended. No tool is going to delete it.
const LeftByKey = "keeper.dev/left-by"

// DiscardingKey is on an object that keeper discard is about to free and delete. It names the app, for a run that has to finish the job.
const DiscardingKey = "keeper.dev/discarding"

// TrashNoteKey is on most volumes. It is long and says nothing about keeping, so an Object leaves it to core/trash.
const TrashNoteKey = "keeper.dev/trash-note"

// serviceAccountKey is on a Secret that holds a service account's token.
const serviceAccountKey = "kubernetes.io/service-account.name"

// Namespace is where Keeper is installed.
const Namespace = "keeper-system"

// Each object of Keeper's installation has the label OwnLabel with the value OwnName,
// and the annotation OwnKey, whose value says how to remove Keeper.
const (
	OwnLabel = "app.kubernetes.io/name"
	OwnName  = "keeper"
	OwnKey   = "keeper.dev/uninstall"
	// OwnAdvice is that value.
	OwnAdvice = "Run keeper uninstall to remove Keeper."
)

// Canary is a marked ConfigMap whose deletion the guard refuses in a dry run
// only. Keeper tries that to learn whether the guard is enforced.
var Canary = Ref{Kind: "ConfigMap", Namespace: Namespace, Name: "keeper-guard-check"}

// Controller is Keeper's own Deployment. A sidecar and a controller outside the cluster have none.
var Controller = Ref{Group: "apps", Kind: "Deployment", Namespace: Namespace, Name: OwnName}

// Health is the object in whose conditions the controller says whether the cluster is protected.
var Health = Ref{Group: "policy", Kind: "PodDisruptionBudget", Namespace: Namespace, Name: "keeper-health"}
