package app

import (
	"context"

	"keeper.dev/keeper/core/object"
)

// RemoteFinder is an Adapter whose tool's parents can install into other clusters. A command that writes stays on one, and tells of the others.
type RemoteFinder interface {
	// RemoteApps lists a parent's apps in other clusters. There are none for an object that is not the tool's.
	RemoteApps(ctx context.Context, from Asker, parent *object.Object) ([]RemoteApp, error)
}

// RemoteApp is an app in another cluster than its parent's.
type RemoteApp struct {
	Parent object.Ref
	// Cluster is what the parent calls that cluster, as in "cluster fleet-default/edge".
	Cluster string
	// Key names the app as it is installed, and Next as the parent's spec asks for it, with the namespace that it installs into.
	Key, Next object.AppKey
	// Objects are those of an app that has no record in that cluster, so that a command there has to name them.
	Objects []object.Ref
	// KeepAdvice, if set, is a sentence on how to ask for a keep without a command on that cluster.
	KeepAdvice string
}

// NotHereError is for a parent that has no app in this cluster.
type NotHereError struct{ Err error }

func (e NotHereError) Error() string { return e.Err.Error() }
