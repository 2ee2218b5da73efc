package core

import (
	"encoding/json"
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
)

// `keeper keep release/NAME` is stored in the Retention, and copied into the tag of each object
// that it keeps. So a Retention that is deleted, or missing from a backup, comes back with it.

var releaseKeepField = field{key: ReleaseKeepKey}

// releaseKeep is the value of ReleaseKeepKey for an object; empty if the keep of the release does not select it.
func (p *planner) releaseKeep(v *verdict) string {
	if p.Retention == nil {
		return v.object.get(releaseKeepField)
	}
	if !slices.ContainsFunc(v.causes, func(c v1alpha1.Cause) bool { return c.Reason == ReasonRelease }) {
		return ""
	}
	text, _ := json.Marshal(v1alpha1.RetentionSpec{Keep: p.Memory().Keep, Reason: p.Memory().Reason}) // it holds only text
	return string(text)
}

// lostReleaseKeep reads the keep of a release that has no Retention from its tags. It is empty if there was none.
func (j *judge) lostReleaseKeep() v1alpha1.RetentionSpec {
	for _, v := range j.verdicts {
		var copied v1alpha1.RetentionSpec
		if j.Retention == nil && v.kept() && v.object.keptFor() == ReleaseSource(j.Key) &&
			json.Unmarshal([]byte(v.object.get(releaseKeepField)), &copied) == nil {
			return v1alpha1.RetentionSpec{Keep: copied.Keep, Reason: copied.Reason}
		}
	}
	return v1alpha1.RetentionSpec{}
}

// whole is true if the release is kept as a whole, even while its Retention is being made again.
func (p *planner) whole() bool { return p.Snapshot.whole() || Everything(p.lostReleaseKeep().Keep) }
