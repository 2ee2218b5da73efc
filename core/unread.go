package core

import "k8s.io/apimachinery/pkg/runtime/schema"

// Unread is one thing that could not be read for a release.
type Unread struct {
	// Kind is that of the objects which may have been missed. It is zero if they may be of any kind.
	Kind schema.GroupKind
	// OfParent is true if no object was missed, but the wishes of the release's parent.
	OfParent bool
	// Text says what and why, as in "PersistentVolumeClaim cannot be read: access is forbidden".
	Text string
}

func (u Unread) String() string { return u.Text }

// ReasonNotCovered is the reason of a Retention or a policy in a namespace that the settings leave out.
const ReasonNotCovered = "NamespaceNotCovered"

// NotCoveredNotice says that Keeper does nothing for something, such as "release shop/db".
func NotCoveredNotice(what string) Notice {
	return Noticef(Stalled, ReasonNotCovered,
		"Keeper is installed for other namespaces, so it guards nothing for %s. To change that, see --include-namespaces and --exclude-namespaces of keeper install.", what)
}
