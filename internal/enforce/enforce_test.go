package enforce

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/kinds"
)

func rule(namespace, name, pattern string) *guard.Rule {
	r, _ := app.NewRule(v1alpha1.KeepPolicySpec{Keep: []v1alpha1.ObjectSelector{{Kind: "pvc", Name: pattern}}},
		func(string) (schema.GroupKind, error) { return object.ClaimKind, nil })
	r.Reason, r.Source, r.Namespace = app.ReasonPolicy, namespace+"/"+name, namespace
	return guard.NewRule(r, &kinds.Table{})
}

func TestWhichRulesGetRoom(t *testing.T) {
	filled := func(namespaces, each int) (rules []*guard.Rule) {
		for i := range namespaces * each {
			rules = append(rules, rule(fmt.Sprint("ns-", i/each), fmt.Sprint(i%each), "*"))
		}
		return rules
	}
	for why, tc := range map[string]struct {
		there   []*guard.Rule
		asked   *guard.Rule
		refusal string
	}{
		"A namespace is full.":                       {filled(1, mostPoliciesInNamespace), rule("ns-0", "new", "*"), "a namespace has room"},
		"That leaves the others their room.":         {filled(1, mostPoliciesInNamespace), rule("other", "new", "*"), ""},
		"An edit needs no second place.":             {filled(1, mostPoliciesInNamespace), rule("ns-0", "0", "data-*"), ""},
		"The cluster is full.":                       {filled(mostPolicies, 1), rule("other", "new", "*"), "the cluster has room"},
		"One rule is too large.":                     {nil, rule("ns-0", "new", strings.Repeat("a", mostBytesInPolicy)), "larger than"},
		"A rule that has yet to go takes its bytes.": {[]*guard.Rule{rule("a", "p", strings.Repeat("a", 9000))}, rule("a", "p", strings.Repeat("b", 9000)), "a namespace has room"},
	} {
		refused := map[string]string{}
		got := admit(setOf(tc.there), []*guard.Rule{tc.asked}, refused)
		if admitted := got[tc.asked.ID] != nil; admitted != (tc.refusal == "") || !strings.Contains(refused[tc.asked.ID], tc.refusal) {
			t.Errorf("%s It is admitted: %t; the refusal is %q", why, admitted, refused[tc.asked.ID])
		}
		for _, there := range tc.there {
			if got[there.ID] == nil {
				t.Errorf("%s %s has lost its place", why, there.Source)
			}
		}
	}
}

func TestTheRegisterKeepsWhatIsThereAndOtherShardsParts(t *testing.T) {
	entries := func(from, count int) (all []string) {
		for i := range count {
			all = append(all, fmt.Sprintf("%012x", from+i))
		}
		return all
	}
	greedy, modest, gone := appKey("a/greedy"), appKey("b/modest"), appKey("c/gone")
	last := entries(5000, 1)
	stored := newVersion(guard.Register{Apps: map[string]string{greedy.String(): last[0], gone.String(): entries(6000, 1)[0], "elsewhere/db": entries(7000, 1)[0]}})
	r := &Register{asked: map[object.AppKey]*request{
		greedy: {entries: append(entries(0, 2*mostEntriesInNamespace), last...)}, modest: {entries: entries(8000, 2)}, gone: {},
	}}
	next := r.next(stored)
	if got := next.of(greedy); len(got) != mostEntriesInNamespace || !next.entries.Has(last[0]) || !r.asked[greedy].noRoom {
		t.Errorf("the namespace that is full has %d entries; it has its old one: %t", len(got), next.entries.Has(last[0]))
	}
	if len(next.of(modest)) != 2 || r.asked[modest].noRoom || len(next.of(gone)) != 0 || next.Apps["elsewhere/db"] == "" {
		t.Errorf("the others have %v, %v and %q", next.of(modest), next.of(gone), next.Apps["elsewhere/db"])
	}
}
