package object

import (
	"fmt"
	"slices"
	"strings"
)

// SharePatch makes Keeper a second owner of the requests that were put on the object with kubectl. Some tools
// remove what kubectl alone owns, from their first apply on, and any commit can bring such an apply. The object may be nil.
func SharePatch(o *Object, marks []Mark) Patch {
	patch := Patch{Object: o, Purpose: PurposeShare, Manager: MarkManager, Apply: true}
	if o == nil || o.Deleting {
		return patch
	}
	undoers := o.undoers()
	threatened := len(undoers) > 0
	if threatened {
		patch.Message = fmt.Sprintf("What %s says about keeping was written with kubectl. Keeper is now a second field manager of it, so that %s does not remove it.", o.Ref, undoers[0].Name)
	}
	// kubectl apply --server-side could not take back a mark that has a second owner.
	byKubectl := func(w writer) bool {
		return strings.HasPrefix(w.name, "kubectl-") || w.name == serverSideKubectl && threatened
	}
	news := false
	for _, f := range o.vocabulary().requestFields {
		isMark := slices.ContainsFunc(marks, func(m Mark) bool { return FieldOf(m) == f })
		// Sharing a chart's keep would turn it into a mark.
		wanted := isMark || threatened && f != PolicyField
		// An apply gives up the keys that it leaves out, so it repeats those that are shared already.
		if shared := o.sharedByKeeper(f); shared || wanted && o.writtenBy(f, byKubectl) {
			patch.Set(f, o.Get(f))
			news = news || !shared
		}
	}
	if !news {
		patch.Labels, patch.Annotations = nil, nil
	}
	return patch
}

func (o *Object) sharedByKeeper(f Field) bool {
	return o.writtenBy(f, func(w writer) bool { return w.name == MarkManager })
}
