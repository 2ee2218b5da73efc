package core

import (
	"fmt"
	"slices"
	"strings"
)

// share makes Keeper a second owner of wishes that were put on with kubectl. kustomize-controller and flux-operator
// remove what kubectl alone owns from an object, from their first apply on, and any commit can bring that.
func share(o *Object, marks []Mark) Patch {
	patch := Patch{Object: o, Purpose: purposeShare, Manager: markManager, Apply: true}
	if o == nil || o.Deleting {
		return patch
	}
	inKustomization := o.has(kustomizationField)
	if inKustomization {
		patch.message = fmt.Sprintf("The wish on %s was put on with kubectl. Keeper now shares it, so that its Kustomization does not undo it.", o.Ref)
	}
	// kubectl apply --server-side has the bare name. It could not take back a mark that has a second owner.
	byKubectl := func(w writer) bool {
		return strings.HasPrefix(w.name, "kubectl-") || w.name == "kubectl" && inKustomization
	}
	due := false
	for _, f := range wishFields {
		isMark := slices.ContainsFunc(marks, func(m Mark) bool { return markField(m) == f })
		// A Helm keep that is no mark would become one.
		wanted := isMark || inKustomization && f != policyField
		// An apply gives up what it leaves out.
		if shared := o.sharedByKeeper(f); shared || wanted && o.writtenBy(f, byKubectl) {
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
