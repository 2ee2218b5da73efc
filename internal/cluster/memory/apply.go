package memory

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// apply is a server-side apply. The applier comes to own what it sends, beside those who own the same value.
// What it has applied before and now leaves out goes, unless another owns that too.
func (s *Server) apply(at key, fields map[string]any, options metav1.PatchOptions) (*object, error) {
	sent, err := parse(at, fields)
	if err != nil {
		return nil, err
	}
	if at.kind.hasStatus {
		delete(sent.body, "status")
	}
	wanted := sent.parts()
	applier := manager{options.FieldManager, metav1.ManagedFieldsOperationApply, map[part]bool{}}
	for p := range wanted {
		applier.owns[p] = true
	}
	for name := range sent.body {
		applier.owns[part{name: name}] = true
	}
	old := s.objects[at]
	switch {
	case old == nil && sent.meta.UID != "":
		return nil, at.conflict("the apply names a UID, and there is no such object")
	case old == nil:
		sent.setManagers([]manager{applier})
		return s.create(sent)
	}
	if err := old.checkIdentity(sent); err != nil {
		return nil, err
	}

	values := old.parts()
	differs := func(p part) bool { return wanted[p] != nil && !reflect.DeepEqual(wanted[p], values[p]) }
	var earlier manager
	others := slices.Clone(old.managers)
	if i := slices.IndexFunc(others, func(m manager) bool { return m.name == applier.name && m.operation == applier.operation }); i >= 0 {
		earlier, others = old.managers[i], slices.Delete(others, i, i+1)
	}
	othersOwn := func(p part) bool { return slices.ContainsFunc(others, func(m manager) bool { return m.owns[p] }) }
	for p := range wanted {
		if differs(p) && othersOwn(p) && (options.Force == nil || !*options.Force) {
			return nil, at.conflict("another field manager owns a value that the apply would change")
		}
	}
	others = disowned(others, differs)

	next := &object{key: at, meta: old.meta, body: maps.Clone(old.body)}
	for p := range earlier.owns {
		if othersOwn(p) {
			continue
		}
		if delete(values, p); p.section == "" {
			delete(next.body, p.name)
		}
	}
	maps.Copy(values, wanted)
	maps.Copy(next.body, sent.body)
	next.setParts(values)
	next.setManagers(append(others, applier))
	return s.replace(old, next), nil
}

// setParts is the reverse of parts. The owner references come in the order of their UIDs.
func (o *object) setParts(values map[part]any) {
	put := func(into *map[string]string, name string, value any) {
		if *into == nil {
			*into = map[string]string{}
		}
		(*into)[name] = value.(string)
	}
	o.meta.Labels, o.meta.Annotations, o.meta.OwnerReferences = nil, nil, nil
	for p, value := range values {
		switch p.section {
		case inLabels:
			put(&o.meta.Labels, p.name, value)
		case inAnnotations:
			put(&o.meta.Annotations, p.name, value)
		case inOwners:
			o.meta.OwnerReferences = append(o.meta.OwnerReferences, value.(metav1.OwnerReference))
		}
	}
	slices.SortFunc(o.meta.OwnerReferences, func(a, b metav1.OwnerReference) int { return cmp.Compare(a.UID, b.UID) })
}
