package discard

import (
	"slices"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
)

// leftover is one object that the request has chosen.
type leftover struct {
	*object.Object
	origin
	chosenBy choice
	// kept is true if it has a keep to take back, and keptForItself unless that is only for others' sake.
	kept, keptForItself bool
	// volume is set for a PersistentVolume that could be read.
	volume    *trash.Volume
	objection objection
	// leavesWhatItOwns is true if it may own objects of kinds that cannot be listed. Nobody has been shown those.
	leavesWhatItOwns bool
	// deleted is true once the API server has accepted the deletion, and vanished once the object is no longer there.
	deleted, vanished bool
}

// origin is the app that an object is from. It is zero for an object of no app.
type origin struct {
	app object.AppKey
	// parent is what drove the app last, as in "HelmRelease shop/db".
	parent string
	gone   bool
}

// choice is how an object was chosen, from the loosest way to the most exact.
type choice int

const (
	asOrphan choice = iota + 1
	byApp
	byName
)

// objection says why an object stays. It is zero for one that goes.
type objection struct {
	weight  weight
	because string
}

type weight int

const (
	// expected is for what commonly outlasts an app: a volume, a Namespace or a CRD.
	expected weight = iota + 1
	// needed is for what is in use, or may not be freed.
	needed
	// unknown is for what could not be judged.
	unknown
)

// stopsTheCommand is true if the rest must not go without this object. The more exactly it was chosen, the less it takes.
func (l *leftover) stopsTheCommand() bool {
	switch l.objection.weight {
	case expected:
		return l.chosenBy == byName
	case needed:
		return l.chosenBy != asOrphan
	}
	return l.objection.weight == unknown
}

// holdBack records the first objection, and reports whether this was it.
func (l *leftover) holdBack(o objection) bool {
	if o.because == "" || l.action() == Stay {
		return false
	}
	if isContainer(l.Ref) {
		o.weight = expected
	}
	l.objection = o
	return true
}

func (l *leftover) action() Action {
	switch {
	case l.objection.because != "":
		return Stay
	case l.Ref.GroupKind() == object.VolumeKind:
		return FollowClaim
	}
	return Delete
}

func (o origin) appTitle() string {
	if o.app.Name == "" {
		return ""
	}
	return phrase.OneLine(o.app.Title())
}

func withAction(all []*leftover, actions ...Action) []*leftover {
	return slices.DeleteFunc(slices.Clone(all), func(l *leftover) bool { return !slices.Contains(actions, l.action()) })
}

func isContainer(ref object.Ref) bool {
	return ref.GroupKind() == object.NamespaceKind || ref.GroupKind() == object.CRDKind
}
