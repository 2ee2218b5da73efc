package core

// OwnKey is an annotation on each object of Keeper's installation. Its value says how to remove Keeper.
const OwnKey = "keeper.dev/uninstall"

// PartOfKeeper reports whether the object belongs to Keeper's installation. Such an object carries
// other tools' markers so that no prune takes it. They are nobody's wish for a keep, and so no marks.
func (o *Object) PartOfKeeper() bool { return o.has(field{key: OwnKey}) }
