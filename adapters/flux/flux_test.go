package flux

import (
	"errors"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/google/go-cmp/cmp"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
)

type changes = []func(*scene)

type decision struct {
	reason string
	scene  changes
	want   effects
}

func checkDecisions(t *testing.T, decisions map[string]decision) {
	t.Helper()
	for name, d := range decisions {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(d.want, newScene(d.scene...).plan(t)); diff != "" {
				t.Errorf("%s\n-want +got:\n%s", d.reason, diff)
			}
		})
	}
}

func unreadable(s *scene) { s.unreadable = errors.New("forbidden") }
func suspended(s *scene)  { s.hr.Spec.Suspend = true }

func TestNeverAnEarlySeal(t *testing.T) {
	tags := effects{Tags: true}
	checkDecisions(t, map[string]decision{
		"Deployed":  {"Flux would answer a seal with an upgrade.", nil, tags},
		"Failed":    {"Flux checks a failed record too.", changes{func(s *scene) { s.record.Status = "failed" }}, tags},
		"Suspended": {"Flux checks the record when it resumes.", changes{suspended}, tags},
		"Deleted":   {"Flux may still be in a pass that began before the deletion.", changes{deleted}, tags},
		"Unseen":    {"The HelmRelease may be missing from the cache, or in another cluster.", changes{unseen}, tags},
		"Unreadable": {
			"The record alone shows that the release is Flux's.", changes{unreadable}, effects{Tags: true, Notice: "WishesUnknown"},
		},
		"LabelledEarly": {"No setting makes an early seal harmless.", changes{func(s *scene) {
			s.recordLabels = map[string]string{object.SealingKey: "early"}
		}}, tags},
	})
}

func TestWhatFollowsARefusal(t *testing.T) {
	var (
		retries  = effects{Tags: true, Seals: true, Nudges: true, Notice: "UninstallRetrying"}
		waits    = effects{Tags: true, Notice: "UninstallRetrying"}
		reports  = effects{Tags: true, Seals: true, Notice: "UninstallUnfinished"}
		finishes = effects{Tags: true, Removes: true, Nudges: true}
	)
	checkDecisions(t, map[string]decision{
		"Deleted":             {"Flux retries until it succeeds.", changes{refused, deleted}, retries},
		"DeletedAfterARemedy": {"The deletion is retried, though the remediation was not.", changes{refused, remedyFailed, deleted}, retries},
		"ReleaseNameChanged":  {"Flux retries before it installs.", changes{refused, func(s *scene) { s.hr.Spec.ReleaseName = "new" }}, retries},
		"StorageChanged":      {"Flux retries before it installs.", changes{refused, func(s *scene) { s.hr.Spec.StorageNamespace = "new" }}, retries},
		"ChartNameChanged": {"Only the condition shows that Flux will retry.", changes{refused, func(s *scene) {
			conditions.MarkFalse(s.hr, helmv2.ReleasedCondition, helmv2.UninstallFailedReason, "")
		}}, retries},
		"DeletedAndUnderWay": {
			"A nudge now would only repeat the hooks.", changes{begun, deleted}, effects{Tags: true, Seals: true, Notice: "UninstallRetrying"},
		},

		"Working": {"A seal would spoil a remediation, and this may be one.", changes{refused, working}, waits},
		"HistoryLags": {"Flux has written its conditions, and not yet its history.", changes{refused, remedyFailed, func(s *scene) {
			s.hr.Status.History[0].Status = "failed"
		}}, waits},
		"Unreadable": {"Unknown is not absent.", changes{refused, unreadable}, waits},

		"Remediation":          {"Flux never retries it.", changes{refused, remedyFailed}, finishes},
		"RemediationRevisited": {"Each later pass fails on the record.", changes{refused, remedyFailed, working}, finishes},
		"RemediationWithHooks": {"Nobody would ever run them.", changes{refused, remedyFailed, func(s *scene) {
			s.record.Content.Hooks.PostDelete = true
		}}, finishes},
		"RemediationWithHistory": {"It was asked for.", changes{refused, remedyFailed, func(s *scene) {
			s.hr.Spec.Uninstall = &helmv2.Uninstall{KeepHistory: true}
		}}, effects{Tags: true, LeavesHistory: true, Nudges: true}},
		"RemediationWithAnotherObjectLeft": {
			"It may have been read just before Helm deleted it, and Flux would answer a seal with an upgrade.",
			changes{begun, remedyFailed}, effects{Tags: true, Notice: "UninstallUnderWay"},
		},
		"RemediationWithNothingKept": {"The failure is not Keeper's.", changes{refused, remedyFailed, func(s *scene) {
			delete(s.objects[claim].Annotations, object.KeepKey)
		}}, effects{}},
		"RemediationOfAnOlderRevision": {"Someone else has made this one.", changes{refused, remedyFailed, func(s *scene) { s.record.Revision = 2 }}, reports},
		"RemediationSuspended":         {"A person has taken charge.", changes{refused, remedyFailed, suspended}, reports},

		"ByHand":              {"Flux did not begin it.", changes{refused}, reports},
		"ByHandAndNoHistory":  {"Flux is trying to upgrade, not to uninstall.", changes{refused, working, func(s *scene) { s.hr.Status.History = nil }}, reports},
		"DeletedButSuspended": {"Flux uninstalls nothing then.", changes{refused, deleted, suspended}, reports},

		"Unseen": {"A Flux elsewhere may never retry, and takes missing records for success.", changes{refused, unseen}, effects{Tags: true, Removes: true}},
		"UnseenWithHooksDue": {"Removing the records would skip them.", changes{refused, unseen, func(s *scene) {
			s.record.Content.Hooks.PostDelete = true
		}}, reports},
		"NamesakeInstallsElsewhere": {"That HelmRelease says nothing of this cluster.", changes{refused, deleted, func(s *scene) {
			s.hr.Spec.KubeConfig = &meta.KubeConfigReference{}
		}}, effects{Tags: true, Removes: true}},
	})
}

