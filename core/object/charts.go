package object

import (
	"slices"
	"strings"
)

// These keys began with Helm, and are part of how charts are written. They stay on an object whichever tool
// applies the chart, and Keeper's own tag includes the first. So they are here, and not in an adapter.
const (
	PolicyKey           = "helm.sh/resource-policy"
	PolicyKeep          = "keep"
	HookKey             = "helm.sh/hook"
	HookDeleteKey       = "helm.sh/hook-delete-policy"
	ReleaseNameKey      = "meta.helm.sh/release-name"
	ReleaseNamespaceKey = "meta.helm.sh/release-namespace"
	ManagedByKey        = "app.kubernetes.io/managed-by"
)

// ChartLabel is on most objects that a chart renders, whichever tool applies them.
const ChartLabel = "helm.sh/chart"

// looksRendered reports whether the object has one of the two labels that charts are written with.
func (o *Object) looksRendered() bool {
	return o.Has(Label(ChartLabel)) || o.Labels[ManagedByKey] == "Helm"
}

var sharedPrefixes = []string{"helm.sh", "meta.helm.sh"}

// PolicyField is the annotation with which a chart asks for a keep.
var PolicyField = Annotation(PolicyKey)

// SaysKeep reports whether an uninstall takes that annotation's value for keep.
func SaysKeep(policy string) bool { return lowerASCII(strings.TrimSpace(policy)) == PolicyKeep }

// ChartKeeps reports whether the object has that annotation for a reason other than Keeper's tag.
// On an object with no tag it counts even if Keeper wrote it: Keeper has then given it back after keeper.dev/keep: "false".
func (s Settings) ChartKeeps(o *Object) bool {
	partOfTag := o.Tagged() && o.OnlyByKeeper(PolicyField) || o.cameWithCopiedTag(PolicyField) && !o.ByChart(PolicyField)
	return SaysKeep(o.Get(PolicyField)) && !partOfTag && !o.IsHook() && !s.marksAreCopied(o) && !o.PartOfKeeper()
}

// ReliesOnHelmKeep reports whether the object counts on that annotation, whether or not Keeper keeps it.
func (s Settings) ReliesOnHelmKeep(o *Object) bool {
	return !o.Deleting && !o.SaysNo() && s.ChartKeeps(o)
}

// IsHook is true for an object that its tool deletes and makes anew at certain events.
func (o *Object) IsHook() bool { return o.Has(Annotation(HookKey)) }

// HookEvents lists those events.
func (o *Object) HookEvents() []string { return o.hookWords(HookKey) }

// IsLastingHook is true for a hook that is a claim and may hold data. One that is
// deleted once it has served, or is made only for tests, holds nothing lasting.
func (o *Object) IsLastingHook() bool {
	notATest := func(event string) bool { return event != "test" && event != "test-success" }
	return o.IsHook() && o.IsClaim() &&
		!slices.Contains(o.hookWords(HookDeleteKey), "hook-succeeded") && slices.ContainsFunc(o.HookEvents(), notATest)
}

func (o *Object) hookWords(key string) []string {
	words := strings.Split(lowerASCII(o.Annotations[key]), ",")
	for i, word := range words {
		words[i] = strings.TrimSpace(word)
	}
	return words
}
