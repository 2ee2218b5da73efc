package metrics

import (
	"maps"
	"slices"
	"strings"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

type verdict struct {
	state  v1alpha1.State
	reason string
}

// totals are the figures of all apps.
type totals struct {
	kept                 map[verdict]int64
	unready, notices     map[string]int64
	orphanBytes, waiting int64
}

func (c *Collector) sum() totals {
	c.mu.Lock()
	apps := slices.Collect(maps.Values(c.apps))
	c.mu.Unlock()

	sum := totals{kept: map[verdict]int64{}, unready: map[string]int64{}, notices: map[string]int64{}}
	for _, reason := range alerting {
		sum.notices[reason] = 0
	}
	// Many apps may list an object as a dependency. It counts once, and as its own app has it.
	objects := map[object.Ref]verdict{}
	for _, r := range apps {
		for _, o := range r.report.Dependencies {
			if _, listed := objects[o.ObjectReference]; !listed {
				objects[o.ObjectReference] = verdict{o.State, o.Reason}
			}
		}
		for _, o := range r.report.Objects {
			if plan.Keeps(o) {
				objects[o.ObjectReference] = verdict{o.State, o.Reason}
			}
		}
		if notices := r.report.Notices; r.failure != "" {
			sum.unready[r.failure]++
		} else if len(notices) > 0 && notices[0].Level > app.Advice {
			sum.unready[notices[0].Reason]++
		}
		reasons := map[string]bool{}
		for _, notice := range r.report.Notices {
			reasons[notice.Reason] = true
		}
		for reason := range reasons {
			sum.notices[reason]++
		}
		if heldUp(r.report) {
			sum.waiting++
		}
		for _, claim := range r.orphans {
			sum.orphanBytes += claim.bytes
		}
	}
	for _, v := range objects {
		sum.kept[v]++
	}
	return sum
}

// heldUp is false for an uninstall that is slow for reasons of its own: that has no notice about it or its record.
func heldUp(report *plan.Report) bool {
	return report.Removing && slices.ContainsFunc(report.Notices, func(n app.Notice) bool {
		return strings.HasPrefix(n.Reason, "Uninstall") || strings.HasPrefix(n.Reason, "Record")
	})
}
