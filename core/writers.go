package core

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// OperatorManager is helm-operator's field manager. It writes an owner reference
// on all that it installs, so there an owner does not mean that marks were copied.
const OperatorManager = "helm-operator"

// KubernetesManager is the field manager of the controllers that come with Kubernetes.
const KubernetesManager = "kube-controller-manager"

// ToolManagers lists the field managers of the programs known to install charts.
func ToolManagers() []string {
	return []string{"helm", "helm-controller", OperatorManager, "fleetagent"}
}

// HandManagers lists the field managers that mean an edit by hand.
func HandManagers() []string {
	return []string{"kubectl-annotate", "kubectl-edit", "kubectl-label", "kubectl-patch", markManager}
}

// writer is one entry of an object's managedFields.
type writer struct {
	name string
	// fields are the wishes that it owns, and for Keeper's tag every label too.
	fields []field
	// tool is true for the release's own tool: a known name, or a manager that also
	// wrote Helm's release annotation and ownership label. kubectl never counts,
	// because people write those two by hand to adopt an object.
	tool bool
	// restorer is true if it wrote Keeper's tag without being Keeper, as the restore of a backup does.
	restorer bool
	// setOwners is true if it wrote owner references, as an object's creator does.
	setOwners bool
	// applies is true if it wrote with a server-side apply.
	applies bool
}

// automatic is true for a program that writes what a chart or Git says, and not what a person has just decided.
func (w writer) automatic() bool {
	return w.tool || w.applies && w.name != "kubectl" && w.name != markManager ||
		slices.ContainsFunc(appliers, func(a applier) bool { return w.name == a.manager || w.name == string(a.dialect) })
}

func readWriters(entries []metav1.ManagedFieldsEntry) []writer {
	var writers []writer
	for _, entry := range entries {
		var set struct {
			Metadata struct {
				Labels      map[string]struct{} `json:"f:labels"`
				Annotations map[string]struct{} `json:"f:annotations"`
				Owners      *struct{}           `json:"f:ownerReferences"`
			} `json:"f:metadata"`
		}
		if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &set) != nil {
			continue
		}
		owns := func(f field) bool {
			from := set.Metadata.Annotations
			if f.label {
				from = set.Metadata.Labels
			}
			_, ok := from["f:"+f.key]
			return ok
		}
		w := writer{name: entry.Manager, setOwners: set.Metadata.Owners != nil, applies: entry.Operation == metav1.ManagedFieldsOperationApply}
		known := slices.Contains(ToolManagers(), w.name)
		w.restorer = !known && w.name != TagManager && owns(tagAnnotationField)
		w.tool = known || w.name != TagManager && !w.restorer && !strings.HasPrefix(w.name, "kubectl") &&
			owns(field{key: ReleaseNameKey}) && owns(field{key: ManagedByKey, label: true})
		w.fields = slices.DeleteFunc(slices.Clone(wishFields), func(f field) bool { return !owns(f) })
		for _, key := range slices.Sorted(maps.Keys(set.Metadata.Labels)) {
			if name, isKey := strings.CutPrefix(key, "f:"); isKey && w.name == TagManager {
				w.fields = append(w.fields, field{key: name, label: true})
			}
		}
		w.fields = slices.Clip(slices.Clone(w.fields)) // a cache holds these, so they get no spare room
		if len(w.fields) > 0 {
			writers = append(writers, w)
		}
	}
	return writers
}

// writtenBy reports whether a writer that passes the test owns the field.
func (o *Object) writtenBy(f field, test func(writer) bool) bool {
	return slices.ContainsFunc(o.writers, func(w writer) bool { return slices.Contains(w.fields, f) && test(w) })
}

// unowned is true for a key that no manager owns, as after some restores. It is taken for a user's.
func (o *Object) unowned(f field) bool { return !o.writtenBy(f, func(writer) bool { return true }) }

// byUser reports whether someone other than Keeper and the release's tool wrote the field.
func (o *Object) byUser(f field) bool {
	return o.unowned(f) || o.writtenBy(f, func(w writer) bool { return !w.tool && w.name != TagManager })
}

// byHand reports whether a person wrote the field, with kubectl or with keeper.
func (o *Object) byHand(f field) bool {
	return o.writtenBy(f, func(w writer) bool { return slices.Contains(HandManagers(), w.name) })
}

// byTool reports whether the release's tool wrote the field.
func (o *Object) byTool(f field) bool { return o.writtenBy(f, func(w writer) bool { return w.tool }) }

// restored reports whether the field came back with a backup, which hides whether it was a user's or Keeper's.
func (o *Object) restored(f field) bool {
	return o.Tagged() && o.writtenBy(f, func(w writer) bool { return w.restorer })
}

// onlyByKeeper reports whether the field is part of Keeper's tag and nobody else's.
func (o *Object) onlyByKeeper(f field) bool { return !o.byUser(f) && !o.byTool(f) }

// keepersAlone lists the fields that are part of Keeper's tag and nobody else's.
func (o *Object) keepersAlone() []field {
	var fields []field
	for _, w := range o.writers {
		if w.name == TagManager {
			fields = append(fields, slices.DeleteFunc(slices.Clone(w.fields), func(f field) bool { return !o.onlyByKeeper(f) })...)
		}
	}
	return fields
}

// wishFields are the keys with which people tell Keeper something.
var wishFields = func() []field {
	fields := []field{{key: reasonKey}, {key: ChildrenKey}, {key: ChildrenKey, label: true}}
	for _, m := range markers {
		fields = append(fields, m.field())
	}
	return fields
}()
