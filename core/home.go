package core

// ReleaseKey names a release by the namespace of its records.
type ReleaseKey struct{ Namespace, Name string }

func (k ReleaseKey) String() string { return k.Namespace + "/" + k.Name }

// NoRelease is the name under which a namespace's kept objects that belong to no
// release are planned and listed.
const NoRelease = "no-release.keeper.dev"

// Home is the release that answers for an object which no record and no Retention lists.
func Home(o *Object) ReleaseKey {
	if key, ok := o.Release(); ok && (o.Ref.Namespace == "" || o.Ref.Namespace == key.Namespace) {
		return key
	}
	if key, ok := o.KeptIn(); ok && o.Loose() && o.Ref.Namespace == key.Namespace {
		return key
	}
	return looseHome(o.Ref)
}

// Homes lists the releases to which an object is shown although no record of theirs lists it.
// None is in another namespace than the object, whose owner could name any.
func Homes(o *Object) []ReleaseKey {
	homes := []ReleaseKey{Home(o)}
	if key, ok := o.KeptIn(); ok && key != homes[0] && (o.Ref.Namespace == "" || o.Ref.Namespace == key.Namespace) {
		homes = append(homes, key)
	}
	return homes
}

func looseHome(ref Ref) ReleaseKey {
	if ref.GroupKind() == NamespaceKind {
		return ReleaseKey{Namespace: ref.Name, Name: NoRelease}
	}
	if ref.Namespace == "" {
		return ReleaseKey{Namespace: Namespace, Name: NoRelease}
	}
	return ReleaseKey{Namespace: ref.Namespace, Name: NoRelease}
}
