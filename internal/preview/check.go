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
	// CheckUnmounted asks whether an app would start without a claim that it has now.
	CheckUnmounted Check = "unmounted"
	// CheckUnkept asks whether a keep or a policy would be taken away.
	CheckUnkept Check = "unkept"
	// CheckRefused asks whether a deletion would be refused, or a tool be left failing.
	CheckRefused Check = "refused"
	// CheckAny asks whether anything would go, besides Helm's records and a target that only drives others, or be unmounted or unkept.
	CheckAny Check = "any"
)

// Checks lists them all.
func Checks() []Check {
	return []Check{CheckData, CheckLoss, CheckMarked, CheckUnmounted, CheckUnkept, CheckRefused, CheckAny}
}

// errUndecided means that a check found nothing, but the answer may lie in what was not read.
var errUndecided = errors.New("the check cannot pass, because the answer may lie in what could not be read, built or predicted")

// Finds answers a check. An empty one finds nothing.
func (r Preview) Finds(check Check) (bool, error) {
	elsewhere := slices.ContainsFunc(r.Unpredictable, func(remark cascade.Remark) bool { return remark.OtherCluster })
	found, blind := false, len(r.Unread)+len(r.Unbuilt) > 0 || elsewhere
	// The checks that are about changes are meant to go with data or loss, and so give up no sooner than those.
	dataHidden := elsewhere || slices.ContainsFunc(r.Unread, func(g cascade.Gap) bool { return g.MayHideData })
	dataUnbuilt := slices.ContainsFunc(r.Unbuilt, func(remark cascade.Remark) bool { return remark.Risk != cascade.RiskNone || remark.HoldsData })
	switch check {
	case CheckData:
		found, blind = r.Takes() >= cascade.RiskData, r.MayTake() >= cascade.RiskData
	case CheckLoss:
		found, blind = r.Takes() == cascade.RiskLoss, r.MayTake() == cascade.RiskLoss
	case CheckMarked:
		found = len(r.IgnoredMarks) > 0
		blind = len(r.Unbuilt) > 0 || elsewhere || slices.ContainsFunc(r.Unread, func(g cascade.Gap) bool { return !g.HidesNoMark })
	case CheckUnmounted:
		found, blind = len(r.Unmounted) > 0, dataHidden || dataUnbuilt
	case CheckUnkept:
		found, blind = len(r.Unkept) > 0, dataHidden || dataUnbuilt || slices.ContainsFunc(r.Unread, cascade.Gap.HidesPolicies)
	case CheckRefused:
		found, blind = r.Summary.Refused+len(r.Failures) > 0, dataHidden || dataUnbuilt
	case CheckAny:
		harmless := 0
		if r.Target.Fate == cascade.Deleted && r.TargetIsParent {
			harmless = 1
		}
		found = r.Summary.Deleted > harmless || len(r.IgnoredMarks)+len(r.Unmounted)+len(r.Unkept) > 0
		blind = blind || r.MayTake() != cascade.RiskNone
	default:
		return false, nil
	}
	if blind && !found {
		return false, errUndecided
	}
	return found, nil
}
