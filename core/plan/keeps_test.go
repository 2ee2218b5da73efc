package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

func lapseAfter(d time.Duration) change {
	return func(s *scene) { s.Settings.LapseAfter = &metav1.Duration{Duration: d} }
}

func labelled(ref object.Ref, key, value string) change {
	return func(s *scene) { s.live[ref].Labels[key] = value }
}

// noticeReasons lists the reasons of a scene's notices.
func noticeReasons(seen change) (reasons []string) {
	if report := plan.New(snapshot(seen)).Report; report != nil {
		for _, n := range report.Notices {
			reasons = append(reasons, n.Reason)
		}
	}
	return reasons
}

func TestWhateverDoesNotSayNoKeeps(t *testing.T) {
	for value, want := range map[string]bool{
		"true": true, "yes": true, "1": true, "on": true, "": true, "ture": true, " TRUE\r\n": true, "nope": true,
		"false": false, "No": false, "0": false, "off": false, " False\r\n": false,
	} {
		for where, seen := range map[string]change{
			"annotation": written("kubectl-annotate", claim, object.KeepKey, value), "label": labelled(claim, object.KeepKey, value),
		} {
			if o := snapshot(seen).Objects[claim].Object; (object.Settings{}).Guards(o) != want || o.SaysNo() == want {
				t.Errorf("the %s %q does not give kept=%t", where, value, want)
			}
		}
	}
}

func TestOnlyTheToolThatWroteAMarkTakesItBack(t *testing.T) {
	chartSaysNo := written("helm", claim, object.KeepKey, "false")
	wasHeld := all(tagged(claim, ""), sealed(claim), inRetention(claim, []v1alpha1.Mark{userMark}))
	takenBack := []string{"record:", "remember:", "TakenBack data"}
	checkPlans(t, map[string]planCase{
		"ByKubectl": {"A second owner stops an applier from stripping it.", written("kubectl-annotate", claim, object.KeepKey, "true"),
			[]string{"Kept data", "Shared data", "record: seal data", "remember: data"}},
		"Overwritten": {"An upgrade has put the chart's no in place of a person's yes.", all(wasHeld, chartSaysNo), []string{"Repaired data", "remember: data"}},
		"OtherDialect": {"The chart's no does not beat Helm's keep from a person.", all(chartSaysNo, written("keeper-mark", claim, object.PolicyKey, "keep")),
			[]string{"Repaired data", "Kept data", "record: seal data", "remember: data"}},
		"AboutToBe": {"The next upgrade would, perhaps while Keeper is down.", all(held, document(claim, func(d *manifest.Document) { d.SaysNo = true })),
			[]string{"Repaired data", "remember: data"}},
		"PersonSaysNo": {"A person may change their mind.", all(wasHeld, overruled(claim)), takenBack},
		"GitSaysNo": {"Git wrote the mark, and may take it back.",
			all(wasHeld, chartSaysNo, remembered(func(spec *v1alpha1.RetentionSpec) { spec.Kept[0].ByHand = false })), takenBack},
		"OverrideRemoved": {"A person has left it to the chart again.",
			all(tagged(claim, ""), sealed(claim), chartSaysNo, inRetention(claim, []v1alpha1.Mark{{Key: object.OverrideKey, Value: "true"}})), takenBack},
		"WipedAndUninstalled": {"The Retention is all that is left of the keep.", all(inRetention(claim, []v1alpha1.Mark{userMark}), exists(claim), removed),
			[]string{"Repaired data", "Kept data"}},
	})

	far := object.NewRef(object.ClaimKind, "elsewhere", "far")
	wipedFar := all(exists(far), inRetention(far, []v1alpha1.Mark{userMark}), removed)
	checkPlans(t, map[string]planCase{"WipedElsewhere": {"A Retention can be forged, so Keeper only goes on saying so.", wipedFar, nil}})
	if got := noticeReasons(wipedFar); !slices.Equal(got, []string{"KeepWiped"}) {
		t.Errorf("a keep that was wiped in another namespace gives the notices %v", got)
	}
}

