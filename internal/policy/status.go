package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/equality"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/enforce"
	"keeper.dev/keeper/internal/kinds"
)

// ReasonNoMatch is that of a policy which is Ready, and keeps nothing.
const ReasonNoMatch = "NoMatch"

// Facts are what the status of each policy follows from.
type Facts struct {
	Kinds    *kinds.Table
	Settings object.Settings
	// Tallies are by the Source of each policy.
	Tallies map[string]Tally
	Lagging []LaggingApp
	// Untagged says, by the ID of a rule, for how long the first object that it guards has been without a tag.
	Untagged map[string]time.Duration
	// Namespaces are all that there are, in order.
	Namespaces []*object.Object
	// Blind says why the controller does not see all that happens; empty if it does.
	Blind string
	// GuardProblem says why the guard is known not to hold; empty if it is not.
	GuardProblem string
}

// Enforcement is what the controller knows of one policy's rule.
type Enforcement struct {
	enforce.Standing
	// Overdue is true if the rule has been on its way to the API server for too long.
	Overdue bool
	// Unwatched says why the objects of a kind that it names are out of sight.
	Unwatched string
}

// Status is what the policy's status should be, and whether to write it.
// Nothing is written while a pass or a probe that is about to end could still change it,
// nor while patience lasts with a Ready policy whose rule the API server still has.
func (p *Policy) Status(facts Facts, rule Enforcement, patience *Patience) (v1alpha1.KeepPolicyStatus, bool) {
	t, behind := facts.Tallies[p.Source], p.backlog(facts)
	status := *p.status.DeepCopy()
	enforced, soon := p.enforcement(facts, rule)
	verdict := p.summary(facts, rule, enforced, behind)
	stillEnforced := IsReady(status.Conditions, p.Generation) && (rule.Enforced || soon)
	if patience.Overlooks(p.Source, stillEnforced, verdict) ||
		(behind.lag == Unchecked || soon && behind.lag == NoLag) && behind.gap == "" && facts.Blind == "" {
		return status, false
	}
	status.ObservedGeneration, status.Objects, status.Releases, status.Overridden = p.Generation, t.objects, t.releases, t.overridden
	status.Storage = *resource.NewQuantity(t.bytes, resource.BinarySI)
	SetReady(&status.Conditions, p.Generation, verdict)
	setCondition(&status.Conditions, p.Generation, v1alpha1.EnforcedCondition, enforced.Level == app.Advice, enforced)
	return status, !equality.Semantic.DeepEqual(status, p.status)
}

// SetReady makes the conditions Ready, Reconciling and Stalled of a policy of any kind say what the verdict does.
func SetReady(conditions *[]metav1.Condition, generation int64, verdict app.Notice) {
	for kind, level := range map[string]app.Level{meta.StalledCondition: app.Stalled, meta.ReconcilingCondition: app.Waiting} {
		if verdict.Level == level {
			setCondition(conditions, generation, kind, true, verdict)
		} else {
			apimeta.RemoveStatusCondition(conditions, kind)
		}
	}
	setCondition(conditions, generation, meta.ReadyCondition, verdict.Level == app.Advice, verdict)
}

func setCondition(conditions *[]metav1.Condition, generation int64, kind string, holds bool, why app.Notice) {
	apimeta.SetStatusCondition(conditions, metav1.Condition{
		Type: kind, Status: map[bool]metav1.ConditionStatus{true: metav1.ConditionTrue, false: metav1.ConditionFalse}[holds],
		ObservedGeneration: generation, Reason: why.Reason, Message: why.Message,
	})
}

// WhyNotEnforced goes by the stored status. It is empty if that says that the API server has this generation's rule.
func (p *Policy) WhyNotEnforced() string {
	switch enforced := apimeta.FindStatusCondition(p.status.Conditions, v1alpha1.EnforcedCondition); {
	case enforced == nil || enforced.ObservedGeneration != p.Generation:
		return "the controller has not given its rule to the API server"
	case enforced.Status != metav1.ConditionTrue:
		return "its condition Enforced is false, with the reason " + phrase.OneLine(enforced.Reason)
	}
	return ""
}

// SaidNoMatch reports whether the stored status says already that this generation keeps nothing.
func (p *Policy) SaidNoMatch() bool {
	ready := apimeta.FindStatusCondition(p.status.Conditions, meta.ReadyCondition)
	return ready != nil && ready.Reason == ReasonNoMatch && ready.ObservedGeneration == p.Generation
}

func (p *Policy) backlog(facts Facts) backlog {
	rule, _ := p.Rule(facts.Kinds)
	behind := backlogOf(rule, facts.Lagging)
	if compiled := p.Compiled(facts.Kinds); compiled != nil && !facts.Settings.Audit {
		if waited, untagged := facts.Untagged[compiled.ID]; untagged && waited < Grace {
			behind.lag = max(behind.lag, Unchecked)
		} else if untagged {
			behind.lag = max(behind.lag, Queued)
		}
	}
	return behind
}

// enforcement is what the condition Enforced says. soon is true if that is about to change.
func (p *Policy) enforcement(facts Facts, rule Enforcement) (notice app.Notice, soon bool) {
	const consequence = "An object is kept only once Keeper's controller has seen it."
	switch {
	case p.namespace != "" && !facts.Settings.CoversNamespace(p.namespace):
		return app.NotCoveredNotice("this policy"), false
	case p.Compiled(facts.Kinds) == nil:
		return app.Noticef(app.Stalled, reasonNotUnderstood, "The policy has no part that can select anything."), false
	case facts.Settings.Audit:
		return app.AuditNotice(), false
	case rule.Enforced:
		return app.Noticef(app.Advice, "InForce", "The API server refuses to delete what the policy selects, with or without Keeper's controller."), false
	case rule.NoRoom != "":
		return app.Noticef(app.Stalled, "TooManyPolicies", "The API server does not enforce the policy, because %s. %s Merge or remove policies.", rule.NoRoom, consequence), false
	case !rule.Overdue:
		return app.Noticef(app.Waiting, meta.ProgressingReason, "The API server is about to enforce the policy."), true
	}
	return app.Noticef(app.Waiting, "NotEnforced", "The API server does not enforce the policy yet, because %s. %s",
		cmp.Or(rule.Problem, "no probe has found its rule in force; see that no one has changed Keeper's bindings"), consequence), false
}

