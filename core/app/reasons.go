package app

// The reasons for a verdict, as a Retention shows them.
const (
	// ReasonKeepFalse is keeper.dev/keep: "false".
	ReasonKeepFalse = "KeepFalse"
	// ReasonMarked is the object's own mark.
	ReasonMarked = "Marked"
	// ReasonDependency is a kept object that depends on this one.
	ReasonDependency = "Dependency"
	// ReasonPolicy is a KeepPolicy or a ClusterKeepPolicy.
	ReasonPolicy = "Policy"
	// ReasonParent is keeper.dev/keep-children on the app's parent.
	ReasonParent = "Parent"
	// ReasonApp is `keeper keep release/NAME`.
	ReasonApp = "Release"
	// ReasonProvisional is a parent whose requests cannot be seen.
	ReasonProvisional = "Provisional"
	// ReasonRecovered is a rule that is known only from the object's tag, as after a restore.
	ReasonRecovered = "Recovered"
	// ReasonChartList is a keep that the chart renders inside a List, where an uninstall does not look.
	ReasonChartList = "ChartList"
	// ReasonChartOwned is a keep that the chart renders on an object that its owner would take.
	ReasonChartOwned = "ChartOwned"
	// ReasonDeleteCRDs is the parent's request that the app's CRDs go with it.
	ReasonDeleteCRDs = "DeleteCRDs"
	// ReasonLeakCleared is the request to clear a keep that nobody asked for.
	ReasonLeakCleared = "LeakCleared"
)
