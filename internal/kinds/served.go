package kinds

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
)

// Served is the kind as the core takes it; nil for nil.
func (k *Kind) Served() *app.ServedKind {
	if k == nil {
		return nil
	}
	return &app.ServedKind{GroupKind: k.GroupKind, Namespaced: k.Namespaced, Versions: k.Versions, CRD: k.CRDName()}
}

// Served implements cascade.Kinds.
func (t *Table) Served(gk schema.GroupKind) (*app.ServedKind, error) {
	kind, err := t.Lookup(gk)
	return kind.Served(), err
}

// DefinedBy implements cascade.Kinds.
func (t *Table) DefinedBy(crd string) (*app.ServedKind, error) {
	kind, err := t.Defined(crd)
	return kind.Served(), err
}

// Lasting implements cascade.Kinds. It leaves out Events, which are many, and expire whatever the guard says.
func (t *Table) Lasting() (all []app.ServedKind) {
	for _, kind := range t.Stored() {
		if kind.Kind != "Event" || kind.Group != "" && kind.Group != "events.k8s.io" {
			all = append(all, *kind.Served())
		}
	}
	return all
}
