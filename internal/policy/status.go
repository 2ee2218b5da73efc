package policy

import (
	"errors"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	"k8s.io/apimachinery/pkg/api/equality"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/kinds"
)

// Tally is what one policy keeps.
type Tally struct {
	objects, releases, overridden int
	// unready names the first app with such objects whose Retention is not Ready.
	unready string
}

// Count tallies the Retentions by the Source of each policy. Those that Keeper leaves out keep nothing.
func Count(retentions []*v1alpha1.Retention) map[string]Tally {
	tallies := map[string]Tally{}
	for _, r := range retentions {
		condition := apimeta.FindStatusCondition(r.Status.Conditions, meta.ReadyCondition)
		if condition != nil && condition.Reason == app.ReasonNotCovered {
			continue
		}
		kept := map[string]int{}
		for _, remembered := range r.Spec.Kept {
			for _, cause := range remembered.Causes {
				if cause.Reason == app.ReasonPolicy && cause.LapsingSince == nil {
					kept[cause.Source]++
				}
			}
		}
		ready := r.Status.ObservedGeneration == r.Generation && apimeta.IsStatusConditionTrue(r.Status.Conditions, meta.ReadyCondition)
		for source, n := range kept {
			t := tallies[source]
			t.objects, t.releases = t.objects+n, t.releases+1
			if name := r.Namespace + "/" + r.Name; !ready && (t.unready == "" || name < t.unready) {
				t.unready = name
			}
			tallies[source] = t
		}
		for source, n := range r.Status.Overrides {
			t := tallies[source]
			t.overridden += n
			tallies[source] = t
		}
	}
	return tallies
}

// Facts are what the status of each policy follows from.
type Facts struct {
	Kinds    *kinds.Table
	Settings object.Settings
	// Tallies are by the Source of each policy.
	Tallies map[string]Tally
	Lagging []LaggingApp
	// LeftOut has the Namespaces that the settings do not cover, in order.
	LeftOut []*object.Object
	// Blind says why the controller does not see all that happens; empty if it does.
	Blind string
}

// Status is what the policy's status should be, and whether to write it.
// Nothing is written while a pass that is about to end could still change it.
func (p *Policy) Status(facts Facts) (v1alpha1.KeepPolicyStatus, bool) {
	rule, problems := p.Rule(facts.Kinds)
	t, behind := facts.Tallies[p.Source], backlogOf(rule, facts.Lagging)
	status := *p.status.DeepCopy()
	if behind.lag == Unchecked && behind.gap == "" && facts.Blind == "" {
		return status, false
	}
	status.ObservedGeneration, status.Objects, status.Releases, status.Overridden = p.Generation, t.objects, t.releases, t.overridden
	verdict := p.summary(facts, rule, problems, behind)
	set := func(kind string, holds metav1.ConditionStatus) {
		apimeta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: kind, Status: holds, ObservedGeneration: p.Generation, Reason: verdict.Reason, Message: verdict.Message,
		})
	}
	ready := metav1.ConditionTrue
	for kind, level := range map[string]app.Level{meta.StalledCondition: app.Stalled, meta.ReconcilingCondition: app.Waiting} {
		if verdict.Level == level {
			ready = metav1.ConditionFalse
			set(kind, metav1.ConditionTrue)
		} else {
			apimeta.RemoveStatusCondition(&status.Conditions, kind)
		}
	}
	set(meta.ReadyCondition, ready)
	return status, !equality.Semantic.DeepEqual(status, p.status)
}

func (p *Policy) summary(facts Facts, rule app.Rule, problems []error, behind backlog) app.Notice {
	t := facts.Tallies[p.Source]
	missed, remark := facts.outOfReach(rule)
	switch {
	case p.namespace != "" && !facts.Settings.CoversNamespace(p.namespace):
		return app.NotCoveredNotice("this policy")
	case len(problems) > 0:
		return notUnderstood(errors.Join(problems...))
	case len(missed) > 0:
		return app.NotCoveredNotice("this policy in " + phrase.Some(missed, 3) + ", which its namespaceSelector matches")
	case facts.Settings.Audit:
		return app.AuditNotice()
	case facts.Blind != "":
		return app.Noticef(app.Waiting, "ControllerBlind", "Keeper may be missing objects, because %s.", facts.Blind)
	case behind.gap != "":
		return app.Noticef(app.Waiting, "NotApplied", "The policy may not hold for release %s: %s.", behind.gapped, behind.gap)
	case behind.lag == Slow:
		return app.Noticef(app.Waiting, meta.ProgressingReason, "Keeper is still working on %s.", behind.lagging.Title())
	case behind.lag == Queued:
		return app.Noticef(app.Waiting, meta.ProgressingReason, "Keeper has yet to look at some of the releases that the policy reaches.")
	case t.unready != "":
		return app.Noticef(app.Waiting, "RetentionNotReady", "Not every keep holds yet; see Retention %s.", t.unready)
	case t.objects == 0:
		return app.Noticef(app.Advice, "NoMatch", "The policy keeps nothing: no object of a Helm release matches it.%s", remark)
	}
	return app.Noticef(app.Advice, "Holding", "The policy keeps %s of %s.%s", phrase.Count(t.objects, "object"), phrase.Count(t.releases, "release"), remark)
}

// outOfReach names the Namespaces that a cluster-wide rule selects and Keeper leaves out.
// A rule with no selector asks for none in particular, so it only gets a sentence for its message.
func (f Facts) outOfReach(rule app.Rule) (missed []string, remark string) {
	switch {
	case rule.Namespace != "" || len(f.Settings.Include)+len(f.Settings.Exclude) == 0:
		return nil, ""
	case rule.Namespaces == nil || rule.Namespaces.Empty():
		return nil, " It does not reach the namespaces that Keeper is installed to leave out."
	}
	for _, namespace := range f.LeftOut {
		if rule.Namespaces.Matches(labels.Set(namespace.Labels)) {
			missed = append(missed, namespace.Ref.Name)
		}
	}
	return missed, ""
}

func notUnderstood(problems error) app.Notice {
	why := phrase.OneLine(strings.ReplaceAll(problems.Error(), "\n", "; "))
	if errors.Is(problems, errMalformed) || errors.Is(problems, errNamespaceSelector) {
		return app.Noticef(app.Stalled, "NotUnderstood", "The policy keeps nothing new until it is corrected: %s. What it has kept stays kept.", why)
	}
	return app.Noticef(app.Stalled, "NotUnderstood", "Part of the policy has no effect: %s. The rest applies.", why)
}