func TestTheKeepOfAClaimEndsOnlyWhenSomeoneEndsIt(t *testing.T) {
	stopped := v1alpha1.Cause{Reason: app.ReasonPolicy, Source: policy, LapsingSince: ago(1000 * time.Hour)}
	recently := stopped
	recently.LapsingSince = ago(time.Hour)
	secretHeldBy := func(cause v1alpha1.Cause) change {
		return all(tagged(secret, policy), sealed(secret), inRetention(secret, nil, cause))
	}
	forgotten := all(heldBy(stopped), written(object.TagManager, claim, object.KeptForKey, "an unfinished keeper unkeep"))
	checkPlans(t, map[string]planCase{
		"Claim":      {"It stays for good.", heldBy(stopped), nil},
		"OtherKind":  {"It lapses after a day.", secretHeldBy(stopped), []string{"record:", "TakenBack auth", "remember:"}},
		"Unkept":     {"The Retention forgets first, or the tag would come back.", forgotten, []string{"record:", "remember:", "TakenBack data"}},
		"AskedAgain": {"An unkeep is no exemption.", all(forgotten, policyAsks), []string{"Kept data", "remember: data"}},
	})
	for want, seen := range map[string]change{"KeepStale": heldBy(stopped), "KeepLapsing": secretHeldBy(recently)} {
		if got := noticeReasons(seen); !slices.Equal(got, []string{want}) {
			t.Errorf("the notices are %v, want %s", got, want)
		}
	}
}

func TestRetainForCountsOnlyWhileNothingUsesTheClaim(t *testing.T) {
	timeIsUp := all(heldBy(v1alpha1.Cause{RetainFor: &metav1.Duration{Duration: time.Hour}}), removed,
		remembered(func(spec *v1alpha1.RetentionSpec) { spec.RemovedAt = ago(2 * time.Hour) }))
	memory := func(edit func(*v1alpha1.RememberedKeep)) change {
		return remembered(func(spec *v1alpha1.RetentionSpec) { edit(&spec.Kept[0]) })
	}
	stays := []string{"remember: data"}
	checkPlans(t, map[string]planCase{
		"Mounted": {"A Pod uses it.", all(timeIsUp, func(s *scene) {
			s.Users.Add(&object.User{Running: true, Pods: object.Pods{Namespace: "shop", Claims: []string{claim.Name}}})
		}), stays},
		"Applied": {"A Kustomization applies it.", all(timeIsUp, labelled(claim, "kustomize.toolkit.fluxcd.io/name", "apps")), []string{"Kept data", "remember: data"}},
		"Unknown": {"Its Pods cannot be read.", all(timeIsUp, func(s *scene) { s.Objects[claim] = app.Lookup{DependentsUnknown: true} }), nil},
		"NewlyTimed": {"Its Pods have not been looked for yet.", all(timeIsUp, memory(func(w *v1alpha1.RememberedKeep) { w.Causes[0].RetainFor = nil }), func(s *scene) {
			rule, _ := app.NewRule(v1alpha1.KeepPolicySpec{Keep: []v1alpha1.ObjectSelector{{Name: claim.Name}}, RetainFor: "1h"}, nil)
			rule.Reason, rule.Source = app.ReasonPolicy, policy
			s.Rules = append(s.Rules, rule)
		}), stays},
		"JustFreed": {"The time starts anew.", all(timeIsUp, memory(func(w *v1alpha1.RememberedKeep) { w.InUse = true })), stays},
		"FreeForLong": {"That time is up too.", all(timeIsUp, memory(func(w *v1alpha1.RememberedKeep) { w.UnusedSince = ago(time.Hour) })),
			[]string{"TakenBack data", "remember:"}},
	})
}

