package app_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

func TestWhatARuleMakesOfItsEntries(t *testing.T) {
	asTyped := func(typed string) (schema.GroupKind, error) { return schema.GroupKind{Kind: typed}, nil }
	for name, c := range map[string]struct {
		reason, spec, problem string
		passedOver            bool
	}{
		"All":            {reason: "The kind all is every kind.", spec: `{keep: [{kind: " All"}]}`},
		"AllOfAName":     {reason: "The name still narrows it.", spec: `{keep: [{kind: all, name: other}]}`, passedOver: true},
		"Excepted":       {reason: "A selector with labels excepts.", spec: `{keep: [{}], except: [{selector: {matchLabels: {tier: db}}}]}`, passedOver: true},
		"PrunedSelector": {reason: "It must not except everything.", spec: `{keep: [{}], except: [{selector: {tier: cache}}]}`, problem: "matchLabels"},
		"PrunedWithKind": {reason: "Nor a whole kind.", spec: `{keep: [{}], except: [{kind: Secret, selector: {tier: cache}}]}`, problem: "matchLabels"},
		"PrunedEntry":    {reason: "A misspelled field leaves an empty entry.", spec: `{keep: [{}], except: [{kinds: Job}]}`, problem: "empty"},
		"PrunedKeep":     {reason: "In keep it errs on the safe side.", spec: `{keep: [{selector: {tier: cache}}]}`},
		"Days":           {reason: "A time limit takes days.", spec: `{keep: [{}], retainFor: 30d}`},
		"Overflow":       {reason: "The rest applies.", spec: `{keep: [{}], retainFor: 999999h999999h999999h}`, problem: "retainFor"},
	} {
		var spec v1alpha1.KeepPolicySpec
		if err := yaml.Unmarshal([]byte(c.spec), &spec); err != nil {
			t.Fatal(err)
		}
		rule, problems := app.NewRule(spec, asTyped)
		if got := rule.Matches(object.NewRef(object.SecretKind, "shop", "db"), map[string]string{"tier": "db"}); got == c.passedOver {
			t.Errorf("%s: %s Matches = %v", name, c.reason, got)
		}
		if rule.Incomplete != (c.problem != "") || rule.Incomplete && !strings.Contains(problems[0].Error(), c.problem) {
			t.Errorf("%s: %s The problems are %v, want %q", name, c.reason, problems, c.problem)
		}
	}
}

func TestWhichReleasesARuleIsAbout(t *testing.T) {
	for patterns, want := range map[string]string{"*,!pr-*": "db prod", "*, ! PR-?": "db pr-10 prod", "!pr-*": "db prod", "pr*,!pr-1": "pr-10 prod", "db": "db"} {
		rule, _ := app.NewRule(v1alpha1.KeepPolicySpec{Releases: strings.Split(patterns, ",")}, nil)
		covered := slices.DeleteFunc([]string{"db", "pr-1", "pr-10", "prod"}, func(name string) bool { return !rule.CoversApp(object.AppKey{Name: name}) })
		if got := strings.Join(covered, " "); got != want {
			t.Errorf("%s: got %q, want %q", patterns, got, want)
		}
	}
}

func TestTheKindAllIsEverything(t *testing.T) {
	if !app.Everything([]v1alpha1.ObjectSelector{{Kind: "all"}}) || app.Everything(app.ParseSelectors("all/db-*")) {
		t.Error("want the kind all to be everything, unless it has a name")
	}
}
