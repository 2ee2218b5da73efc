package policy

import (
	"strings"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/kinds"
)

func TestAPolicySaysHowFarItApplies(t *testing.T) {
	facts := Facts{Kinds: &kinds.Table{}, Settings: object.Settings{Exclude: []string{"shop"}}, LeftOut: []*object.Object{
		adapters.All().Digest(object.NamespaceKind, &metav1.ObjectMeta{Name: "shop", Labels: map[string]string{"tier": "live"}}),
	}}
	for name, c := range map[string]struct{ spec, reason, says string }{
		"SelectsOneLeftOut": {`{keep: [{}], namespaceSelector: {matchLabels: {tier: live}}}`, app.ReasonNotCovered, "this policy in shop"},
		"SelectsOthers":     {`{keep: [{}], namespaceSelector: {matchLabels: {tier: test}}}`, "NoMatch", "matches it."},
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
			status, _ := d.Value.(*Policy).Status(facts)
			got := apimeta.FindStatusCondition(status.Conditions, meta.ReadyCondition)
			if got.Reason != c.reason || !strings.Contains(got.Message, c.says) || (got.Status == metav1.ConditionTrue) != (c.reason == "NoMatch") {
				t.Errorf("want %s with %q, got %+v", c.reason, c.says, got)
			}
		})
	}
}
