package policy

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// LaggingApp is an app to which policies may not have been applied in full.
type LaggingApp struct {
	Key object.AppKey
	// Namespaces are those that it has objects in. Anywhere is true if they are not known yet.
	Namespaces []Namespace
	Anywhere   bool
	Lag        Lag
	// Gaps are what its last pass could not do.
	Gaps []Gap
}

// Namespace is a name, and the Namespace of that name if it was seen.
type Namespace struct {
	Name   string
	Object *object.Object
}

// Grace is how long work may be due before the policies that it concerns say so. Most work is done far sooner.
const Grace = 2 * time.Second

// Lag says how far behind an app is. A greater one is worse.
type Lag int

const (
	// NoLag means that no work is due, or only for a moment.
	NoLag Lag = iota
	// Unchecked means that a new app or a changed policy is about to have its pass.
	Unchecked
	// Queued means that work has been waiting for a while.
	Queued
	// Slow means that its passes have been going on for a while.
	Slow
)

// Gap is something that a pass could not read or write.
type Gap struct {
	// Object is set if only that one is affected, and else Kind if only its objects are.
	Object *object.Object
	Kind   schema.GroupKind
	Why    string
}

func (l LaggingApp) reachedBy(rule app.Rule) bool {
	// Of the objects of no app, a rule selects only those of the kinds that it names.
	if named, _ := rule.Kinds(); l.Key.Name == object.Unmanaged && len(named) == 0 {
		return false
	}
	return rule.CoversApp(l.Key) && (l.Anywhere || slices.ContainsFunc(l.Namespaces, func(n Namespace) bool {
		if rule.Namespace != "" {
			return n.Name == rule.Namespace
		}
		return rule.Namespaces == nil || n.Object == nil || rule.Namespaces.Matches(labels.Set(n.Object.Labels))
	}))
}

func (g Gap) concerns(rule app.Rule) bool {
	if g.Object != nil {
		return rule.Matches(g.Object.Ref, g.Object.Labels)
	}
	return g.Kind.Empty() || rule.MayKeep(g.Kind)
}

// backlog is what the laggards mean for one policy.
type backlog struct {
	// lag is the worst, and lagging the first app that has it.
	lag     Lag
	lagging object.AppKey
	// gap is the first that concerns the policy, and gapped its app.
	gap    string
	gapped object.AppKey
}

// AwaitsPass reports whether an app that the rule reaches has work due which may bear on it.
func AwaitsPass(rule app.Rule, lagging []LaggingApp) bool {
	return backlogOf(rule, lagging).lag != NoLag
}

func backlogOf(rule app.Rule, lagging []LaggingApp) (b backlog) {
	for _, l := range lagging {
		if !l.reachedBy(rule) {
			continue
		}
		if l.Lag > b.lag {
			b.lag, b.lagging = l.Lag, l.Key
		}
		if i := slices.IndexFunc(l.Gaps, func(g Gap) bool { return g.concerns(rule) }); i >= 0 && b.gap == "" {
			b.gap, b.gapped = l.Gaps[i].Why, l.Key
		}
	}
	return b
}
