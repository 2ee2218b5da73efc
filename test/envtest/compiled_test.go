package envtest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/kinds"
	"keeper.dev/keeper/test/internal/world"
)

func (s *sampler) labelSelector() *metav1.LabelSelector {
	expression := func(op metav1.LabelSelectorOperator, values ...string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "tier", Operator: op, Values: values}}}
	}
	return oneOf(s, &metav1.LabelSelector{MatchLabels: map[string]string{"tier": oneOf(s, "live", ""), sampleLabel: s.NS}},
		expression(metav1.LabelSelectorOpIn, "live", "test"), expression(metav1.LabelSelectorOpNotIn, "test", ""),
		expression(metav1.LabelSelectorOpExists), expression(metav1.LabelSelectorOpDoesNotExist))
}

func (s *sampler) objectSelector() (entry v1alpha1.ObjectSelector) {
	entry.Kind = oneOf(s, "", "pvc", "pvc", "cm", "clusterrole", "namespace", "pv", "endpoints")
	if s.chance(50) {
		entry.Name = oneOf(s, "*1*", "*2?", "STORY-*3", "*-cache", "*"+oneOf(s, oddTexts[1:]...), "*"+oneOf(s, oddTexts[1:]...)+"*")
	}
	if s.chance(30) {
		entry.Selector = s.labelSelector()
	}
	return entry
}

// rule makes a random policy; a KeepPolicy if it is given a namespace.
func (s *sampler) rule(table *kinds.Table, source, namespace string) *guard.Rule {
	spec := v1alpha1.KeepPolicySpec{Keep: []v1alpha1.ObjectSelector{s.objectSelector()}, Reason: "why" + oneOf(s, oddTexts...) + oneOf(s, "", "\nnot")}
	if s.chance(30) {
		spec.Keep = append(spec.Keep, s.objectSelector())
	}
	if s.chance(30) {
		spec.Except = append(spec.Except, s.objectSelector())
	}
	if s.chance(25) {
		spec.Releases = oneOf(s, []string{"*"}, []string{"*", "!DB*"}, []string{"!w*"}, []string{"db"}, []string{"DB-?", "w*"}, []string{oneOf(s, oddTexts[1:]...), "db"})
	}
	if s.chance(40) {
		spec.RetainFor = "1h"
	}
	rule, _ := app.NewRule(spec, table.ResolveKind) // an empty entry of except is left out
	rule.Reason, rule.Source, rule.Namespace, rule.Locked = app.ReasonPolicy, source, namespace, namespace == "" && s.chance(30)
	if namespace == "" && s.chance(40) {
		var err error
		rule.Namespaces, err = metav1.LabelSelectorAsSelector(s.labelSelector())
		s.Check(err)
	}
	return guard.NewRule(rule, table)
}

// ruleSet is the content of one compiled admission policy.
type ruleSet struct {
	rules    []*guard.Rule
	settings object.Settings
}

