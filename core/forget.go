package core

import (
	"slices"

	"keeper.dev/keeper/api/v1alpha1"
)

// ForgetPatch makes the next pass forget what only memory keeps the object for: a policy or a parent
// that has stopped asking, or a mark that was wiped. It changes only the tag, and exempts the object
// from nothing, so a command that is interrupted after it leaves no more than a keep behind.
func ForgetPatch(o *Object) Patch {
	patch := Patch{Object: o, Purpose: purposeUnmark, Manager: TagManager}
	patch.want(tagAnnotationField, tagValue(o.Ref))
	patch.want(tagLabelField, "true")
	patch.want(keptForField, keptForUnkeep)
	patch.want(releaseKeepField, "")
	return patch
}

func (o *Object) forgetting() bool { return o.keptFor() == keptForUnkeep }

// yetToForget is true while the tag has to go on asking, because the Retention still has a cause that has ended.
func (v *verdict) yetToForget() bool {
	return v.object.forgetting() && v.wish != nil && slices.ContainsFunc(v.wish.Causes, func(c v1alpha1.Cause) bool {
		return c.Reason != ReasonDependency && !hasSource(v.causes, c.Source)
	})
}
