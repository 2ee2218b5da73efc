package plan

import (
	"slices"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
)

// A replacement wipes an object's mark together with its tag, and only a controller that runs puts them back.
// So the API server also has a register of the UIDs of kept objects.

// Registration is what one app has in the register.
type Registration struct {
	Objects []*object.Object
	// Partial is true if a kept object may be missing from those, so that no entry of the app's may go.
	Partial bool
}

func (p *planner) registration() (r Registration) {
	for _, v := range p.Verdicts {
		r.Partial = r.Partial || v.Outcome == decide.Unknown || v.Stranded()
		if (v.Kept() && !p.OnlyADependency(v) || p.reportedAsDependency(v)) && p.needsRegistering(v) {
			r.Objects = append(r.Objects, v.Object)
		}
	}
	return r
}

// needsRegistering leaves out the two sorts of object that come by the thousand: those that the rule of a policy
// guards whatever a replacement wipes, and the volumes that a provisioner has made, which no tool replaces.
func (p *planner) needsRegistering(v *decide.Verdict) bool {
	provisioned := v.Ref.GroupKind() == object.VolumeKind && v.Reason == app.ReasonDependency && v.Entry == nil
	wiped := *v.Object
	wiped.Labels, wiped.Annotations = nil, nil
	hasRule := len(v.Marks) == 0 && slices.ContainsFunc(p.Rules, func(rule app.Rule) bool { return v.HasCause(rule.Source) && p.SelectsAlone(rule, &wiped) })
	return !provisioned && !hasRule && !object.Unguardable(v.Ref)
}
