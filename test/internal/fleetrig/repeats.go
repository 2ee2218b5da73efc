package fleetrig

import (
	"encoding/json"
	"strings"
)

// withoutRepeats leaves out of a revision's number the times that the agent deployed one spec twice
// in a row. The real agent does so when its cache lags behind its own status.
func (f *Fleet) withoutRepeats(namespace, release string, revision int) int {
	type deployed struct{ spec, lastApplied string }
	history := map[int]deployed{}
	for line := range strings.Lines(f.Rig.Agent.Log()) {
		var entry struct{ Msg, Release, DeploymentID, AppliedDeploymentID string }
		if json.Unmarshal([]byte(line), &entry) != nil || entry.Msg != "Deployed bundle" {
			continue
		}
		if inNamespace, name, n := (Status{Release: entry.Release}).Stored(); inNamespace == namespace && name == release {
			if n == 1 {
				clear(history)
			}
			history[n] = deployed{entry.DeploymentID, entry.AppliedDeploymentID}
		}
	}
	repeats := 0
	for n, d := range history {
		if n <= revision && d.spec == history[n-1].spec && d.spec != d.lastApplied {
			repeats++
		}
	}
	return revision - repeats
}
