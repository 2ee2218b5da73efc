package plan

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
)

// ToolPlanner is the app.App.Detail of a tool that needs more than a marker on the live object in order to skip it.
type ToolPlanner interface {
	Plan(*decide.Decision) ToolPlan
}

// ToolPlan is an adapter's part of a plan. The zero value adds nothing.
type ToolPlan struct {
	// Seal makes the tool's removal skip what is kept, and only that. It follows the tagging, and precedes the untagging.
	Seal []Action
	// Finish helps the tool after the guard has refused one of its deletions. It comes last.
	Finish  []Action
	Objects map[object.Ref]ToolObject
	// Due is when the adapter needs another pass; zero if it does not.
	Due time.Time

	// Sealing is for the Retention's status, and the other two for its spec.
	Sealing        v1alpha1.Sealing
	LastSeal       *v1alpha1.Seal
	DeployedRecord types.UID

	// Notices are always reported. Of the others, the first are for an app that keeps something and the second for one that does not.
	Notices, NoticesIfKept, NoticesIfNoneKept []app.Notice
	// IfUnreadable says, in a sentence, what follows if the newest record cannot be read.
	IfUnreadable string
}

// ToolObject is what an adapter adds for one object. An empty patch is left out.
type ToolObject struct {
	// Restore gives the chart's keep back, before Seal. Unkeep takes it away, after the untagging.
	Restore, Unkeep object.Patch
	// Adopt makes the object name its app again, before it is detached from its owner.
	Adopt object.Patch
	// Signs are the keys without which the tool forgets an object that may have left its source. They go with the tag, or the tool would prune it.
	Signs []object.Field
	// UntagNote is a sentence for the event of its untagging.
	UntagNote string
	Notices   []app.Notice
}
