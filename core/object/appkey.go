package object

import (
	"cmp"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// AppKey names an app, and also its Retention, by the namespace of its records. The name of a
// release is as it is. That of another kind of app has the kind in it, as NewAppKey writes it.
type AppKey struct{ Namespace, Name string }

// Unmanaged is the name of a stand-in app, under which a namespace's kept objects that belong to no app are planned and listed.
const Unmanaged = "no-release.keeper.dev"

// ReleaseKind is the kind of app whose name needs no suffix.
const ReleaseKind = "release"

const appSuffix = ".keeper.dev"

// NewAppKey names an app of a kind, which is one word in lower case.
func NewAppKey(kind, namespace, name string) AppKey {
	if kind != ReleaseKind {
		name += "." + kind + appSuffix
	}
	return AppKey{Namespace: namespace, Name: name}
}

// Split is the reverse of NewAppKey.
func (k AppKey) Split() (kind, name string) {
	if rest, ok := strings.CutSuffix(k.Name, appSuffix); ok {
		if dot := strings.LastIndex(rest, "."); dot >= 0 {
			return rest[dot+1:], rest[:dot]
		}
	}
	return ReleaseKind, k.Name
}

// IsRelease is true for a Helm release, and for Unmanaged.
func (k AppKey) IsRelease() bool {
	kind, _ := k.Split()
	return kind == ReleaseKind
}

// ReservedName is true for the names that Keeper gives to anything but a release.
func ReservedName(name string) bool { return strings.HasSuffix(name, appSuffix) }

// Fits reports whether a Retention can have the key's name.
func (k AppKey) Fits() bool { return len(k.Name) <= validation.DNS1123SubdomainMaxLength }

// Means reports whether k, whose namespace may be unknown, can be the other key.
func (k AppKey) Means(other AppKey) bool {
	return k.Name == other.Name && (k.Namespace == "" || k.Namespace == other.Namespace)
}

func (k AppKey) String() string { return k.Namespace + "/" + k.Name }

// Title names the app in a message, as in "release shop/db".
func (k AppKey) Title() string {
	if k.Name == Unmanaged {
		return "the objects of no app in " + k.Namespace
	}
	kind, name := k.Split()
	return kind + " " + path.Join(k.Namespace, name)
}

// CompareAppKeys orders apps by namespace and name.
func CompareAppKeys(a, b AppKey) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func parseAppKey(text string) (AppKey, bool) {
	namespace, name, _ := strings.Cut(text, "/")
	return AppKey{Namespace: namespace, Name: name}, namespace != "" && name != ""
}
