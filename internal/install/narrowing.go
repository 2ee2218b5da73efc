package install

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// keep is a guarded object, and what its Retention remembers of it, if anything.
type keep struct {
	*object.Object
	remembered v1alpha1.RememberedKeep
}

// restsOn reports whether the object is kept only by policies and the like, each of which passes the test.
func (k keep) restsOn(s object.Settings, test func(v1alpha1.Cause) bool) bool {
	return len(s.Marks(k.Object)) == 0 && len(k.remembered.Causes) > 0 &&
		!slices.ContainsFunc(k.remembered.Causes, func(cause v1alpha1.Cause) bool { return !test(cause) })
}

// narrowing is a change of one setting that can end keeps.
type narrowing struct {
	flag    string
	applies bool
	ends    func(keep) bool
}

// narrowings lists the ways in which the next settings keep less than the present ones.
func narrowings(tools *app.Tools, present, next object.Settings) []narrowing {
	lapsesSooner := func(o *object.Object) bool {
		before, lapsed := present.Lapse(o)
		after, lapses := next.Lapse(o)
		return lapses && (!lapsed || after < before)
	}
	adapterLeftOut := func(name string) bool { return present.Reads(name) && !next.Reads(name) }
	dependencyLeftOut := func(d object.Dependency) bool { return present.Depends(d) && !next.Depends(d) }
	mayBeCovered := func(pattern string) bool {
		return !slices.Contains(present.Exclude, pattern) && (strings.ContainsAny(pattern, "*?") || present.CoversNamespace(pattern))
	}
	uncovered := func(k keep) bool { return !next.Covers(k.Object) }

	return slices.DeleteFunc([]narrowing{
		{"--mode", next.Audit, func(keep) bool { return true }},
		{"--include-namespaces", leavesOut(present.Include, next.Include), func(k keep) bool {
			return !object.Settings{Include: next.Include}.Covers(k.Object)
		}},
		{"--exclude-namespaces", slices.ContainsFunc(next.Exclude, mayBeCovered), uncovered},
		// The tag would hold the object only until the controller sees that its mark no longer counts.
		{"--dialects", leavesOut(present.Dialects, next.Dialects), func(k keep) bool {
			return len(present.Marks(k.Object)) > 0 && len(next.Marks(k.Object)) == 0 && k.Annotations[object.KeptForKey] == ""
		}},
		{"--dependencies", slices.ContainsFunc(object.Dependencies(), dependencyLeftOut), func(k keep) bool {
			return k.KeptAsDependency() && len(next.Marks(k.Object)) == 0 && slices.ContainsFunc(broughtAlongBy[k.Ref.GroupKind()], dependencyLeftOut)
		}},
		{"--adapters", slices.ContainsFunc(tools.ParentReaders(), adapterLeftOut), func(k keep) bool {
			return k.restsOn(next, func(c v1alpha1.Cause) bool {
				return c.Reason == app.ReasonParent && adapterLeftOut(adapterOf(tools, c.Source))
			})
		}},
		{"--lapse-after", lapsesSooner(anyOf(object.ClaimKind)) || lapsesSooner(anyOf(object.SecretKind)), func(k keep) bool {
			return lapsesSooner(k.Object) && k.restsOn(next, func(c v1alpha1.Cause) bool { return c.LapsingSince != nil })
		}},
	}, func(n narrowing) bool { return !n.applies })
}

// endedBy names the flag of the first change that ends the keep; empty if none does.
func endedBy(changes []narrowing, k keep) string {
	for _, change := range changes {
		if change.ends(k) {
			return change.flag
		}
	}
	return ""
}

func anyOf(kind schema.GroupKind) *object.Object {
	return &object.Object{Ref: object.NewRef(kind, "", "")}
}

// leavesOut compares two lists in which empty means all.
func leavesOut[T comparable](present, next []T) bool {
	return len(next) > 0 && (len(present) == 0 || slices.ContainsFunc(present, func(item T) bool { return !slices.Contains(next, item) }))
}

// broughtAlongBy has the settings on which the keep of a dependency may rest. A tag does not say whose dependency the object is.
var broughtAlongBy = map[schema.GroupKind][]object.Dependency{
	object.NamespaceKind: {object.DependNamespace, "chart-keeps"},
	object.CRDKind:       {object.DependCRD, "chart-keeps"},
	object.ClaimKind:     {object.DependVolume},
	object.VolumeKind:    {object.DependVolume},
	object.SecretKind:    {object.DependSecrets},
}

// adapterOf takes the name of a parent, such as "HelmRelease shop/db". An adapter that watches no kind of its own reads parents of any kind.
func adapterOf(tools *app.Tools, parent string) (name string) {
	kind, _, _ := strings.Cut(parent, " ")
	for _, reader := range app.Each[app.ParentReader](tools) {
		sources := reader.Sources()
		if slices.ContainsFunc(sources, func(s app.Source) bool { return s.Kind.Kind == kind }) {
			return reader.Name()
		}
		if len(sources) == 0 {
			name = reader.Name()
		}
	}
	return name
}
