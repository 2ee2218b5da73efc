package object

import (
	"path"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"keeper.dev/keeper/api/v1alpha1"
)

// Settings are the choices made at installation. The zero value enforces every
// dialect in every namespace, and seals early.
type Settings struct {
	// Audit makes the guard only warn and the controller only report.
	Audit bool `json:"audit,omitempty"`
	// Include lists the namespaces to cover; empty means all. Exclude wins over it. Both take * and ? as wildcards.
	Include []string `json:"include,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
	// Dialects lists the dialects to honour; empty means all.
	Dialects []Dialect `json:"dialects,omitempty"`
	// Sealing is the default for apps that may be sealed early.
	Sealing v1alpha1.Sealing `json:"sealing,omitempty"`
	// Dependencies lists what a kept object brings along; empty means the default, and None nothing.
	Dependencies []Dependency `json:"dependencies,omitempty"`
	// Adapters lists the tools whose parents Keeper reads; empty means all, and None none.
	Adapters []string `json:"adapters,omitempty"`
	// LapseAfter is how long a keep outlasts the policy or the parent's request behind it.
	// If it is nil, the keep of a claim or a volume never lapses, and others do after DefaultLapse.
	LapseAfter *metav1.Duration `json:"lapseAfter,omitempty"`
	// NoTrash turns off the trash's default. TrashPolicies still apply.
	NoTrash bool `json:"noTrash,omitempty"`
	// ClearLeaks clears leaked keeps in every app.
	ClearLeaks bool `json:"clearLeaks,omitempty"`
	// Upstream is "NAMESPACE/NAME" of the Secret with a credential for the cluster that holds this one's parents.
	Upstream string `json:"upstream,omitempty"`
}

// None is the one word of a list that is to choose nothing.
const None = "none"

// DefaultLapse is the default of Settings.LapseAfter for objects that hold no data.
const DefaultLapse = 24 * time.Hour

// Lapse says how long the object's keep outlasts its source, and whether it ends at all.
func (s Settings) Lapse(o *Object) (after time.Duration, lapses bool) {
	if s.LapseAfter == nil {
		return DefaultLapse, !o.HoldsData()
	}
	return s.LapseAfter.Duration, true
}

// Reads reports whether an adapter may read its tool's objects. One that may not still
// recognises the tool's apps, since sealing them as if no tool watched could cause an upgrade loop.
func (s Settings) Reads(adapter string) bool {
	return len(s.Adapters) == 0 || slices.Contains(s.Adapters, adapter)
}

func (s Settings) honours(d Dialect) bool {
	return d == DialectKeeper || len(s.Dialects) == 0 || slices.Contains(s.Dialects, d)
}

// CoversNamespace reports whether Keeper acts in a namespace.
func (s Settings) CoversNamespace(name string) bool {
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // a pattern has only the characters of a name, and wildcards
		return matched
	}
	return !slices.ContainsFunc(s.Exclude, matches) && (len(s.Include) == 0 || slices.ContainsFunc(s.Include, matches))
}

// Covers reports whether Keeper acts on an object: its namespace and its
// release's must both be covered. An object with neither is covered unless
// there is a list to include.
func (s Settings) Covers(o *Object) bool {
	own := o.Ref.Namespace
	if o.Ref.GroupKind() == NamespaceKind {
		own = o.Ref.Name
	}
	release := o.Annotations[ReleaseNamespaceKey]
	if own == "" && release == "" {
		return len(s.Include) == 0
	}
	return (own == "" || s.CoversNamespace(own)) && (release == "" || s.CoversNamespace(release))
}

// SameScope reports whether two settings make the same guard.
func (s Settings) SameScope(other Settings, v *Vocabulary) bool {
	sameSet := func(a, b []string) bool { return sets.New(a...).Equal(sets.New(b...)) }
	return s.Audit == other.Audit && sameSet(s.Include, other.Include) && sameSet(s.Exclude, other.Exclude) &&
		!slices.ContainsFunc(v.Dialects(), func(d Dialect) bool { return s.honours(d) != other.honours(d) })
}
