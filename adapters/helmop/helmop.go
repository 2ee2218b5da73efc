// Package helmop is the adapter for operators built on operator-sdk's helm-operator.
// It finds their resources through the record's owner, so it needs no list of kinds.
package helmop

import (
	"context"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// FieldManager is helm-operator's.
const FieldManager = "helm-operator"

const (
	waitKey = "helm.sdk.operatorframework.io/uninstall-wait"
	// retryKey goes only on a resource that is being deleted. Any change wakes its operator.
	retryKey = "keeper.dev/retry"
)

// Operators takes each release whose record has a controller, since any such may answer a seal with an upgrade.
type Operators struct{}

// Name implements helm.Driver.
func (Operators) Name() string { return "helm-operator" }

// Names implements app.Adapter.
func (Operators) Names() object.Names { return object.Names{ChartManager: FieldManager, OwnsAll: true} }

// Sources implements helm.Driver. A resource's metadata is enough until it is deleted.
func (Operators) Sources() []app.Source { return nil }

// Parent implements helm.Driver.
func (Operators) Parent(ctx context.Context, from app.Reader, release *helm.Release) *helm.Parent {
	ref, seen, ok := find(ctx, from, release)
	if !ok {
		return nil
	}
	parent := &helm.Parent{
		Parent: app.Parent{Tool: "helm-operator"}, ChecksRecord: true, Uninstall: helm.OneAttempt(release, "turn them off in the chart's values"),
	}
	o := seen.Object
	switch {
	case seen.Unreadable != "":
		parent.Unreadable, parent.Uninstall.Denial = ref.String()+" cannot be read: "+seen.Unreadable, helm.DenialWait
	case o == nil || o.Ref.Name != release.Key.Name:
		parent.Leaving = o == nil
	default:
		parent.Name, parent.Object, parent.Leaving, parent.Children = o.Ref.String(), o, o.Deleting, o.Request(object.ChildrenKey)
		if o.Deleting && (Operators{}).Drives(o) {
			how := &parent.Uninstall
			how.Denial, how.RetryKey, how.RetryValue = helm.DenialRetry, retryKey, o.Annotations[retryKey]
			readCopy(ctx, from, parent)
		}
	}
	return parent
}

// find goes by the record's controller. The garbage collector may have taken the
// record or that reference first, and then memory or the objects' owners tell.
func find(ctx context.Context, from app.Reader, release *helm.Release) (object.Ref, app.Lookup, bool) {
	head := release.Head()
	if head != nil {
		for _, owner := range head.Object.Owners {
			if owner.Controller != nil && *owner.Controller {
				ref := object.OwnerRef(head.Object, owner)
				return ref, from.Look(ctx, ref), true
			}
		}
	}
	var candidates []object.Ref
	if last := release.LastParent(); last != nil && last.Name == release.Key.Name && (last.Namespace == "" || last.Namespace == release.Key.Namespace) {
		candidates = append(candidates, *last)
	}
	remembered := len(candidates)
	for _, o := range release.Own() {
		for _, owner := range o.Owners {
			if ref := object.OwnerRef(o, owner); owner.Name == release.Key.Name && o.Ref.Namespace == release.Key.Namespace && !slices.Contains(candidates, ref) {
				candidates = append(candidates, ref)
			}
		}
	}
	for i, ref := range candidates {
		seen := from.Look(ctx, ref)
		if seen.Object != nil && (Operators{}).Drives(seen.Object) || i < remembered && (head == nil || seen.Unreadable != "") {
			return ref, seen, true
		}
	}
	return object.Ref{}, app.Lookup{}, false
}

// readCopy reads the manifest in the resource's status, if the operator waits for its objects to go.
func readCopy(ctx context.Context, from app.Reader, parent *helm.Parent) {
	ref := parent.Object.Ref
	whole, err := from.Fetch(ctx, ref)
	if err != nil {
		parent.NoteUnreadable(ref.String(), err)
	}
	if whole == nil {
		return
	}
	if waits, _ := strconv.ParseBool(whole.GetAnnotations()[waitKey]); !waits { // as the operator reads it
		return
	}
	held := &helm.Copy{Object: parent.Object.Vocabulary.Digest(ref.GroupKind(), whole), Field: []string{"status", "deployedRelease", "manifest"}}
	text, _, _ := unstructured.NestedString(whole.Object, held.Field...) // without text there is nothing to wait for
	parsed, err := manifest.Parse(text)
	if err != nil {
		parent.NoticesIfKept = append(parent.NoticesIfKept, app.Noticef(app.Stalled, "CopyUnreadable",
			"The status of %s cannot be read: %s. To let its deletion finish, remove its annotation %s.", ref, err, waitKey))
		return
	}
	for _, entry := range parsed.Entries() {
		held.Documents = append(held.Documents, entry.Document())
	}
	parent.Uninstall.Copy = held
}
