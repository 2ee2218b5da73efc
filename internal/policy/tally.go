package policy

import (
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Tally is what one policy keeps.
type Tally struct {
	objects, releases, overridden int
	// unmanaged counts those of the objects that belong to no app.
	unmanaged int
	bytes     int64
	// unready names the first app with such objects whose Retention says that they may not hold.
	unready string
}

// Count tallies the Retentions by the Source of each policy. Those that Keeper leaves out keep nothing.
func Count(retentions []*v1alpha1.Retention) map[string]Tally {
	tallies := map[string]Tally{}
	change := func(source string, change func(*Tally)) {
		t := tallies[source]
		change(&t)
		tallies[source] = t
	}
	for _, r := range retentions {
		condition := apimeta.FindStatusCondition(r.Status.Conditions, meta.ReadyCondition)
		if condition != nil && condition.Reason == app.ReasonNotCovered {
			continue
		}
		for _, kept := range r.Status.Policies {
			change(kept.Source, func(t *Tally) {
				if t.objects += kept.Objects; r.Name != object.Unmanaged {
					t.releases++
				} else {
					t.unmanaged += kept.Objects
				}
				if kept.Storage != nil {
					t.bytes += kept.Storage.Value()
				}
			})
		}
		for source, n := range r.Status.Overrides {
			change(source, func(t *Tally) { t.overridden += n })
		}
		if holdsForPolicies(r) {
			continue
		}
		for _, source := range sourcesIn(r) {
			change(source, func(t *Tally) {
				if name := r.Namespace + "/" + r.Name; t.unready == "" || name < t.unready {
					t.unready = name
				}
			})
		}
	}
	return tallies
}

// sourcesIn names the policies that ask for keeps in a Retention. Its status may be older than its spec, and its spec need not list all.
func sourcesIn(r *v1alpha1.Retention) (sources []string) {
	for _, kept := range r.Status.Policies {
		sources = append(sources, kept.Source)
	}
	for _, remembered := range r.Spec.Kept {
		for _, cause := range remembered.Causes {
			if cause.Reason == app.ReasonPolicy && cause.LapsingSince == nil && !slices.Contains(sources, cause.Source) {
				sources = append(sources, cause.Source)
			}
		}
	}
	return sources
}