func TestClaimsAreKeptWhileTheParentIsOutOfSight(t *testing.T) {
	unseen := func(s *scene) {
		s.Parent.Unseen = "The upstream cluster does not answer"
		rule := app.ProvisionalRule()
		s.Rules = append(s.Rules, rule)
	}
	rule := app.ProvisionalRule()
	kept := all(tagged(claim, rule.Source), sealed(claim), inRetention(claim, nil, v1alpha1.Cause{Reason: rule.Reason, Source: rule.Source}))
	seen := parent(func(p *helm.Parent) { p.Name = "BundleDeployment db" })
	checkPlans(t, map[string]planCase{
		"Unseen":  {"The parent may ask for it.", unseen, []string{"Kept data", "record: seal data", "remember: data"}},
		"Seen":    {"It does not ask.", all(kept, seen), []string{"record:", "TakenBack data", "remember:"}},
		"Leaving": {"What it asked for will never be known.", all(kept, parent(func(p *helm.Parent) { p.Leaving = true })), nil},
		"Removed": {"Likewise.", all(kept, seen, removed), nil},
	})
	if got := noticeReasons(all(kept, unseen)); !slices.Equal(got, []string{"KeptProvisionally"}) {
		t.Errorf("the notices are %v", got)
	}
}

func TestAKeptClaimKeepsTheSecretsThatItsAppHas(t *testing.T) {
	appSecret := object.NewRef(object.SecretKind, "shop", "next")
	mounts := func(secrets ...string) change {
		return all(listed(appSecret), written("helm", appSecret, "kubernetes.io/service-account.name", "db"),
			document(appSecret, func(d *manifest.Document) { d.Pods = &object.Pods{Claims: []string{claim.Name}, Secrets: secrets} }))
	}
	holds := v1alpha1.Cause{Reason: app.ReasonDependency, Source: "holds " + claim.String(), Holder: &claim}
	dropped := all(defaults, held, tagged(secret, object.KeptForDependents), inRetention(secret, nil, holds), func(s *scene) {
		content := s.Head().Content
		content.Documents = slices.DeleteFunc(content.Documents, func(d manifest.Document) bool { return d.Ref == secret })
	})
	frozen := written(object.TagManager, secret, object.FrozenKey, "true")
	checkPlans(t, map[string]planCase{
		"AnySecret":  {"Any pod may hold the key.", all(defaults, held), []string{"Kept auth", "record: seal data seal auth", "remember: auth data"}},
		"ChartsKeep": {"The disk is of no use without it.", all(defaults, chartKeeps(claim)), []string{"Kept auth", "record: seal auth", "remember: auth data"}},
		"ChartsKeepGivenBack": {"Keeper wrote it, but it is no tag.", all(defaults, written(object.TagManager, claim, object.PolicyKey, object.PolicyKeep)),
			[]string{"Kept auth", "record: seal auth", "remember: auth data"}},
		"SwitchedOff":   {"Each kind is an option.", all(held, func(s *scene) { s.Settings.Dependencies = []object.Dependency{object.None} }), nil},
		"Superseded":    {"The app runs on without it, and a token is no key.", all(dropped, mounts()), []string{"TakenBack auth", "remember: data"}},
		"StillRead":     {"Its pods read it.", all(dropped, frozen, mounts(secret.Name)), nil},
		"ReadElsewhere": {"A pod with no claim reads it.", all(dropped, frozen, mounts(), document(appSecret, func(d *manifest.Document) { d.SecretNames = []string{secret.Name} })), nil},
		"ClaimUnreadable": {"The tie outlasts a failed read.", all(defaults, held, unreadable(claim), marked(secret), tagged(secret, ""), frozen,
			func(s *scene) { s.Retention.Spec.Kept = nil }, inRetention(secret, []v1alpha1.Mark{userMark}, holds), inRetention(claim, []v1alpha1.Mark{userMark}), removed,
			remembered(func(spec *v1alpha1.RetentionSpec) { slices.Reverse(spec.Kept) })), nil},
		"UpgradeFails": {"The old pods may go on.", all(dropped, frozen, mounts(), status("failed")), nil},
		"AppDropped":   {"Nothing runs on the claim any more.", all(dropped, frozen), nil},
	})
}