func TestForgedLabels(t *testing.T) {
	inTenant := func(s *scene) { s.key.Namespace = "tenant" }
	checkDecisions(t, map[string]decision{
		"StoredElsewhere": {"The HelmRelease accounts for a record outside its target.", changes{inTenant, func(s *scene) {
			s.hr.Spec.StorageNamespace, s.hr.Status.StorageNamespace = "tenant", "tenant"
		}}, effects{Tags: true}},
		"AnothersHelmRelease":        {"It does not store its records there.", changes{inTenant}, effects{}},
		"AnothersDeletedHelmRelease": {"A forgery can have itself removed, and no more.", changes{inTenant, refused, deleted}, effects{Removes: true}},
		"NoSuchHelmRelease":          {"Labels vouch only for a record beside the HelmRelease that they name.", changes{inTenant, unseen}, effects{}},
		"OwnHelmRelease": {"The objects' labels name another.", changes{inTenant, func(s *scene) {
			s.hr.Namespace, s.hr.Spec.TargetNamespace, s.hr.Spec.ReleaseName, s.hr.Status.StorageNamespace = "tenant", "shop", "db", "tenant"
			s.record.Content.SharedLabels = labelsOf(object.NewRef(Kind, "tenant", "db"))
		}}, effects{}},
		"AnotherReleaseBesideIt": {"Flux is not nudged for a release that it does not have.", changes{refused, deleted, func(s *scene) {
			s.key.Name = "forged"
		}}, effects{Removes: true}},
	})
}

func TestALabelOnOneObjectDoesNotMakeAReleaseFluxs(t *testing.T) {
	s := newScene(func(s *scene) { s.record.Content.SharedLabels = nil })
	if parent := (HelmReleases{}).Parent(t.Context(), s, s.snapshot()); parent != nil {
		t.Errorf("a release whose record lacks Flux's labels has the parent %+v", parent)
	}
}

func TestWhatAMoveLeavesBehindStaysTheReleases(t *testing.T) {
	moved := func(s *scene) {
		s.hr.Spec.ReleaseName, s.hr.Spec.TargetNamespace, s.record.Content.Namespace = "db", "new", "new"
		s.record.Content.Documents = []manifest.Document{{Ref: object.NewRef(object.ClaimKind, "new", claim.Name)}}
	}
	checkDecisions(t, map[string]decision{
		"BesideItsRecords": {"No other release would ever take its tag back.", changes{moved}, effects{Tags: true}},
	})
}

func TestOnlyAHelmReleaseThatWasSeenCanHaveLeft(t *testing.T) {
	for _, seenBefore := range []bool{true, false} {
		s := newScene(unseen)
		snapshot := s.snapshot()
		if seenBefore {
			snapshot.Retention = &v1alpha1.Retention{Spec: v1alpha1.RetentionSpec{Parent: new(object.NewRef(Kind, "shop", "db"))}}
		}
		// One in another cluster is never seen, and a policy's keep has to lapse there too.
		if leaving := (HelmReleases{}).Parent(t.Context(), s, snapshot).Leaving; leaving != seenBefore {
			t.Errorf("seen before: %t, leaving: %t", seenBefore, leaving)
		}
	}
}
