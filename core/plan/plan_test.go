package plan_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/adapters/fleet"
	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

type planCase struct {
	reason string
	seen   change
	want   []string
}

func checkPlans(t *testing.T, cases map[string]planCase) {
	t.Helper()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s := snapshot(tc.seen)
			if diff := cmp.Diff(tc.want, spell(s, plan.New(s))); diff != "" {
				t.Errorf("%s\n(-want +got):\n%s", tc.reason, diff)
			}
		})
	}
}

func TestMarks(t *testing.T) {
	checkPlans(t, map[string]planCase{
		"NothingAsked": {"Keeper is quiet.", all(), nil},
		"ChartKeeps":   {"Helm keeps it unaided.", chartKeeps(claim), nil},
		"Marked":       {"The tag comes first, since it protects.", marked(claim), []string{"Kept data", "record: seal data", "remember: data"}},
		"Held":         {"A second pass writes nothing.", held, nil},
		"Busy":         {"Helm is about to rewrite the record.", all(marked(claim), status("pending-upgrade")), []string{"Kept data", "remember: data"}},
		"Late":         {"A tool that checks the record would upgrade.", all(marked(claim), checking(helm.DenialRetry)), []string{"Kept data", "remember: data"}},
		"Unmarked": {"The record goes first, and the tag last.", all(tagged(claim, ""), sealed(claim), inRetention(claim, []v1alpha1.Mark{userMark})),
			[]string{"record:", "remember:", "TakenBack data"}},
		"Replaced": {"A replacement takes the tag with the mark.", all(sealed(claim), inRetention(claim, []v1alpha1.Mark{userMark})),
			[]string{"Repaired data", "Kept data"}},
		"TakenOverByForce": {"Only the old release remembers the mark, and its seal has to stay.",
			all(sealed(claim), inRetention(claim, []v1alpha1.Mark{userMark}), written("helm", claim, object.ReleaseNameKey, "next")),
			[]string{"Repaired data", "remember:"}},
		"ReplacedWithoutHelms": {"kubectl replace can take Helm's annotations too.", all(sealed(claim), inRetention(claim, []v1alpha1.Mark{userMark}), exists(claim)),
			[]string{"Repaired data", "Kept data"}},
		"RetaggedByAnother": {"A dependency's fresh tag does not hide that the mark was wiped.",
			all(sealed(claim), tagged(claim, object.KeptForDependents), inRetention(claim, []v1alpha1.Mark{userMark})), []string{"Repaired data", "Kept data"}},
		"Namesake": {"A new object inherits no keep.", all(inRetention(claim, []v1alpha1.Mark{userMark}), func(s *scene) { s.live[claim].UID = "new" }),
			[]string{"remember:"}},
		"Restored":   {"A restored copy has a new UID and the tag.", all(held, func(s *scene) { s.live[claim].UID = "new" }), []string{"remember: data"}},
		"Unreadable": {"Unknown is not absent.", all(held, unreadable(claim)), nil},
		"AgainstChart": {"False wins over the chart, record first.", all(chartKeeps(claim), overruled(claim)),
			[]string{"record: release data", "remember:", "ChartKeepRemoved data"}},
		"Forged": {"An object of another release is sealed, and not touched.", all(marked(claim), written("helm", claim, object.ReleaseNameKey, "other")),
			[]string{"record: seal data"}},
		"Audit": {"Audit mode only reports.", all(marked(claim), func(s *scene) { s.Settings.Audit = true }), []string{"remember:"}},
	})
}

func TestTheRetentionStaysUntilOlderRevisionsAreUnsealed(t *testing.T) {
	for _, busy := range []string{"pending-upgrade", record.StatusUninstalling} {
		for _, wasSealed := range []bool{true, false} {
			old := helm.ReleaseOf(snapshot(map[bool]change{true: sealed(claim), false: all()}[wasSealed])).Records
			s := snapshot(status(busy), func(s *scene) { s.Records = append(old, s.Records...) })
			if planned := plan.New(s); (planned.Report != nil) != wasSealed {
				t.Errorf("%s, with an older revision that is sealed: %t: the report is %+v", busy, wasSealed, planned.Report)
			}
		}
	}
}

