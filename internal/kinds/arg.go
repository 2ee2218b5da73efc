package kinds

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// usual has the short names that people know better than the long ones.
var usual = map[schema.GroupKind]string{
	{Kind: "PersistentVolumeClaim"}:                                   "pvc",
	{Kind: "PersistentVolume"}:                                        "pv",
	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}: "crd",
}

// Arg spells a kind for a command line of kubectl's or Keeper's. It adds the group only where another has a kind of that name.
func (t *Table) Arg(gk schema.GroupKind) string {
	if short, ok := usual[gk]; ok {
		return short
	}
	for other := range t.kinds {
		if other != gk && other.Kind == gk.Kind {
			return strings.ToLower(gk.String())
		}
	}
	return strings.ToLower(gk.Kind)
}
