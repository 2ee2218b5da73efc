package audit

import (
	"fmt"
	"slices"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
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

// keepFix says how to stop a threat to an object.
func (a *auditor) keepFix(threat cascade.Threat, o *object.Object) fix {
	remedy := threat.By.Remedy
	if threat.By.Route == cascade.Collected {
		remedy = "Have its owner retain it, as with a StatefulSet's persistentVolumeClaimRetentionPolicy"
	}
	switch {
	case threat.By.Option != "", threat.App == nil && threat.Direct:
		return fix{text: remedy + "."}
	case a.Guard.Covers(o) && !threat.By.SourceKeeps:
		return fix{"Keep it:", a.on(o.Ref, "keeper", "keep")}
	case remedy == "":
		return fix{text: "Keep what it goes with, or enforce keeps with keeper install."}
	case !threat.By.SealSuffices || threat.By.SourceKeeps:
		return fix{text: remedy + ". Or enforce keeps with keeper install."}
	case a.Guard.Bound:
		return fix{text: remedy + ", or have Keeper enforce keeps in its namespace; see keeper install --help."}
	}
	return fix{remedy + ", or run this now and after each upgrade:", a.on(o.Ref, "keeper", "keep")}
}
