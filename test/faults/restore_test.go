package faults

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// A restore creates each object anew, as another field manager and with no status.
func TestARestoredBackupKeepsItsKeeps(t *testing.T) {
	for _, order := range []string{"Retention first", "Retention last", "Retention lost"} {
		t.Run(order, func(t *testing.T) {
			h := worlds.Kept.Story(t).Helm(4)
			marked, selected, plain := h.Claim("db-data"), h.Ref("Secret", "db-auth"), h.Ref("ConfigMap", "db-config")
			retention := h.Ref("Retention.keeper.dev", "db")
			h.Deploy("db", world.Values{}).OK()
			h.Mark(marked)
			h.Keeper("keep", "release/db", "--kind=secret").OK()
			h.Sealed("db", marked, selected)

			refs := []object.Ref{marked, selected, plain, h.Ref("Secret", "sh.helm.release.v1.db.v1")}
			switch order {
			case "Retention first":
				refs = slices.Insert(refs, 0, retention)
			case "Retention last":
				refs = append(refs, retention)
			}
			var backup []*unstructured.Unstructured
			for _, ref := range refs {
				backup = append(backup, h.Get(ref))
			}
			h.Keeper("unkeep", "release/db").OK()
			h.Do("uninstall", "db").OK()
			h.Gone(marked, selected, plain, retention)

			for _, obj := range backup {
				obj.SetResourceVersion("")
				obj.SetUID("")
				obj.SetManagedFields(nil)
				delete(obj.Object, "status")
				// A restore leaves alone what exists, as a Retention that Keeper has written meanwhile.
				if err := h.Client.Create(t.Context(), obj); obj.GetKind() != retention.Kind {
					h.Check(err)
				}
			}
			kept := h.Note(marked, selected)
			h.Sealed("db", marked, selected)
			h.Do("uninstall", "db").OK()
			h.Holds("db", v1alpha1.StateOrphaned, marked, selected)
			kept.Remain()
			h.Gone(plain)
			h.Keeper("unkeep", "--all").OK()
			h.Untouched(marked, selected)
			h.Kubectl("delete", world.Arg(marked), world.Arg(selected)).OK()
		})
	}
}
