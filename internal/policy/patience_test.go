package policy

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/internal/enforce"
	"keeper.dev/keeper/internal/kinds"
)

var inForce = Enforcement{Standing: enforce.Standing{Enforced: true}}

// readyPolicy returns a policy whose stored status is Ready.
func readyPolicy(table *kinds.Table) *Policy {
	p := &Policy{Source: "ClusterKeepPolicy p", Generation: 1}
	p.spec.Keep = []v1alpha1.ObjectSelector{{}}
	p.status, _ = p.Status(Facts{Kinds: table}, inForce, &Patience{})
	return p
}

func TestOnlyATroubleThatMayPassIsOverlookedAndOnlyForAWhile(t *testing.T) {
	for name, c := range map[string]struct {
		facts  Facts
		rule   Enforcement
		edited bool
		// atOnce and later are the reasons that are written, if any.
		atOnce, later string
	}{
		"Blind":        {Facts{Blind: "a watch is broken"}, inForce, false, "", "ControllerBlind"},
		"Backlog":      {Facts{Lagging: []LaggingApp{{Anywhere: true, Lag: Queued}}}, inForce, false, "", "Progressing"},
		"NewLeader":    {Facts{Lagging: []LaggingApp{{Anywhere: true, Lag: Queued}}}, Enforcement{}, false, "", "Progressing"},
		"Retention":    {Facts{Tallies: map[string]Tally{"ClusterKeepPolicy p": {unready: "shop/db"}}}, inForce, false, "", "RetentionNotReady"},
		"RuleGone":     {Facts{}, Enforcement{Overdue: true}, false, "NotEnforced", "NotEnforced"},
		"GuardOff":     {Facts{GuardProblem: "it is gone"}, inForce, false, "GuardNotEnforced", "GuardNotEnforced"},
		"NotYetReady":  {Facts{Blind: "a watch is broken"}, inForce, true, "ControllerBlind", "ControllerBlind"},
		"NothingWrong": {Facts{}, inForce, false, "", ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			c.facts.Kinds = &kinds.Table{}
			p, patience := readyPolicy(c.facts.Kinds), &Patience{Length: DefaultPatience}
			if c.edited {
				p.Generation++
			}
			written := func() string {
				if status, write := p.Status(c.facts, c.rule, patience); write {
					return apimeta.FindStatusCondition(status.Conditions, meta.ReadyCondition).Reason
				}
				return ""
			}
			atOnce, due := written(), patience.Due()
			time.Sleep(DefaultPatience)
			if later := written(); atOnce != c.atOnce || later != c.later || due.IsZero() != (atOnce == later) {
				t.Errorf("%s: want %q and then %q, got %q and then %q, due at %s", name, c.atOnce, c.later, atOnce, later, due)
			}
		})
	}
}

func TestShortTroublesDoNotAddUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := &kinds.Table{}
		p, patience := readyPolicy(table), &Patience{Length: DefaultPatience}
		for _, blind := range []string{"a watch is broken", "", "a watch is broken", "a watch is broken"} {
			if status, write := p.Status(Facts{Kinds: table, Blind: blind}, inForce, patience); write {
				t.Fatalf("the status changes to %+v", status)
			}
			time.Sleep(DefaultPatience / 2)
		}
	})
}

func TestARetentionTroublesAPolicyOnlyIfItsKeepsMayNotHold(t *testing.T) {
	for name, c := range map[string]struct {
		// notices has the reason of the Ready condition first.
		notices []string
		holds   bool
	}{
		"UpgradeInFlight":  {[]string{"ReleaseBusy", "KeepStale"}, true},
		"SomeoneElsesTypo": {[]string{"MarkNotUnderstood"}, true},
		"UpstreamAway":     {[]string{"WishesUnknown", "KeptProvisionally"}, true},
		"NoSeal":           {[]string{"RecordNotEditable"}, false},
		"BehindAWarning":   {[]string{"MarkNotUnderstood", "ObjectNotWritable"}, false},
		"AnyOtherReason":   {[]string{"PassFailed"}, false},
	} {
		r := &v1alpha1.Retention{Status: v1alpha1.RetentionStatus{
			Conditions: []metav1.Condition{{Type: meta.ReadyCondition, Status: metav1.ConditionFalse, Reason: c.notices[0]}},
			Policies:   []v1alpha1.PolicyTally{{Source: "p", Objects: 1}},
		}}
		for _, reason := range c.notices {
			r.Status.Notices = append(r.Status.Notices, v1alpha1.Notice{Reason: reason})
		}
		if holds := Count([]*v1alpha1.Retention{r})["p"].unready == ""; holds != c.holds {
			t.Errorf("%s: want that the policy holds: %t", name, c.holds)
		}
	}
}
