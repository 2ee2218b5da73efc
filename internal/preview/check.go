package preview

import (
	"errors"
	"slices"

	"keeper.dev/keeper/core/cascade"
)

// Check is a question that a pipeline asks of a preview.
type Check string

// The checks.
const (
	// CheckData asks whether a claim or a volume would go.
	CheckData Check = "data"
	// CheckLoss asks whether a disk would be wiped, or left with nothing that names it. One that goes to the trash is neither.
	CheckLoss Check = "loss"
	// CheckMarked asks whether an object would go although it is marked.
	CheckMarked Check = "marked"
	// CheckAny asks whether anything would go, besides Helm's records and a target that only drives others.
	CheckAny Check = "any"
)

// errUndecided means that a check found nothing, but the answer may lie in what was not read.
var errUndecided = errors.New("the check cannot pass, because the deletion may reach what could not be read")

// Finds answers a check. An empty one finds nothing.
func (r Preview) Finds(check Check) (bool, error) {
	found, blind := false, len(r.Unread) > 0
	destroys := slices.ContainsFunc(r.StorageRemovals, func(s cascade.StorageRemoval) bool { return s.Effect == cascade.Destroys })
	mayHideData := slices.ContainsFunc(r.Unread, func(g cascade.Gap) bool { return g.MayHideData })
	switch check {
	case CheckData:
		found, blind = len(r.DataLoss) > 0 || destroys, mayHideData
	case CheckLoss:
		found, blind = r.has(cascade.DiskWiped) || r.has(cascade.DiskAbandoned) || destroys, mayHideData || r.has(cascade.DiskUnknown)
	case CheckMarked:
		found = len(r.IgnoredMarks) > 0
	case CheckAny:
		harmless := 0
		if r.Target.Fate == cascade.Deleted && r.TargetIsParent {
			harmless = 1
		}
		found = r.Summary.Deleted > harmless || len(r.IgnoredMarks) > 0
	default:
		return false, nil
	}
	blind = blind || slices.ContainsFunc(r.Unpredictable, func(remark cascade.Remark) bool { return remark.OtherCluster })
	if blind && !found {
		return false, errUndecided
	}
	return found, nil
}

func (r Preview) has(disk cascade.Disk) bool {
	return slices.ContainsFunc(r.DataLoss, func(l cascade.Loss) bool { return l.Disk == disk })
}
