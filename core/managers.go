package core

import (
	"fmt"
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

// unmet lists the tools that manage the object and would still try to delete it.
func unmet(o *Object) []applier {
	return slices.DeleteFunc(slices.Clone(appliers), func(a applier) bool {
		return !o.has(a.sign) && (a.manager == "" || o.appliedBy != a.manager) || slices.ContainsFunc(markers, func(m Marker) bool {
			return m.Key == a.marker.key && m.match(o.get(m.field())) == a.value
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

// wishFields are the keys with which people tell Keeper something.
var wishFields = func() []field {
	fields := []field{{key: ReasonKey}, {key: ChildrenKey}, {key: ChildrenKey, label: true}}
	for _, m := range markers {
		fields = append(fields, m.field())
	}
	return fields
}()

// share makes Keeper a second owner of wishes that were put on with kubectl.
// kustomize-controller removes what kubectl alone owns from the objects that it applies.
func share(o *Object) Patch {
	patch := Patch{Object: o, Purpose: PurposeShare, Manager: MarkManager, Apply: true}
	if o == nil || o.Deleting || !o.has(kustomizationField) {
		return patch
	}
	patch.Message = fmt.Sprintf("The wish on %s was put on with kubectl. Keeper now shares it, so that its Kustomization does not undo it.", o.Ref)
	due := false
	for _, f := range wishFields {
		shared := o.writtenBy(f, func(w writer) bool { return w.name == MarkManager })
		// An apply gives up what it leaves out.
		if shared || o.writtenBy(f, func(w writer) bool { return strings.HasPrefix(w.name, "kubectl") }) {
			patch.set(f, o.get(f))
			due = due || !shared
		}
	}
	if !due {
		patch.Labels, patch.Annotations = nil, nil
	}
	return patch
}
