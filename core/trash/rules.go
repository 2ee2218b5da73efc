package trash

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"keeper.dev/keeper/core/object"
)

// policyGrace is how long a deleted TrashPolicy goes on applying, since one commit may remove it together with its claims.
const policyGrace = 24 * time.Hour

// Rules say which volumes get how much time. The hold is compiled from them, and stores them. The zero value holds nothing.
type Rules struct {
	// On is false in audit mode.
	On bool `json:"on,omitempty"`
	// GuardsTrash is set in audit mode while there are volumes in the trash or on their way there, which the hold goes on protecting.
	GuardsTrash bool     `json:"guardsTrash,omitempty"`
	Include     []string `json:"include,omitempty"`
	Exclude     []string `json:"exclude,omitempty"`
	// Default is the setting --trash, and Pools are the classes with no provisioner, which the default leaves out.
	Default  bool     `json:"default,omitempty"`
	Pools    []string `json:"pools,omitempty"`
	Policies []Policy `json:"policies,omitempty"`
}

// DecodeRules reads what Encode has written. What is damaged reads as the default for all volumes, until it is written anew.
func DecodeRules(content string) (r Rules) {
	if json.Unmarshal([]byte(content), &r) != nil {
		return Rules{On: true, Default: true}
	}
	for i, p := range r.Policies {
		r.Policies[i] = p.compiled()
	}
	return r
}

// Encode gives JSON. Two Rules are the same if that is.
func (r Rules) Encode() string {
	data, _ := json.Marshal(r) // nothing in it can fail
	return string(data)
}

// Exists reports whether there is a hold at all.
func (r Rules) Exists() bool { return r.On || r.GuardsTrash }

// Wanted gives the rules that the cluster asks for now. stored are those of the hold, which remember deleted policies.
func (c *Cluster) Wanted(stored Rules) Rules {
	if c.Settings.Audit {
		return Rules{GuardsTrash: slices.ContainsFunc(c.Volumes, func(v *Volume) bool {
			return v.Record != nil || stored.Exists() && v.Policy == Delete && (v.awaitsTrash() || c.Stage(v) == Held)
		})}
	}
	r := Rules{On: true, Include: c.Settings.Include, Exclude: c.Settings.Exclude, Default: !c.Settings.NoTrash, Pools: c.Pools}
	for _, p := range c.Policies {
		r.Policies = append(r.Policies, Policy{Name: p.Name, Spec: p.Spec}.compiled())
	}
	for _, p := range stored.Policies {
		if _, exists := r.Policy(p.Name); !exists && p.GivesTime() {
			if p.Gone = cmp.Or(p.Gone, roundUp(c.Now)); c.Now.Before(p.Gone.Add(policyGrace)) {
				r.Policies = append(r.Policies, p)
			}
		}
	}
	slices.SortFunc(r.Policies, func(a, b Policy) int { return cmp.Compare(a.Name, b.Name) })
	return r
}

// Policy finds a policy by its name.
func (r Rules) Policy(name string) (Policy, bool) {
	if i := slices.IndexFunc(r.Policies, func(p Policy) bool { return p.Name == name }); i >= 0 {
		return r.Policies[i], true
	}
	return Policy{}, false
}

func (r Rules) coversNamespace(name string) bool {
	return r.On && object.Settings{Include: r.Include, Exclude: r.Exclude}.CoversNamespace(name)
}

// An Exposure says why a volume gets no trash, in words that follow "because".
type Exposure string

// The exposures.
const (
	Off        Exposure = "the trash is off"
	OutOfScope Exposure = "Keeper leaves its namespace out"
	InApp      Exposure = "the volume is in an app's own manifests"
	Temporary  Exposure = "its claim is a temporary one"
	InPool     Exposure = "its class is a fixed pool of disks"
	ByPolicy   Exposure = "a TrashPolicy gives it no time"
)

// WaitFor gives the time of a volume whose reclaim policy is Delete, or else why it gets none.
// The claim or the Namespace is nil if it is not known, and the time is then the longest that could apply.
func (r Rules) WaitFor(vocabulary *object.Vocabulary, v *Volume, claim, namespace *object.Object) (wait Wait, why Exposure) {
	switch {
	case !r.On:
		return wait, Off
	case !r.coversNamespace(v.Claim.Namespace):
		return wait, OutOfScope
	case v.InApp:
		return wait, InApp
	case cmp.Or(claim, &object.Object{Ref: v.Claim, Vocabulary: vocabulary}).IsTemporaryClaim():
		return wait, Temporary
	case !r.Default:
		why = Off
	case slices.Contains(r.Pools, v.Class):
		why = InPool
	}
	for _, p := range r.Policies {
		if p.Selects(v, namespace) {
			if wait = wait.orLonger(p.waitFor(v, claim)); p.displacesDefault(namespace) {
				why = ByPolicy
			}
		}
	}
	if wait.Default = why == ""; !wait.None() {
		why = ""
	}
	return wait, why
}

// The hold sees only the volume, so it holds more than gets trash. Keeper lets the others go, if it can while they are still bound.

// HoldsByDefault reports whether the hold covers all classes but the Pools.
func (r Rules) HoldsByDefault() bool {
	return r.Default && !slices.ContainsFunc(r.Policies, func(p Policy) bool {
		return p.displacesDefault(nil) && (len(p.classes) == 0 || slices.Contains(p.Spec.StorageClasses, "*"))
	})
}

// HeldClasses has regular expressions for the classes that the hold covers for the sake of policies.
func (r Rules) HeldClasses() (patterns []string) {
	for _, p := range r.Policies {
		if !p.GivesTime() {
			continue
		}
		if len(p.classes) == 0 {
			return []string{".*"}
		}
		for _, pattern := range p.classes {
			patterns = append(patterns, pattern.String())
		}
	}
	return patterns
}

// covers reports whether the hold looks at the volume for the sake of its class.
func (r Rules) covers(v *Volume) bool {
	return r.coversNamespace(v.Claim.Namespace) && (r.HoldsByDefault() && !slices.Contains(r.Pools, v.Class) ||
		slices.ContainsFunc(r.Policies, func(p Policy) bool { return p.GivesTime() && p.selectsClass(v.Class) }))
}

// Holds reports whether the API server refuses to turn the volume Released. internal/guard says the same in CEL.
func (r Rules) Holds(s object.Settings, v *Volume) bool {
	return r.Exists() && v.Policy == Delete && !v.released() &&
		(r.coversNamespace(v.Claim.Namespace) && v.Kept(s) || !v.LetGo && (v.awaitsTrash() || r.covers(v)))
}