func TestTheCompiledRulesAndThePlannerAgree(t *testing.T) {
	t.Parallel()
	s := worlds.Bare.Story(t)
	samples, g, count := newSampler(s, rand.New(rand.NewPCG(3, 4))), newGuards(s), world.Rounds(300, 1000)
	samples.oddNames = true
	connected, err := cluster.Connect(s.Config, adapters.All())
	s.Check(err)

	// A rule for the probe alone shows when each policy is in force.
	probe := samples.blank(configMapKind, s.NS, "probe")
	s.Check(s.Client.Create(s.Context(), probe))
	forProbe, _ := app.NewRule(v1alpha1.KeepPolicySpec{Keep: []v1alpha1.ObjectSelector{{Kind: "cm", Name: "probe"}}}, connected.Kinds().ResolveKind)
	forProbe.Reason, forProbe.Source = app.ReasonPolicy, "probe"

	sets, sources := map[string]ruleSet{}, []string{"left behind"}
	for i, size := range []int{1, 2, 2, 3, 4, 6, 12, 45} {
		name, set, compiledAs, first := fmt.Sprint("set", i), ruleSet{}, guard.ClusterRulesName, forProbe
		if i == 4 {
			set.settings = object.Settings{Include: append(slices.Clone(samples.namespaces[:9]), s.NS), Exclude: samples.namespaces[7:10]}
		}
		if i == 7 {
			compiledAs, first.Namespace = guard.NamespaceRulesName, s.NS
		}
		set.rules = append(set.rules, guard.NewRule(first, connected.Kinds()))
		for n := range size {
			namespace := ""
			if first.Namespace != "" {
				namespace = oneOf(samples, samples.namespaces[:10]...)
			}
			sources = append(sources, fmt.Sprintf("Policy %d.", n))
			set.rules = append(set.rules, samples.rule(connected.Kinds(), sources[len(sources)-1], namespace))
		}
		compiled := guard.CompileRules(compiledAs, set.rules, adapters.All().Vocabulary, set.settings, "1")
		compiled.Name = s.NS + "-" + name
		s.Check(s.Client.Create(s.Context(), compiled))
		g.bind(name)
		// The controller goes by what it reads back, after the policies have gone.
		stored := guard.DecodeRules(compiled.Annotations[guard.ContentKey])
		if len(stored) != len(set.rules) {
			t.Fatalf("of %d rules, %d are read back", len(set.rules), len(stored))
		}
		sets[name], sets[name+" as stored"] = set, ruleSet{stored, set.settings}
	}
	s.Eventually(func() error {
		if len(g.objecting(probe)) < len(sets)/2 {
			return errors.New("not every policy is in force")
		}
		return nil
	})

	namespaces, outcomes := map[string]*object.Object{}, map[string]int{}
	for i := range count {
		u := samples.create(i)
		if samples.chance(25) {
			ended := strings.Join([]string{oneOf(samples, string(u.GetUID()), string(u.GetUID()), "another"), oneOf(samples, sources[:6]...), oneOf(samples, sources[:6]...)}, ",")
			s.Check(s.Client.Patch(s.Context(), u, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, object.EndedKey, ended))))
		}
		o := adapters.All().Digest(u.GroupVersionKind().GroupKind(), u)
		if o.Ref.GroupKind() == object.NamespaceKind {
			namespaces[o.Ref.Name] = o
		}
		objecting := g.objecting(u)
		for name, set := range sets {
			guarding := slices.DeleteFunc(slices.Clone(set.rules), func(r *guard.Rule) bool { return !r.Guards(set.settings, o, namespaces[o.Ref.Namespace]) })
			at := slices.Index(objecting, strings.TrimSuffix(name, " as stored"))
			if at >= 0 != (len(guarding) > 0) {
				t.Fatalf("in %s, the API server refuses: %t; the planner has %d rules for:\n%s", name, at >= 0, len(guarding), metadataOf(s, u))
			}
			if outcomes[fmt.Sprint("refused: ", at >= 0)]++; at < 0 {
				continue
			}
			locked := slices.ContainsFunc(guarding, func(r *guard.Rule) bool { return r.Locked })
			named := slices.ContainsFunc(guarding, func(r *guard.Rule) bool { return strings.Contains(g.warnings[at], " is kept by "+r.Source+" (why") })
			if outcomes[fmt.Sprint("locked: ", locked)]++; !named || locked != strings.Contains(g.warnings[at], "is locked") {
				t.Fatalf("in %s, the refusal of %s names the wrong policy: %s", name, o.Ref, g.warnings[at])
			}
		}
	}
	t.Logf("of %d objects under %d sets of rules: %v", count, len(sets), outcomes)
	for _, outcome := range []string{"refused: true", "refused: false", "locked: true", "locked: false"} {
		if outcomes[outcome] < count/5 {
			t.Errorf("%q is hardly tested: %v", outcome, outcomes)
		}
	}
	g.removeClaims(samples)
}

func metadataOf(s *world.Story, u *unstructured.Unstructured) []byte {
	metadata, err := yaml.Marshal(u.Object["metadata"])
	s.Check(err)
	return append([]byte(u.GetKind()+"\n"), metadata...)
}
