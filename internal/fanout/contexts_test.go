package fanout_test

import (
	"strings"
	"testing"

	"keeper.dev/keeper/internal/fanout"
)

func TestChoose(t *testing.T) {
	available := []string{"prod-eu", "prod-us", "dev", "arn:aws:eks:eu-west-1:1:cluster/prod", "a,b", "odd[1]"}
	for name, c := range map[string]struct {
		values    []string
		want, err string
	}{
		"NamesAndGlobs":      {values: []string{"prod-*, dev\r\n", "prod-eu"}, want: "dev prod-eu prod-us"},
		"AStarOverASlash":    {values: []string{"arn:*"}, want: "arn:aws:eks:eu-west-1:1:cluster/prod"},
		"ANameComesFirst":    {values: []string{"a,b", "odd[1]"}, want: "a,b odd[1]"},
		"OneMatchesNothing":  {values: []string{"dev,staging-*"}, err: `no context matches "staging-*"`},
		"AnotherCase":        {values: []string{"Dev"}, err: "did you mean dev?"},
		"AnUnsetVariable":    {values: []string{""}, err: "empty name"},
		"AGlobThatIsNotDone": {values: []string{"prod-["}, err: "valid glob"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := fanout.Choose(available, c.values)
			if strings.Join(got, " ") != c.want || (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
				t.Errorf("got %q and %v, want %q and %q", got, err, c.want, c.err)
			}
		})
	}
}

func TestInContext(t *testing.T) {
	for text, want := range map[string]string{
		"kubectl delete pvc/data -n shop":        "kubectl --context 'my $edge' delete pvc/data -n shop",
		"To finish it run: helm uninstall db":    "To finish it run: helm --kube-context 'my $edge' uninstall db",
		"Keeper has no part in what helm keeps.": "Keeper has no part in what helm keeps.",
	} {
		if fanout.InContext("my $edge", &text); text != want {
			t.Errorf("got %q, want %q", text, want)
		}
	}
}
