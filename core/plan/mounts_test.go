package plan_test

import (
	"slices"
	"testing"
	"time"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

func TestClaimNotMounted(t *testing.T) {
	other := object.NewRef(object.ClaimKind, "shop", "other")
	// dropped is revision 2, of an hour ago, which has a claim of the given age in place of the kept one of a day ago.
	dropped := func(age time.Duration) change {
		return func(s *scene) {
			s.live[claim].CreationTimestamp = *ago(24 * time.Hour)
			s.Records = append(s.Records, helm.Record{
				Object: &object.Object{Created: *ago(time.Hour)}, Revision: 2, Status: record.StatusDeployed,
				Content: &helm.Content{Namespace: "shop", Documents: []manifest.Document{{Ref: secret}, {Ref: other}}},
			})
			s.Successor = &app.Successor{Content: s.AsApp().Revisions[1].Content, Claims: []*object.Object{{Ref: other, Created: *ago(age)}}}
		}
	}
	trimmed := func(s *scene) { s.Records = s.Records[1:]; s.Head().Object.Created = *ago(0) }
	resembles := func(age time.Duration) change {
		return all(removed, parent(func(p *helm.Parent) { p.SuccessorSince = ago(age).Time }))
	}
	for name, tc := range map[string]struct {
		reason string
		scene  change
		want   bool
	}{
		"Replaced": {"The upgrade has brought a new claim.", dropped(time.Hour), true},
		"Dropped":  {"Nothing has taken its place.", all(dropped(time.Hour), func(s *scene) { s.Successor.Claims = nil }), false},
		"OneOfTwo": {"The app had the other claim before.", dropped(2 * time.Hour), false},
		"InTheSameSecond": {"The last revision shows that it had both.", all(dropped(time.Hour), func(s *scene) {
			s.Records[0].Content.Documents = append(s.Records[0].Content.Documents, manifest.Document{Ref: other})
		}), false},
		"Repaired": {"The app is back on an older claim.", all(dropped(48*time.Hour), removed), false},
		"StillMounted": {"The chart points at it.", all(dropped(time.Hour), func(s *scene) {
			s.Content().Documents[0].Pods = &object.Pods{Claims: []string{claim.Name}}
			s.Successor.Content = s.AsApp().Revisions[1].Content
		}), false},
		"HistoryTrimmed": {"The Retention remembers when the claim was dropped.", all(dropped(time.Hour), trimmed,
			remembered(func(spec *v1alpha1.RetentionSpec) { spec.Kept[0].DroppedAt = ago(time.Hour) })), true},
		"Retired":    {"The change is meant.", all(dropped(time.Hour), written("kubectl-annotate", claim, object.RetiredKey, "true")), false},
		"NewParent":  {"It has come since the claim.", all(dropped(time.Hour), resembles(time.Hour)), true},
		"SideBySide": {"The other parent is as old as the claim.", all(dropped(time.Hour), resembles(24*time.Hour)), false},
	} {
		t.Run(name, func(t *testing.T) {
			notices := plan.New(snapshot(held, tc.scene)).Report.Notices
			stalls := slices.ContainsFunc(notices, func(n app.Notice) bool { return n.Reason == "ClaimNotMounted" && n.Level == app.Stalled })
			if stalls != tc.want {
				t.Errorf("%s Got %+v", tc.reason, notices)
			}
		})
	}
}

func TestAStoredCommaIsNoRequestToClearLeaks(t *testing.T) {
	s := snapshot(held, parent(func(p *helm.Parent) { p.Leaving = true }), remembered(func(spec *v1alpha1.RetentionSpec) { spec.ClearLeaks = "," }))
	if !slices.ContainsFunc(plan.New(s).Actions, func(action plan.Action) bool {
		remember, ok := action.(plan.Remember)
		return ok && remember.Spec.ClearLeaks == "" && len(remember.Spec.Kept) > 0
	}) {
		t.Error("the Retention keeps its comma")
	}
}
