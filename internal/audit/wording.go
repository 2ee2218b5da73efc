package audit

import (
	"cmp"
	"fmt"
	"slices"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/inventory"
)

// mostNamed bounds the objects that one finding names.
const mostNamed = 3

// fix is the remedy of a finding.
type fix struct{ text, command string }

// sized names a claim or a volume with its size, and any other object plainly.
func (a *auditor) sized(ref object.Ref) string {
	if size := a.storage[ref].Size; size != "" {
		return fmt.Sprintf("%s (%s)", ref, size)
	}
	return ref.String()
}

// on spells out a command of kubectl's or Keeper's for one object.
func (a *auditor) on(ref object.Ref, program, verb string, more ...string) string {
	words := slices.Concat([]string{program, verb, a.View.Kinds().Arg(ref.GroupKind()) + "/" + ref.Name}, more)
	if ref.Namespace != "" {
		words = append(words, "-n", ref.Namespace)
	}
	return phrase.Command(words...)
}

// deletion spells out a deletion that asks first, so that pasting it destroys nothing.
func (a *auditor) deletion(ref object.Ref) string {
	return a.on(ref, "kubectl", "delete", "--interactive")
}

// keepFix says how to make the tool of a release keep an object.
func (a *auditor) keepFix(r *inventory.App, o *object.Object) fix {
	const keep = object.PolicyKey + ": " + object.PolicyKeep
	switch {
	case a.Covers(o):
		return fix{"Keep it:", a.on(o.Ref, "keeper", "keep")}
	case r.Parent.Tool == "Flux":
		return fix{text: fmt.Sprintf("In Git, give %s a patch under spec.postRenderers that adds the annotation %s to %s/%s. Or enforce keeps with keeper install.",
			cmp.Or(r.Parent.Name, "its HelmRelease"), keep, o.Ref.Kind, o.Ref.Name)}
	case r.Parent.Tool == "Fleet":
		return fix{text: fmt.Sprintf("In Git, make the bundle render the annotation %s on %s/%s. Or enforce keeps with keeper install.", keep, o.Ref.Kind, o.Ref.Name)}
	case r.Parent.Driven:
		return fix{text: fmt.Sprintf("Make the chart render the annotation %s on %s/%s. Or enforce keeps with keeper install.", keep, o.Ref.Kind, o.Ref.Name)}
	case a.Installed:
		return fix{text: "Make the chart render " + keep + " on it, or have Keeper enforce keeps in its namespace; see keeper install --help."}
	}
	return fix{"Make the chart render " + keep + " on it, or run this now and after each upgrade:", a.on(o.Ref, "keeper", "keep")}
}
