package core

import (
	"fmt"
	"strings"
)

// share makes Keeper a second owner of wishes that were put on with kubectl.
// kustomize-controller removes what kubectl alone owns from the objects that it applies.
func share(o *Object) Patch {
	patch := Patch{Object: o, Purpose: purposeShare, Manager: markManager, Apply: true}
	if o == nil || o.Deleting || !o.has(kustomizationField) {
		return patch
	}
	patch.message = fmt.Sprintf("The wish on %s was put on with kubectl. Keeper now shares it, so that its Kustomization does not undo it.", o.Ref)
	due := false
	for _, f := range wishFields {
		shared := o.sharedByKeeper(f)
		// An apply gives up what it leaves out.
		if shared || o.writtenBy(f, func(w writer) bool { return strings.HasPrefix(w.name, "kubectl") }) {
			patch.set(f, o.get(f))
			due = due || !shared
		}
	}
	if !due {
		patch.Labels, patch.Annotations = nil, nil
	}
	return patch
}

func (o *Object) sharedByKeeper(f field) bool {
	return o.writtenBy(f, func(w writer) bool { return w.name == markManager })
}
