package memory

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// part is something that a field manager can own: one label, one annotation, one owner reference, or one top-level field.
// A real API server knows the owner of each value inside those fields. This one notes only who has applied them.
// It also goes on noting managers for an object that has none at all, where a real one stops.
type part struct {
	// section is empty for a top-level field.
	section, name string
}

// The sections, as managedFields spells them.
const inLabels, inAnnotations, inOwners = "f:labels", "f:annotations", "f:ownerReferences"

// manager is one entry of managedFields.
type manager struct {
	name      string
	operation metav1.ManagedFieldsOperationType
	owns      map[part]bool
}

// parts gives the value of each part of the object's metadata.
func (o *object) parts() map[part]any {
	parts := make(map[part]any, len(o.meta.Labels)+len(o.meta.Annotations))
	for name, value := range o.meta.Labels {
		parts[part{inLabels, name}] = value
	}
	for name, value := range o.meta.Annotations {
		parts[part{inAnnotations, name}] = value
	}
	for _, owner := range o.meta.OwnerReferences {
		parts[part{inOwners, `{"uid":"` + string(owner.UID) + `"}`}] = owner
	}
	return parts
}

// noteUpdate makes the writer the only owner of what it has changed. A client may also send new managedFields.
func (o *object) noteUpdate(old *object, writer string) {
	managers := old.managers
	if sent := o.meta.ManagedFields; len(sent) > 0 && !reflect.DeepEqual(sent, old.meta.ManagedFields) {
		managers = readManagers(sent)
	}
	before, after := old.parts(), o.parts()
	changed := map[part]bool{}
	for p, value := range after {
		if !reflect.DeepEqual(before[p], value) {
			changed[p] = true
		}
	}
	managers = disowned(managers, func(p part) bool { return p.section != "" && (changed[p] || after[p] == nil) })
	o.setManagers(append(managers, manager{writer, metav1.ManagedFieldsOperationUpdate, changed}))
}

// disowned returns a copy of the managers, in which none owns a part that passes the test.
func disowned(managers []manager, test func(part) bool) []manager {
	managers = slices.Clone(managers)
	for i := range managers {
		managers[i].owns = maps.Clone(managers[i].owns)
		maps.DeleteFunc(managers[i].owns, func(p part, _ bool) bool { return test(p) })
	}
	return managers
}

// setManagers joins the entries of one name and operation, and drops those that own nothing. It may change the managers.
func (o *object) setManagers(managers []manager) {
	compare := func(a, b manager) int {
		return cmp.Or(cmp.Compare(a.operation, b.operation), cmp.Compare(a.name, b.name))
	}
	slices.SortStableFunc(managers, compare)
	o.managers, o.meta.ManagedFields = nil, nil
	for _, m := range managers {
		if last := len(o.managers) - 1; last >= 0 && compare(o.managers[last], m) == 0 {
			maps.Copy(o.managers[last].owns, m.owns)
		} else if len(m.owns) > 0 {
			o.managers = append(o.managers, m)
		}
	}
	for _, m := range o.managers {
		tree, _ := json.Marshal(m.tree()) // it holds only maps
		o.meta.ManagedFields = append(o.meta.ManagedFields,
			metav1.ManagedFieldsEntry{Manager: m.name, Operation: m.operation, FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(tree))})
	}
}

// tree is what the manager owns, in the format FieldsV1.
func (m manager) tree() map[string]any {
	branch := func(from map[string]any, name string) map[string]any {
		if from[name] == nil {
			from[name] = map[string]any{}
		}
		return from[name].(map[string]any)
	}
	root := map[string]any{}
	for p := range m.owns {
		switch p.section {
		case "":
			branch(root, "f:"+p.name)
		case inOwners:
			branch(branch(branch(root, "f:metadata"), p.section), "k:"+p.name)
		default:
			branch(branch(branch(root, "f:metadata"), p.section), "f:"+p.name)
		}
	}
	return root
}

// readManagers is the reverse of setManagers.
func readManagers(entries []metav1.ManagedFieldsEntry) (managers []manager) {
	for _, entry := range entries {
		var tree map[string]map[string]map[string]struct{}
		if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &tree) != nil {
			continue
		}
		m := manager{entry.Manager, entry.Operation, map[part]bool{}}
		for section, names := range tree["f:metadata"] {
			for name := range names {
				m.owns[part{section, strings.TrimPrefix(strings.TrimPrefix(name, "f:"), "k:")}] = true
			}
		}
		delete(tree, "f:metadata")
		for name := range tree {
			m.owns[part{name: strings.TrimPrefix(name, "f:")}] = true
		}
		managers = append(managers, m)
	}
	return managers
}
