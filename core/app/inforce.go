package app

import "k8s.io/apimachinery/pkg/types"

// InForce is what the API server enforces besides the guard. It lags behind what is asked for, and for long while the controller is down.
type InForce struct {
	// Known is true in the controller. A command cannot tell which rules there are.
	Known bool
	// Rules include those of policies that have changed or gone. Leaving have been taken out, and may hold for a moment more.
	Rules, Leaving []Rule
	// Registered reports whether the register may have an object. It is nil where the controller has compiled nothing at all.
	Registered func(types.UID) bool
}

// MayHave reports whether the register may have the object.
func (f InForce) MayHave(uid types.UID) bool { return f.Registered != nil && f.Registered(uid) }
