package plan

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
)

// tallies counts, in order, what each policy keeps of the app and still asks for.
func (p *planner) tallies() (all []v1alpha1.PolicyTally) {
	objects, bytes := map[string]int{}, map[string]int64{}
	for _, v := range p.Verdicts {
		for _, cause := range v.Causes {
			if cause.Reason == app.ReasonPolicy && cause.LapsingSince == nil && v.Kept() && p.Refused[v.Ref] == "" {
				objects[cause.Source]++
				bytes[cause.Source] += p.bytesOf(v, cause.Source)
			}
		}
	}
	for _, source := range slices.Sorted(maps.Keys(objects)) {
		tally := v1alpha1.PolicyTally{Source: source, Objects: objects[source]}
		if bytes[source] > 0 {
			tally.Storage = resource.NewQuantity(bytes[source], resource.BinarySI)
		}
		all = append(all, tally)
	}
	return all
}

// bytesOf does not count a volume whose claim the same policy keeps.
func (p *planner) bytesOf(v *decide.Verdict, source string) int64 {
	countsToo := func(claim object.Ref) bool {
		return p.On(claim).HasCause(source) || slices.Contains(p.On(claim).Object.AllKeptFor(), source)
	}
	if v.Ref.GroupKind() == object.VolumeKind && slices.ContainsFunc(v.Dependents, countsToo) {
		return 0
	}
	return p.Sizes[v.Ref]
}
