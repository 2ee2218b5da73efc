package core

// UndoPatch is the write behind `keeper uninstall --restore`. It takes Keeper's tag off
// an object, and gives back a chart's keep that Keeper took away. Marks stay.
// doc is the object's document in the newest record of its release, or nil.
func UndoPatch(o *Object, doc *Document) Patch {
	patch := untag(&verdict{ref: o.Ref, object: o, doc: doc})
	patch.want(field{key: ListedByKey}, "")
	if doc != nil && doc.Keep && doc.Edit.Release && !o.has(policyField) {
		patch.set(policyField, PolicyKeep)
	}
	return patch
}
