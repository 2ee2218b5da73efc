package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
)

// explainDoubts tells of each object that stays guarded only because its holders could not be searched for.
func (o *observation) explainDoubts(kept []*core.Object) {
	for _, ref := range slices.SortedFunc(maps.Keys(o.Sightings), core.CompareRefs) {
		seen, kind := o.Sightings[ref], ref.GroupKind()
		switch {
		case !seen.HoldersUnknown:
		case kind != core.NamespaceKind && kind != core.CRDKind:
			o.Unread = append(o.Unread, core.Unread{Kind: core.VolumeKind, Text: "the volumes or the Pods of its claims cannot be read"})
		case seen.Object != nil && seen.Object.Dependent() && !slices.ContainsFunc(kept, func(k *core.Object) bool { return k.Ref == ref }):
			o.follow(cluster.Any(core.CRDKind, "")) // discovery tells when a group answers again
			why := o.whyContentsAreUnknown()
			o.Unread = append(o.Unread, core.Unread{Kind: kind, Text: fmt.Sprintf("the contents of %s cannot be read: %s", ref, why)})
			o.tell(core.Noticef(core.Waiting, "ContentsUnknown",
				"%s stays guarded, because it may hold kept objects that Keeper cannot see: %s. It is freed once they can be listed.", ref, why))
		}
	}
}

func (o *observation) whyContentsAreUnknown() string {
	if groups := o.Client.Kinds.Table().Failed(); len(groups) > 0 {
		return "no answer comes from the API group " + strings.Join(groups, ", ") + " (see kubectl get apiservices)"
	}
	return "the list of one of their kinds fails"
}
