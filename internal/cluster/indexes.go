package cluster

import (
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Each watch has one index, in which an object stands under every question that it answers.
const indexName = "keeper"

// withKeepKeys has the objects with a tag or a marker's key.
const withKeepKeys = "with keep keys"

// withEndedKeep has those that say that a keep has ended.
const withEndedKeep = "with an ended keep"

func recordsOf(key object.AppKey) string        { return "records " + key.String() }
func markedOf(key object.AppKey) string         { return "marked " + key.String() }
func markedIn(namespace string) string          { return "marked in " + namespace }
func claimsOf(namespace, release string) string { return "claims " + namespace + "/" + release }
func named(ref object.Ref) string               { return ref.Kind + " " + ref.Namespace + "/" + ref.Name }

func indexKeys(tools *app.Tools, stored any) []string {
	var keys []string
	e := entry(stored)
	o := e.Object
	if e.Digest != nil {
		for _, ref := range e.Names() {
			// The store finds an object by its own name unaided, and a key that only one has takes much memory.
			if ref != o.Ref {
				keys = append(keys, named(ref))
			}
		}
		return keys
	}
	if key, _, ok := tools.RecordOf(o); ok {
		if keys = append(keys, recordsOf(key)); !key.IsRelease() {
			keys = append(keys, recordsOf(object.AppKey{Name: key.Name}))
		}
	}
	if release, ok := o.Traceable(); ok {
		keys = append(keys, claimsOf(o.Ref.Namespace, release))
		if release != "" {
			keys = append(keys, claimsOf("", release))
		}
	}
	if o.Ended().Present {
		keys = append(keys, withEndedKeep)
	}
	if o.HasKeepKeys() {
		keys = append(keys, withKeepKeys, markedIn(o.Ref.Namespace))
		for _, key := range object.PossibleApps(o) {
			keys = append(keys, markedOf(key))
		}
	}
	return keys
}
