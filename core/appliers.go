package core

import (
	"slices"
	"strings"
)

// applier is a tool that prunes what it has applied. A kept object gets the tool's own
// marker, so that the tool skips it rather than fails on the guard.
type applier struct {
	dialect Dialect
	// sign is a key that the tool writes on all that it applies, and manager its field manager, if that tells too.
	sign    field
	manager string
	marker  field
	value   string
}

var appliers = []applier{
	{dialect: DialectFlux, sign: kustomizationField, marker: field{key: fluxPruneKey}, value: "disabled"},
	{dialect: DialectArgoCD, sign: field{key: "argocd.argoproj.io/tracking-id"}, manager: "argocd-controller",
		marker: field{key: argoOptionsKey}, value: "Prune=false,Delete=false"},
	{dialect: DialectKapp, sign: field{key: "kapp.k14s.io/app", label: true}, marker: field{key: kappStrategyKey}, value: "orphan"},
	{dialect: DialectKpt, sign: field{key: "config.k8s.io/owning-inventory"}, marker: field{key: kptRemoveKey}, value: "keep"},
}

var kustomizationField = field{key: "kustomize.toolkit.fluxcd.io/name", label: true}

func (a applier) manages(o *Object) bool {
	return o.has(a.sign) || a.manager != "" && o.appliedBy == a.manager
}

// applied reports whether one of those tools manages the object.
func (o *Object) applied() bool {
	return slices.ContainsFunc(appliers, func(a applier) bool { return a.manages(o) })
}

// unmet lists the tools that manage the object and would still try to delete it.
func unmet(o *Object) []applier {
	return slices.DeleteFunc(slices.Clone(appliers), func(a applier) bool {
		return !a.manages(o) || slices.ContainsFunc(markers, func(m Marker) bool {
			return m.Key == a.marker.key && m.on(o) == a.value
		})
	})
}

// markerNotices tells of the markers that Keeper cannot write, because someone else has set their key.
func markerNotices(o *Object) []Notice {
	var notices []Notice
	for _, a := range unmet(o) {
		present, taken := o.lookup(a.marker)
		if !taken {
			continue
		}
		want := a.value
		if m := markers[slices.IndexFunc(markers, func(m Marker) bool { return m.field() == a.marker })]; m.List {
			want = strings.TrimPrefix(m.without(present)+","+want, ",")
		}
		notices = append(notices, Noticef(Advice, "MarkerConflict",
			"%s has %s=%q, which Keeper does not overwrite, so the tool that manages it may fail on the guard. Set the value to %q.",
			o.Ref, a.marker.key, OneLine(present), OneLine(want)))
	}
	return notices
}
