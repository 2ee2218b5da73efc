package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

// explainUnknownDependents tells of each object that stays guarded only because its dependents could not be searched for.
func (o *observation) explainUnknownDependents(kept []*object.Object) {
	for _, ref := range slices.SortedFunc(maps.Keys(o.Objects), object.CompareRefs) {
		seen, kind := o.Objects[ref], ref.GroupKind()
		switch {
		case !seen.DependentsUnknown:
		case kind != object.NamespaceKind && kind != object.CRDKind:
			o.Unread = append(o.Unread, app.Unread{Kind: object.VolumeKind, Text: "the volumes or the Pods of its claims cannot be read"})
		case seen.Object != nil && seen.Object.KeptAsDependency() && !slices.ContainsFunc(kept, func(k *object.Object) bool { return k.Ref == ref }):
			o.follow(cluster.Any(object.CRDKind, "")) // discovery tells when a group answers again
			why := o.whyContentsAreUnknown()
			o.Unread = append(o.Unread, app.Unread{Kind: kind, Text: fmt.Sprintf("the contents of %s cannot be read: %s", ref, why)})
			o.notify(app.Noticef(app.Waiting, "ContentsUnknown",
				"%s stays guarded, because it may hold kept objects that Keeper cannot see: %s. It is freed once they can be listed.", ref, why))
		}
	}
}

func (o *observation) whyContentsAreUnknown() string {
	if groups := o.Cluster.Kinds().Failed(); len(groups) > 0 {
		return "no answer comes from the API group " + strings.Join(groups, ", ") + " (see kubectl get apiservices)"
	}
	return "the list of one of their kinds fails"
}
