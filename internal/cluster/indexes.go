package cluster

import "keeper.dev/keeper/core"

// Each watch has one index, in which an object stands under every question that it answers.
const indexName = "keeper"

func recordsOf(key core.ReleaseKey) string { return "records " + key.String() }
func driversOf(key core.ReleaseKey) string { return "drivers " + key.String() }
func markedOf(key core.ReleaseKey) string  { return "marked " + key.String() }

func indexKeys(stored any) ([]string, error) {
	var keys []string
	e := entry(stored)
	if e.Digest != nil {
		for _, key := range e.Digest.Releases() {
			keys = append(keys, driversOf(key))
		}
		return keys, nil
	}
	if key, _, ok := RecordOf(e.Object); ok {
		keys = append(keys, recordsOf(key))
	}
	if e.Object.Noteworthy() {
		for _, key := range core.Homes(e.Object) {
			keys = append(keys, markedOf(key))
		}
	}
	return keys, nil
}
