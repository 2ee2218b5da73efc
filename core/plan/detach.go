package plan

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/object"
)

// detach removes the references through which the garbage collector would take kept objects.
// A living owner may put its reference back, so that is left alone.
func (p *planner) detach() []Action {
	var actions []Action
	for _, v := range p.Verdicts {
		if !v.Kept() {
			continue
		}
		actions = AppendPatches(actions, p.tool.Objects[v.Ref].Adopt)
		if living := p.livingOwners(v.Object); len(living) < len(v.Object.Owners) {
			actions = append(actions, object.Patch{Object: v.Object, Purpose: object.PurposeDetach, Manager: object.TagManager, Owners: &living,
				Message: fmt.Sprintf("%s is detached from its deleted owner.", v.Ref)})
		}
	}
	return actions
}

func (p *planner) livingOwners(o *object.Object) []metav1.OwnerReference {
	return slices.DeleteFunc(slices.Clone(o.Owners), func(owner metav1.OwnerReference) bool { return p.OwnerDeleted(o, owner) })
}
