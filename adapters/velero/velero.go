// Package velero knows how the trash gets in the way of Velero's restores. Its temporary claims are in package temporary.
package velero

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
)

// Adapter is Velero's.
type Adapter struct{}

// Names implements app.Adapter.
func (Adapter) Names() object.Names { return object.Names{} }

// BeforeRestore implements cascade.Restorer. Restores from CSI snapshots, the data mover and file-system backups make a new volume, and do not wait.
func (Adapter) BeforeRestore(kinds cascade.Kinds) (trouble, advice string) {
	if kind, _ := kinds.Served(schema.GroupKind{Group: "velero.io", Kind: "Restore"}); kind == nil {
		return "", ""
	}
	return "Velero's restore of a volume from a native snapshot waits ten minutes for the old one to leave the trash, and then fails.",
		"Before such a restore, run keeper trash restore if the old disk will do, or else keeper trash purge. Or give Velero a namespace mapping."
}