func TestDeniedUninstalls(t *testing.T) {
	denied := all(marked(claim), tagged(claim, ""), inRetention(claim, []v1alpha1.Mark{userMark}), status(record.StatusUninstalling))
	through := all(denied, absent(secret))
	hooks := func(h record.Hooks) change { return func(s *scene) { s.Head().Content.Hooks = h } }
	seal := []string{"record: seal data"}
	terminating := func(patience time.Duration) change {
		return all(denied, func(s *scene) {
			s.live[secret].DeletionTimestamp, s.Parent.Uninstall.WaitsUntil = ago(time.Minute), now.Add(patience)
		})
	}
	if due := plan.New(snapshot(terminating(time.Minute))).Due; !due.Equal(now.Add(time.Minute)) {
		t.Errorf("the next pass is due at %s, and not when the wait ends", due)
	}
	checkPlans(t, map[string]planCase{
		"Through":      {"Nobody retries, and only kept objects are left.", through, []string{"MarkUninstalled"}},
		"Terminating":  {"The next install would adopt it.", terminating(time.Minute), nil},
		"WaitedEnough": {"A finalizer must not wedge the release.", terminating(0), []string{"MarkUninstalled"}},
		"UnderWay":     {"Another object is still there.", denied, seal},
		"Unknown":      {"Another object may still be there.", all(denied, unreadable(secret)), seal},
		"NotDenied":    {"An uninstall that skips the object is Helm's business.", all(held, status(record.StatusUninstalling), absent(secret)), nil},
		"PostDelete":   {"Only Helm can run the hooks that are due.", all(through, hooks(record.Hooks{PostDelete: true})), seal},
		"History":      {"The parent wants its records.", all(through, parent(func(p *helm.Parent) { p.Uninstall.KeepHistory = true })), []string{"MarkUninstalled"}},
		"Retried":      {"The tool finishes by itself.", all(through, checking(helm.DenialRetry)), seal},
		"NotTheTools":  {"Records go only for an uninstall that the tool began.", all(through, checking(helm.DenialReport)), seal},
		"Undecided":    {"A seal would make the tool disown a remediation.", all(through, checking(helm.DenialWait)), nil},
		"HookHasRun": {"A pre-delete hook may not succeed twice.", all(through, checking(helm.DenialRetry), hooks(record.Hooks{PreDelete: true})),
			[]string{"record: seal data disarm {Pre:true Post:false}"}},
	})
}

func TestPolicies(t *testing.T) {
	takenBack := []string{"record:", "TakenBack data", "remember:"}
	week := &metav1.Duration{Duration: 168 * time.Hour}
	removedAgo := func(d time.Duration) change {
		return all(heldBy(v1alpha1.Cause{RetainFor: week}), removed, remembered(func(spec *v1alpha1.RetentionSpec) { spec.RemovedAt = ago(d) }))
	}
	lapsed := all(heldBy(v1alpha1.Cause{LapsingSince: ago(25 * time.Hour)}), lapseAfter(24*time.Hour))
	stays := []string{"remember: data"}
	checkPlans(t, map[string]planCase{
		"Selected":       {"A policy keeps like a mark.", policyAsks, []string{"Kept data", "record: seal data", "remember: data"}},
		"Overridden":     {"False wins over a policy.", all(policyAsks, overruled(claim)), []string{"remember:"}},
		"Deleted":        {"The keep outlasts its policy.", heldBy(v1alpha1.Cause{}), []string{"remember: data(lapsing)"}},
		"Lapsed":         {"The time that was set is up.", lapsed, takenBack},
		"Back":           {"The policy asks again in time.", all(lapsed, policyAsks), stays},
		"ReleaseWent":    {"One commit removed both.", all(lapsed, removed), stays},
		"ParentLeaving":  {"The release is about to go.", all(lapsed, parent(func(p *helm.Parent) { p.Leaving = true })), stays},
		"PolicyUnknown":  {"No keep lapses on a failed read.", all(lapsed, func(s *scene) { s.RulesUnknown = "forbidden" }), nil},
		"RetentionLost":  {"The tag stands in after a restore.", all(tagged(claim, policy), removed), stays},
		"Retained":       {"The time is not up.", removedAgo(167 * time.Hour), nil},
		"RetainedEnough": {"The time is up.", removedAgo(168 * time.Hour), []string{"TakenBack data", "remember:"}},
		"UntagRefused": {"The countdown must not start again.",
			all(removedAgo(168*time.Hour), unwritable(claim)), nil},
		"Whole": {"Delete hooks would stop a release that is kept whole.",
			all(remembered(func(spec *v1alpha1.RetentionSpec) { spec.Keep = []v1alpha1.ObjectSelector{{}} }),
				func(s *scene) { s.Head().Content.Hooks = record.Hooks{PreDelete: true, PostDelete: true} }),
			[]string{"record: disarm {Pre:true Post:true}"}},
	})
}

