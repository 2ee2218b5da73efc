package policy

import (
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/enforce"
	"keeper.dev/keeper/internal/kinds"
)

func TestAPolicyIsReadyOnlyOnceItIsEnforcedAndApplied(t *testing.T) {
	var u unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(`{apiVersion: keeper.dev/v1alpha1, kind: ClusterKeepPolicy, metadata: {name: p}, spec: {keep: [{}]}}`), &u); err != nil {
		t.Fatal(err)
	}
	p, table, enforced := read(&u), &kinds.Table{}, Enforcement{Standing: enforce.Standing{Enforced: true}}
	for name, c := range map[string]struct {
		rule        Enforcement
		untaggedFor time.Duration
		// want has the reasons of Ready and Enforced. It is empty if nothing is to be written yet.
		want string
	}{
		"Done":        {enforced, 0, "NoMatch InForce"},
		"OnItsWay":    {Enforcement{}, 0, ""},
		"Overdue":     {Enforcement{Overdue: true}, 0, "NotEnforced NotEnforced"},
		"NoRoom":      {Enforcement{Standing: enforce.Standing{NoRoom: "it is full"}}, 0, "TooManyPolicies TooManyPolicies"},
		"AboutToTag":  {enforced, time.Millisecond, ""},
		"SlowToTag":   {enforced, Grace, "Progressing InForce"},
		"KindUnknown": {Enforcement{Standing: enforced.Standing, Unwatched: "it cannot be listed"}, 0, "NotApplied InForce"},
	} {
		facts := Facts{Kinds: table, Untagged: map[string]time.Duration{}}
		if c.untaggedFor > 0 {
			facts.Untagged[p.Compiled(table).ID] = c.untaggedFor
		}
		got := ""
		if status, write := p.Status(facts, c.rule, &Patience{}); write {
			got = apimeta.FindStatusCondition(status.Conditions, meta.ReadyCondition).Reason + " " +
				apimeta.FindStatusCondition(status.Conditions, v1alpha1.EnforcedCondition).Reason
		}
		if got != c.want {
			t.Errorf("%s: want %q, got %q", name, c.want, got)
		}
	}
}

func TestAPolicySaysHowFarItApplies(t *testing.T) {
	facts := Facts{Kinds: &kinds.Table{}, Settings: object.Settings{Exclude: []string{"shop"}}, Namespaces: []*object.Object{
		adapters.All().Digest(object.NamespaceKind, &metav1.ObjectMeta{Name: "shop", Labels: map[string]string{"tier": "live"}}),
	}}
	for name, c := range map[string]struct{ spec, reason, says string }{
		"SelectsOneLeftOut": {`{keep: [{}], namespaceSelector: {matchLabels: {tier: live}}}`, app.ReasonNotCovered, "this policy in shop"},
		"SelectsOthers":     {`{keep: [{}], namespaceSelector: {matchLabels: {tier: test}}}`, "NoMatch", "no Namespace has the labels"},
		"NoSelector":        {`{keep: [{}]}`, "NoMatch", "leave out"},
		"EmptySelector":     {`{keep: [{}], namespaceSelector: {}}`, "NoMatch", "leave out"},
		"DoesNotDecode":     {`{keep: everything}`, "NotUnderstood", "keeps nothing new"},
		"BadSelector":       {`{keep: [{}], namespaceSelector: {matchLabels: {"a b": c}}}`, "NotUnderstood", "keeps nothing new"},
		"BadPart":           {`{keep: [{}], retainFor: soon}`, "NotUnderstood", "The rest applies."},
	} {
		t.Run(name, func(t *testing.T) {
			var u unstructured.Unstructured
			if err := yaml.Unmarshal([]byte(`{apiVersion: keeper.dev/v1alpha1, kind: ClusterKeepPolicy, metadata: {name: p}, spec: `+c.spec+`}`), &u); err != nil {
				t.Fatal(err)
			}
			d, _ := digest(&u)
			status, _ := d.Value.(*Policy).Status(facts, Enforcement{Standing: enforce.Standing{Enforced: true}}, &Patience{})
			got := apimeta.FindStatusCondition(status.Conditions, meta.ReadyCondition)
			if got.Reason != c.reason || !strings.Contains(got.Message, c.says) || (got.Status == metav1.ConditionTrue) != (c.reason == "NoMatch") {
				t.Errorf("want %s with %q, got %+v", c.reason, c.says, got)
			}
		})
	}
}