func TestAPasswordWithAKeepOfItsOwnStaysTiedToItsClaimWithoutTheRetention(t *testing.T) {
	s := snapshot(defaults, marked(claim), tagged(claim, ""), marked(secret), tagged(secret, ""), removed)
	if needs := decide.New(s).On(secret).Dependents; !slices.Equal(needs, []object.Ref{claim}) {
		t.Errorf("the password is needed by %v", needs)
	}
}

func TestASecretIsFrozenWhileNoReleaseRunsOnIt(t *testing.T) {
	kept := all(marked(secret), tagged(secret, ""), sealed(secret), inRetention(secret, []v1alpha1.Mark{userMark}))
	says := func(value string) change { return written(object.TagManager, secret, object.FrozenKey, value) }
	newRecord := func(s *scene) { s.Head().Object.Created = metav1.NewTime(now) }
	unlisted := func(s *scene) { s.Head().Content = &helm.Content{Namespace: "shop"} }
	dropped := func(s *scene) {
		s.Records = append(s.Records, *s.Head())
		unlisted(s)
	}
	controlled := func(s *scene) {
		s.live[secret].OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: owner.Kind, Name: owner.Name, Controller: new(true)}}
	}
	for name, tc := range map[string]struct {
		seen change
		want []string
	}{
		"Dropped":         {all(kept, dropped), []string{"true"}},
		"ByAPolicy":       {all(tagged(secret, policy), removed), []string{"true"}},
		"NeverListed":     {all(kept, unlisted), nil},
		"AnOperators":     {all(kept, controlled, removed), nil},
		"Running":         {kept, nil},
		"Upgrading":       {all(kept, status("pending-upgrade")), nil},
		"FirstInstall":    {all(kept, status("pending-install")), nil},
		"Uninstalling":    {all(kept, status(record.StatusUninstalling)), []string{"true"}},
		"Removed":         {all(kept, removed), []string{"true"}},
		"RemovalMissed":   {all(kept, status("pending-install"), newRecord), []string{"true"}},
		"ReinstallFailed": {all(kept, says("true"), status("failed")), nil},
		"Accepted":        {all(kept, says("false"), removed), nil},
		"RunningAgain":    {all(kept, says("false")), []string{"removed"}},
		"AppliedByGit":    {all(kept, says("true"), removed, labelled(secret, "kustomize.toolkit.fluxcd.io/name", "apps")), []string{"removed"}},
	} {
		var got []string
		for _, action := range plan.New(snapshot(tc.seen)).Actions {
			patch, _ := action.(object.Patch)
			if value, changed := patch.Annotations[object.FrozenKey]; value != nil {
				got = append(got, *value)
			} else if changed {
				got = append(got, "removed")
			}
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s: %s (-want +got):\n%s", name, object.FrozenKey, diff)
		}
	}
}

func TestALostRetentionComesBackWithTheKeepOfItsRelease(t *testing.T) {
	s := snapshot(tagged(claim, "keeper keep release/db"), sealed(claim), written(object.TagManager, claim, object.AppKeepKey, `{"keep":[{}],"reason":"audit"}`),
		func(s *scene) { s.Head().Content.Hooks.Disarmed.Pre = true })
	planned := plan.New(s)
	if got := strings.Join(spell(s, planned), "; "); got != "remember: data" {
		t.Fatalf("the plan is: %s", got)
	}
	if spec := planned.Actions[0].(plan.Remember).Spec; !app.Everything(spec.Keep) || spec.Reason != "audit" {
		t.Errorf("the Retention comes back as %+v", spec)
	}
}