func TestAParentsRequestReplacesThatOfAFormerOne(t *testing.T) {
	former := v1alpha1.Cause{Reason: app.ReasonParent, Source: "HelmRelease shop/old"}
	present := v1alpha1.Cause{Reason: app.ReasonParent, Source: "HelmRelease shop/new"}
	s := snapshot(tagged(claim, former.Source), sealed(claim), inRetention(claim, nil, former), policyAsks, func(s *scene) {
		s.Parent.Name, s.Rules[0].Reason, s.Rules[0].Source = present.Source, present.Reason, present.Source
	})
	var got []v1alpha1.Cause
	for _, action := range plan.New(s).Actions {
		if remember, ok := action.(plan.Remember); ok {
			got = remember.Spec.Kept[0].Causes
		}
	}
	if diff := cmp.Diff([]v1alpha1.Cause{present}, got); diff != "" {
		t.Errorf("the causes (-want +got):\n%s", diff)
	}
}

func TestClearingLeaks(t *testing.T) {
	leaked := func(ref object.Ref) change {
		return all(listed(ref), chartKeeps(ref), func(s *scene) {
			s.Clearing.Asked, s.Parent.Leaked = true, func(*helm.Content) []object.Ref { return []object.Ref{ref} }
		})
	}
	askedOnce := all(leaked(owner), remembered(func(spec *v1alpha1.RetentionSpec) {
		spec.ClearLeaks, spec.Leaks = "true", []v1alpha1.RememberedKeep{{ObjectReference: owner, UID: "db"}}
	}), func(s *scene) { s.Clearing, s.LastClearing = app.Clearing{}, s.Clearing })
	cleared := all(askedOnce, document(owner, func(d *manifest.Document) { d.Edit.Unkeep = true }),
		func(s *scene) { delete(s.live[owner].Annotations, object.PolicyKey) })
	leaving := parent(func(p *helm.Parent) { p.Leaving = true })
	checkPlans(t, map[string]planCase{
		"Withdrawn":        {"The parent no longer asks.", cleared, []string{"Restored db", "record:", "remember:"}},
		"ParentGone":       {"It goes before its uninstall starts.", all(cleared, leaving), nil},
		"ParentUnreadable": {"It may still ask.", all(cleared, parent(func(p *helm.Parent) { p.Unreadable = "forbidden" })), nil},
		"MemoryAlone":      {"The parent may have changed its mind unseen.", all(askedOnce, leaving), nil},
		"AnyKind":          {"It holds no data.", leaked(owner), []string{"record: release db", "remember:", "ChartKeepRemoved db"}},
		"Namespace":        {"It would take the claims that clearing spares.", leaked(namespace), []string{"remember:"}},
	})
}

func TestDependenciesAndOwners(t *testing.T) {
	needs := func(ref object.Ref) change {
		return func(s *scene) { s.Needs = append(s.Needs, app.Need{Dependent: claim, Needed: ref}) }
	}
	deletesCRDs := func(value *bool) change {
		return all(listed(crd), chartKeeps(crd), parent(func(p *helm.Parent) { p.DeleteCRDs, p.Explain = value, fleet.Explain }))
	}
	checkPlans(t, map[string]planCase{
		"Namespace": {"It is kept, whoever made it.", all(held, exists(namespace), needs(namespace)), []string{"Kept shop"}},
		"HolderUntagged": {"The Namespace's own release would take the tag back at once.",
			all(policyAsks, sealed(claim), unwritable(claim), exists(namespace), needs(namespace)), []string{"remember:"}},
		"NothingHeld":   {"An object that is not kept needs nothing.", all(exists(namespace), needs(namespace)), nil},
		"LivingOwner":   {"It would put the reference back.", all(held, ownedBy(owner), exists(owner)), nil},
		"UnknownOwner":  {"Unknown is not deleted.", all(held, ownedBy(owner), exists(owner), unreadable(owner)), nil},
		"DeletedOwner":  {"The garbage collector would take it.", all(held, ownedBy(owner), absent(owner)), []string{"remember: data", "Detached data"}},
		"OptionUnseen":  {"Keeper guesses nothing.", deletesCRDs(nil), nil},
		"OptionApplied": {"The record first, the CRD second.", deletesCRDs(new(true)), []string{"record: release " + crd.Name, "remember:", "ChartKeepRemoved " + crd.Name}},
		"SparedObject": {"The chart's keep on the CRD is all that saves an object with Helm's keep.",
			all(deletesCRDs(new(true)), func(s *scene) { s.Objects[crd] = app.Lookup{Spared: &owner} }), []string{"remember:"}},
		"DependencyWins": {"A needed CRD stays despite the option.", all(held, deletesCRDs(new(true)), needs(crd)),
			[]string{"Kept " + crd.Name, "remember: data " + crd.Name}},
	})
}

func TestARequestForATaggedObjectIsNotTakenFromACache(t *testing.T) {
	if plan.New(snapshot(marked(claim))).Risky() {
		t.Error("a first keep is held up by fresh reads")
	}
	if !plan.New(snapshot(marked(claim), tagged(claim, ""), sealed(claim))).Risky() {
		t.Error("a stale cache could bring back a mark that was just removed")
	}
}