func (p *Policy) summary(facts Facts, enforcement Enforcement, enforced app.Notice, behind backlog) app.Notice {
	rule, problems := p.Rule(facts.Kinds)
	t := facts.Tallies[p.Source]
	missed, remark := facts.outOfReach(rule)
	switch {
	case p.namespace != "" && !facts.Settings.CoversNamespace(p.namespace):
		return app.NotCoveredNotice("this policy")
	case len(problems) > 0:
		return notUnderstood(errors.Join(problems...))
	case len(missed) > 0:
		return app.NotCoveredNotice("this policy in " + phrase.Some(missed, 3) + ", which its namespaceSelector matches")
	case enforced.Level == app.Stalled:
		return enforced
	case facts.GuardProblem != "":
		return app.Noticef(app.Stalled, "GuardNotEnforced", "What the policy's objects depend on, such as their Namespace, can be deleted, because %s.", facts.GuardProblem)
	case facts.Blind != "":
		return BlindNotice(facts.Blind)
	case behind.gap != "":
		return app.Noticef(app.Waiting, "NotApplied", "The policy may not hold for %s: %s.", behind.gapped.Title(), behind.gap)
	case enforcement.Unwatched != "":
		return app.Noticef(app.Waiting, "NotApplied", "Keeper cannot tag what the policy selects, nor keep what that depends on: %s.", enforcement.Unwatched)
	case behind.lag == Slow:
		return app.Noticef(app.Waiting, meta.ProgressingReason, "Keeper is still working on %s.", behind.lagging.Title())
	case behind.lag == Queued:
		return app.Noticef(app.Waiting, meta.ProgressingReason, "Keeper has yet to look at some of what the policy reaches.")
	case enforced.Level == app.Waiting:
		return enforced
	case t.unready != "":
		return app.Noticef(app.Waiting, "RetentionNotReady", "Not every keep holds yet; see Retention %s.", t.unready)
	case t.objects == 0:
		return app.Noticef(app.Advice, ReasonNoMatch, "The policy keeps nothing: %s.%s", WhyNoMatch(rule, facts.Namespaces, t.overridden), remark)
	}
	kept := phrase.Count(t.objects, "object")
	switch {
	case t.unmanaged == 0:
		kept += " of " + phrase.Count(t.releases, "app")
	case t.releases > 0:
		kept += fmt.Sprintf(": %d of %s, and %d of none", t.objects-t.unmanaged, phrase.Count(t.releases, "app"), t.unmanaged)
	}
	return app.Noticef(app.Advice, "Holding", "The policy keeps %s.%s", kept, remark)
}

// BlindNotice says that the controller does not see all that happens, and why.
func BlindNotice(cause string) app.Notice {
	return app.Noticef(app.Waiting, "ControllerBlind", "Keeper may be missing objects, because %s.", cause)
}

// WhyNoMatch names the likeliest reason for which a rule keeps nothing. overridden counts the objects that it selects, and that say no.
func WhyNoMatch(rule app.Rule, namespaces []*object.Object, overridden int) string {
	named, _ := rule.Kinds()
	switch {
	case overridden > 0:
		return "each object that it selects says " + object.KeepKey + "=false"
	case rule.Namespaces != nil && !slices.ContainsFunc(namespaces, func(o *object.Object) bool { return rule.Namespaces.Matches(labels.Set(o.Labels)) }):
		return "no Namespace has the labels of its namespaceSelector"
	case len(rule.Releases) > 0:
		return "no object of the releases that it names matches it"
	case len(named) == 0:
		return "no object of an app matches it, and it names no kind"
	}
	return "no object matches it"
}

// outOfReach names the Namespaces that a cluster-wide rule selects and Keeper leaves out.
// A rule with no selector asks for none in particular, so it only gets a sentence for its message.
func (f Facts) outOfReach(rule app.Rule) (missed []string, remark string) {
	switch {
	case rule.Namespace != "" || len(f.Settings.Include)+len(f.Settings.Exclude) == 0:
		return nil, ""
	case rule.Namespaces == nil:
		return nil, " It does not reach the namespaces that Keeper is installed to leave out."
	}
	for _, namespace := range f.Namespaces {
		if !f.Settings.CoversNamespace(namespace.Ref.Name) && rule.Namespaces.Matches(labels.Set(namespace.Labels)) {
			missed = append(missed, namespace.Ref.Name)
		}
	}
	return missed, ""
}

const reasonNotUnderstood = "NotUnderstood"

func notUnderstood(problems error) app.Notice {
	why := phrase.OneLine(strings.ReplaceAll(problems.Error(), "\n", "; "))
	if errors.Is(problems, errMalformed) || errors.Is(problems, errNamespaceSelector) {
		return app.Noticef(app.Stalled, reasonNotUnderstood, "The policy keeps nothing new until it is corrected: %s. What it has kept stays kept.", why)
	}
	return app.Noticef(app.Stalled, reasonNotUnderstood, "Part of the policy has no effect: %s. The rest applies.", why)
}
