package core

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
)

// Clearing is the request to clear leaked keeps.
type Clearing struct {
	// Asked covers all but the kinds that hold data. Those have to be selected by Named.
	Asked bool
	Named Rule
}

func (c Clearing) covers(ref Ref) bool {
	holdsData := slices.Contains([]schema.GroupKind{ClaimKind, VolumeKind, SecretKind, NamespaceKind}, ref.GroupKind())
	return c.Named.Matches(ref, nil) || c.Asked && !holdsData
}

func (j *judge) findLeaks() {
	for _, record := range j.Records {
		if record.Content == nil || j.Parent.Unasked == nil {
			continue
		}
		for _, ref := range j.Parent.Unasked(record.Content) {
			// An older record speaks only for an object that has left the release.
			if v := j.byRef[ref]; v != nil && (v.doc == nil || record.Revision == j.Head().Revision) {
				v.leaked = true
			}
		}
	}
	for _, v := range j.verdicts {
		if v.outcome == unknown {
			continue
		}
		o := v.object
		// A rollback by a newer tool carries a clearing into a record that no longer shows the leak.
		cleared := v.doc != nil && v.doc.Edit.Release
		v.leaked = v.member && !o.Released() && (v.leaked || (v.doc == nil || cleared) && j.leakedBefore(o)) &&
			(o.has(policyField) && !o.byUser(policyField) || cleared)
	}
}

func (j *judge) leakedBefore(o *Object) bool {
	return slices.ContainsFunc(j.Memory().Leaks, func(leak v1alpha1.Wish) bool { return leak.ObjectReference == o.Ref && leak.UID == o.UID })
}

func (j *judge) leakNotices() []Notice {
	var listed, left []Ref
	for _, v := range j.verdicts {
		switch {
		case !v.leaked || v.outcome != leave:
		case v.doc != nil:
			listed = append(listed, v.ref)
		default:
			left = append(left, v.ref)
		}
	}
	optIn := Command("kubectl", "annotate", "retention", j.Key.Name, "-n", j.Key.Namespace, ClearLeaksKey+"=true") +
		" (claims, volumes, Secrets and Namespaces stay unless the value names them, as in true,pvc/data)"
	var notices []Notice
	for _, ref := range listed {
		notices = append(notices, Noticef(Advice, "KeepProbablyLeaked",
			"%s has a keep that an old agent probably wrote by mistake, so no removal deletes it. Redeploy with Fleet 0.10.4 or later, or run: %s", ref, optIn))
	}
	for _, ref := range left {
		notices = append(notices, Noticef(Advice, "LeftoverProbablyLeaked",
			"%s has left its release, with a keep that an old agent probably wrote by mistake. Delete it if it is not wanted; to clear only the keep, run: %s", ref, optIn))
	}
	return notices
}
