package record_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	helm "helm.sh/helm/v4/pkg/release/v1"

	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/object"
)

var leftovers = []object.Ref{object.NewRef(object.SecretKind, "shop", "db-v1"), object.NewRef(object.SecretKind, "shop", "db-v2")}

func TestLeftoversAreUndoneByteForByte(t *testing.T) {
	records := map[string]string{"NoHooks": opening + `,"manifest":` + quote(claim) + `,"version":3}`}
	for name, shape := range shapes {
		records[name] = fill(shape.json, claim, "post-delete")
	}
	for name, data := range records {
		t.Run(name, func(t *testing.T) {
			before := must(record.Decode(pack(data)))
			edited := must(record.Decode(must(before.Encode(sealed, record.Disarm{Post: true}, leftovers...))))
			if diff := cmp.Diff(leftovers, edited.Leftovers()); diff != "" {
				t.Errorf("the leftovers (-want +got):\n%s", diff)
			}
			if len(edited.Hooks) != len(before.Hooks) || len(edited.Manifest.Entries()) != 1 {
				t.Errorf("a leftover counts as the chart's: %v, %v", edited.Hooks, edited.Manifest.Entries())
			}
			fewer := must(record.Decode(must(edited.Encode(sealed, record.Disarm{}, leftovers[1]))))
			if diff := cmp.Diff(leftovers[1:], fewer.Leftovers()); diff != "" {
				t.Errorf("the leftovers after one has gone (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(data, unpack(must(fewer.Encode(nil, record.Disarm{})))); diff != "" {
				t.Errorf("undoing the edits (-want +got):\n%s", diff)
			}
		})
	}
}

func TestHelmRunsTheHookOfALeftover(t *testing.T) {
	for name, chartHooks := range map[string][]*helm.Hook{"NoHooks": nil, "Hooks": {{Name: "drain", Events: []helm.HookEvent{helm.HookPostDelete}}}} {
		t.Run(name, func(t *testing.T) {
			release := must(helmReads(pack(fill(shapes["Helm4"].json, claim, "test"))))
			release.Hooks = chartHooks
			original := helmWrites(release)
			got := must(helmReads(must(must(record.Decode(original)).Encode(nil, record.Disarm{Post: true}, leftovers[0]))))
			hook := got.Hooks[len(chartHooks)]
			want := &helm.Hook{
				Name: "db-v1", Kind: "Secret", Path: "keeper.dev/leftover/shop",
				Events:         []helm.HookEvent{helm.HookPreRollback, helm.HookPostRollback, helm.HookPostDelete},
				DeletePolicies: []helm.HookDeletePolicy{helm.HookBeforeHookCreation, helm.HookSucceeded},
			}
			if diff := cmp.Diff(want, hook, cmpopts.IgnoreFields(helm.Hook{}, "Manifest")); diff != "" {
				t.Errorf("the hook (-want +got):\n%s", diff)
			}

			hook.LastRun.Phase = helm.HookPhaseSucceeded
			if undone := must(must(record.Decode(helmWrites(got))).Encode(nil, record.Disarm{})); !slices.Equal(undone, original) {
				t.Errorf("after Helm has stored the record anew, undoing gives %s", unpack(undone))
			}
		})
	}
}
