package app

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// Parent is what drives an app, such as a HelmRelease, and what it asks for.
type Parent struct {
	// Tool is the tool's name, as people know it.
	Tool string
	// Driven is true if the tool is a controller, whose parent the Retention remembers while it is out of sight.
	Driven bool
	// RemoveCommand, if the tool has one, finishes a removal that has stopped.
	RemoveCommand string

	// Name names the parent, as in "HelmRelease shop/db". It is empty if none was seen.
	Name string
	// Object is the parent, if it is in this cluster. Events go on it, each with EventAnnotations.
	Object           *object.Object
	EventAnnotations map[string]string
	// Above names what applies the parent, what applies that, and so on. Their requests count as the parent's own.
	Above []string
	// Unreadable says why the parent's requests are unknown. No keep lapses meanwhile.
	Unreadable string
	// Unseen says, in a sentence with no full stop, why a parent that may exist is out of sight. The app's claims are kept meanwhile.
	Unseen string
	// Remote names the setting by which the parent applies to another cluster, if it does.
	Remote string
	// Leaving is true if the parent is being deleted, is gone, or has moved on to another app.
	Leaving bool
	// Labels, if any, show that an object is this app's although the record is in another namespace.
	Labels map[string]string

	// Children is the parent's keeper.dev/keep-children, and ClearLeaks its keeper.dev/clear-leaks.
	Children, ClearLeaks string
	// MayLeak is true if the tool fills in Content.Leaked. LeakRemedy says, with no full stop, how to have it stop.
	MayLeak    bool
	LeakRemedy string
	// DeleteCRDs says whether the app's CRDs are to go with it. It is nil if that is not known.
	// DeleteCRDsOption is the tool's name for that choice.
	DeleteCRDs       *bool
	DeleteCRDsOption string
	// DeleteNamespaceOption is set if the tool deletes the app's Namespace along with the parent. It is the tool's name for that choice.
	DeleteNamespaceOption string
	// PrunesNothing is true if the tool is told to leave what the app drops, and RemovalDeletesNothing if it is told to leave all when the parent goes.
	PrunesNothing, RemovalDeletesNothing bool
	// OrphanLabels go on a kept object that the app no longer lists, so that the tool forgets it.
	OrphanLabels map[string]string

	// Successor is the app that does this one's job today, and is expected to mount the kept claims. Nil means this one.
	Successor *object.AppKey
	// SuccessorSince is set if that app has another parent, which only resembles this one. It is when that was made.
	SuccessorSince time.Time
	// Traits are what such a parent would share with this one. The Retention remembers them, as it does Deletion.
	Traits   []string
	Deletion *v1alpha1.Deletion
	// WakeUps are due to the tools that should bring the parent back.
	WakeUps []WakeUp

	// Notices are always reported, and NoticesIfKept only where the app keeps something.
	Notices, NoticesIfKept []Notice
}

// WakeUp asks a tool to reconcile an object, by a change of one of its annotations.
type WakeUp struct {
	Object     *object.Object
	Key, Value string
	// Message is that of the event.
	Message string
}

// WhyUnknown says why the parent may ask for keeps that Keeper does not know of. It is empty if it cannot.
func (p *Parent) WhyUnknown() string { return cmp.Or(p.Unseen, p.Unreadable) }

// MayStillAsk is true if a request that the parent does not show need not have been withdrawn.
func (p *Parent) MayStillAsk() bool { return p.Leaving || p.WhyUnknown() != "" }

// IsOrIsUnder reports whether the name is the parent's, or one of Above.
func (p *Parent) IsOrIsUnder(name string) bool {
	return name == p.Name || slices.Contains(p.Above, name)
}

// DeletesCRDs is true if DeleteCRDs is known to be.
func (p *Parent) DeletesCRDs() bool { return p.DeleteCRDs != nil && *p.DeleteCRDs }

// Owns reports whether the parent is among the object's owners.
func (p *Parent) Owns(o *object.Object) bool {
	return p.Object != nil && slices.ContainsFunc(o.Owners, func(owner metav1.OwnerReference) bool { return owner.UID == p.Object.UID })
}

// NoteUnreadable records that the parent could not be read.
func (p *Parent) NoteUnreadable(what string, err error) {
	p.Unreadable = fmt.Sprintf("%s cannot be read: %s", what, phrase.Cause(err))
}
