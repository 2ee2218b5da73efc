package helm

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// Driver is the adapter of a tool that runs Helm for its users.
type Driver interface {
	app.Adapter
	app.ParentReader
	// Parent describes what drives the release, or returns nil if this tool does not. It only reads.
	// The release has its newest record, its Retention and the objects that those name.
	Parent(ctx context.Context, from app.Reader, release *Release) *Parent
}

// HistoryReader is a Driver that needs the older records of its releases, even where Keeper has edited none.
type HistoryReader interface {
	NeedsHistory(newest *Content) bool
}

// Adopter is a Driver whose parents `keeper adopt --to` takes.
type Adopter interface {
	app.Resolver
	// NextRelease names the release that the parent's next install will make, by the namespace that it installs into.
	NextRelease(ctx context.Context, from app.Asker, parent *object.Object) (object.AppKey, error)
	// AfterAdoption says what the tool will not do by itself, if anything. The parent may be nil, or another tool's.
	AfterAdoption(ctx context.Context, from app.Asker, parent *object.Object, olds []*app.Snapshot) string
}

// Parent is what drives a release, and how that takes Keeper's edits.
type Parent struct {
	app.Parent
	// ChecksRecord is true if the tool takes any edit of a live record for a reason to
	// upgrade, and TakesSeals if it is known not to.
	ChecksRecord, TakesSeals bool
	Uninstall                Uninstall
	// Leaked, if set, lists the objects of a record whose keep the tool probably wrote by mistake.
	Leaked func(*Content) []object.Ref
	// RenderKeep, if set, says with no full stop how to have the tool render Helm's keep on an object.
	RenderKeep func(on object.Ref) string
	// Explain, if set, says what the verdicts mean for the tool.
	Explain func(*decide.Decision) []app.Notice
}

// Uninstall is how a tool removes a release.
type Uninstall struct {
	// Never is true if the tool leaves the release's objects when the parent goes.
	Never  bool
	Denial Denial
	// NoSeal is true if the tool has given this uninstall up, and would answer a seal with an upgrade.
	NoSeal bool
	// KeepHistory is true if the records are to outlast it.
	KeepHistory bool
	// Unseen is true if the parent is not in this cluster, so that nothing shows how the release is to be removed.
	Unseen bool
	// Namespace, if set, is where the tool looks for objects whose documents name none.
	Namespace string
	// Command completes an uninstall that Keeper has sealed but may not finish.
	Command string
	// NoHooks is true if the tool will run no delete hook. HooksSetting says how to make it so.
	NoHooks      bool
	HooksSetting string
	// RetryKey is the parent's annotation whose change brings a retry forward, and RetryValue its value.
	RetryKey, RetryValue string
	// WaitsUntil is when the tool would have stopped waiting for deleted objects to go; zero if it does not wait.
	WaitsUntil time.Time
	// Copy is set while the tool waits for the objects of its own copy of the manifest to go.
	Copy *Copy
}

// Denial says what Keeper does about an uninstall that the guard has refused.
type Denial int

const (
	// DenialWait does nothing, until the parent shows which of the others applies.
	DenialWait Denial = iota
	// DenialRetry seals the record for the tool's next attempt.
	DenialRetry
	// DenialReport seals the record and tells of the command. It is for an uninstall that the tool did not begin.
	DenialReport
	// DenialFinish ends the uninstall in Helm's place, since nobody will try again.
	DenialFinish
)

// Copy is a manifest in the status of a parent.
type Copy struct {
	// Object is the parent, at the version in which the copy was read.
	Object *object.Object
	// Field is the path to the text.
	Field []string
	// Documents have the namespaces that the chart wrote, if any.
	Documents []manifest.Document
}

// OneAttempt is the Uninstall of a tool that does not retry. hooksSetting says how to turn its delete hooks off.
func OneAttempt(release *Release, hooksSetting string) Uninstall {
	command := phrase.Command("helm", "uninstall", release.Key.Name, "-n", release.Key.Namespace)
	if head := release.Head(); head != nil && head.Object.Ref.GroupKind() == object.ConfigMapKind {
		command = "HELM_DRIVER=configmap " + command
	}
	return Uninstall{Denial: DenialFinish, Command: command, HooksSetting: hooksSetting}
}

// findParent asks the drivers.
func (t *Tool) findParent(ctx context.Context, from app.Reader, release *Release) Parent {
	for _, driver := range t.drivers {
		reader := from
		if !release.Settings.Reads(driver.Name()) {
			reader = blind{}
		}
		if parent := driver.Parent(ctx, reader, release); parent != nil {
			return *parent
		}
	}
	return Parent{Parent: app.Parent{Tool: "Helm"}, Uninstall: OneAttempt(release, "uninstall with --no-hooks")}
}

// blind is the app.Reader of a driver that is turned off. It finds nothing.
type blind struct{}

func (blind) Look(context.Context, object.Ref) app.Lookup { return app.Lookup{} }

func (blind) Read(context.Context, app.Source, object.Ref) ([]app.Found, error) { return nil, nil }

func (blind) Fetch(context.Context, object.Ref) (*unstructured.Unstructured, error) { return nil, nil }
