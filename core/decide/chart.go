package decide

import (
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// The rule: a keep that the chart renders is no mark, since the tool honours it unaided.
// Keeper steps in only where the tool would not, and to keep what a claim or a volume depends on.

// chartKeepNeedsHelp gives the reason if the chart's keep would not hold without Keeper.
func (d *Decision) chartKeepNeedsHelp(v *Verdict) (reason string) {
	o := v.Object
	switch {
	case v.Entry != nil && v.Entry.Keep && !v.Entry.Spared:
		return app.ReasonChartList
	case len(o.Owners) > 0 && d.Settings.ChartKeeps(o) && (v.Listed || o.ByChart(object.PolicyField) || o.Tagged()):
		return app.ReasonChartOwned
	}
	return ""
}

func (d *Decision) chartKeepsDependencies(v *Verdict) bool {
	inRecord := v.Entry != nil && v.Entry.Keep && !v.Entry.KeepRemoved
	return inRecord && v.Object.HoldsData() || d.Settings.ChartKeepsDependencies(v.Object)
}
