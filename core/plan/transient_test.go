package plan_test

import (
	"testing"

	"keeper.dev/keeper/core/object"
)

func TestRulesAndHookClaims(t *testing.T) {
	hook := func(events, deletion string) change {
		return all(policyAsks, written("helm", claim, object.HookKey, events), written("helm", claim, object.HookDeleteKey, deletion))
	}
	kept := []string{"Kept data", "record: seal data", "remember: data"}
	checkPlans(t, map[string]planCase{
		"Install":   {"It holds the app's data.", hook("pre-install", ""), kept},
		"Upgrade":   {"A failed upgrade is better than a lost volume.", hook("pre-install,pre-upgrade", "before-hook-creation"), kept},
		"Succeeded": {"Helm deletes it straight away.", hook("pre-upgrade", "hook-failed, Hook-Succeeded"), nil},
		"Test":      {"Each test makes it anew.", hook("Test, test-success", ""), nil},
		"AlsoTest":  {"The install's claim may hold data.", hook("test,pre-install", ""), kept},
		"Marked":    {"A mark is about this very claim.", all(hook("test", ""), marked(claim)), kept},
	})
}
