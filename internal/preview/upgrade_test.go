package preview_test

import (
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

func TestWhatAnUpgradeTakes(t *testing.T) {
	const (
		mark   = "annotations: {keeper.dev/keep: 'true'}"
		hook   = "annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}"
		volume = "{apiVersion: v1, kind: PersistentVolume, metadata: {name: data}, spec: {persistentVolumeReclaimPolicy: "
	)
	var (
		claim, config, server = sandbox.Claim(), sandbox.Config(), sandbox.Server
		three                 = statefulSet("db", "replicas: 3, "+deletesWhenScaled)
		replicas              = func(s *sandbox.Sandbox) { withClaims(s, "data-db-0", "data-db-1", "data-db-2", "data-db-7") }
		retained              = func(s *sandbox.Sandbox) {
			s.Patch("pv/data", "helm", map[string]any{"spec": map[string]any{"persistentVolumeReclaimPolicy": "Retain"}})
		}
	)
	for name, c := range map[string]struct {
		now, next []string
		keeper    bool
		story     func(*sandbox.Sandbox)
		want      outcome
	}{
		"NothingChanges": {now: []string{claim, server, sandbox.Password()}, next: []string{claim, server, sandbox.Password()}, want: outcome{says: "No object would be deleted"}},
		"ADroppedClaim":  {now: []string{claim, config}, next: []string{config}, want: outcome{losesData, lost, "no longer in the chart"}},
		"ADroppedConfig": {now: []string{claim, config}, next: []string{claim}, want: outcome{fates: "deleted configmap/config"}},
		"ALiveKeep": {
			now: []string{claim, config}, next: []string{config}, story: func(s *sandbox.Sandbox) { s.Annotate("pvc/data", "helm.sh/resource-policy=keep") },
			want: outcome{fates: "stays pvc/data"},
		},
		"AKeepThatOnlyAnUninstallTakes": {
			now: []string{sandbox.Claim("annotations: {helm.sh/resource-policy: Keep}"), config}, next: []string{config},
			want: outcome{losesData, lost + " marked=2", "only on the live object"},
		},
		"AMarkWithNoKeeper": {now: []string{sandbox.Claim(mark), config}, next: []string{config}, want: outcome{losesData, lost + " marked=2", "install Keeper"}},
		"AMarkThatIsNotTaggedYet": {
			now: []string{sandbox.Claim(mark), config}, next: []string{config}, keeper: true, want: outcome{"refused pvc/data", "refused=2", "fails an upgrade"},
		},
		"AKeptClaim": {
			now: []string{sandbox.Claim(mark), config}, next: []string{config}, keeper: true, story: func(s *sandbox.Sandbox) { s.Settle("db") },
			want: outcome{"stays pvc/data", "", "kept by keeper.dev/keep"},
		},
		"TheTrash": {
			now: []string{claim, config}, next: []string{config}, keeper: true, story: func(s *sandbox.Sandbox) { s.StoreHold(byDefault) },
			want: outcome{"deleted pvc/data, stays pv/data", "data=2", "goes to the trash"},
		},
		"AnotherReleasesManifests": {
			now: []string{claim}, next: []string{renamed(claim, "name: data", "name: release-name-data")}, want: outcome{losesData, lost, "rendered with its name"},
		},
		"RenderedWithNoNamespace": {now: []string{claim, config}, next: []string{sandbox.Claim("namespace: default"), config}, want: outcome{losesData, lost, "namespace default"}},
		"AClaimThatBecomesAHook":  {now: []string{claim, config}, next: []string{sandbox.Claim("annotations: {helm.sh/hook: pre-install}"), config}, want: outcome{losesData, lost, ""}},
		"AHookThatIsMadeAnew": {
			now: []string{config}, next: []string{sandbox.Claim(hook), config}, story: func(s *sandbox.Sandbox) { withClaims(s, "data") }, want: outcome{losesData, lost, "pre-upgrade hook"},
		},
		"AfterAFailedUpgradeThatDroppedIt": {now: []string{claim, config}, next: []string{config}, want: outcome{losesData, lost, ""}, story: func(s *sandbox.Sandbox) {
			s.Annotate("pvc/data", "keeper.dev/keep=true")
			s.InstallKeeper(object.Settings{})
			if s.Helm("db").Upgrade(config) == nil {
				s.Fatal("the guard has not refused the upgrade")
			}
			s.Annotate("pvc/data", "keeper.dev/keep-")
		}},
		"AnObjectOfAnotherOwner": {
			now: []string{config}, next: []string{config, claim}, story: func(s *sandbox.Sandbox) { withClaims(s, "data") }, want: outcome{"", "refused=2", "is not the release's"},
		},
		"AnImmutableField": {
			now: []string{claimWith("storageClassName: slow,")}, next: []string{claimWith("storageClassName: fast,")}, want: outcome{"", "refused=2", "refuses to change spec.storageClassName"},
		},
		"AMisspeltKind":           {now: []string{config}, next: []string{renamed(config, "ConfigMap", "configmap")}, want: outcome{"deleted configmap/config", "refused=2", "no kind configmap"}},
		"ALargerClaim":            {now: []string{claim}, next: []string{renamed(claim, "1Gi", "2Gi")}},
		"TheSameSizeInOtherWords": {now: []string{claim, three}, next: []string{renamed(claim, "1Gi", "1024Mi"), renamed(three, "1Gi", "1024Mi")}},

		"ScaledDown": {
			now: []string{three}, next: []string{statefulSet("db", "replicas: 1, "+deletesWhenScaled)}, story: replicas,
			want: outcome{"deleted pv/data-db-1, deleted pv/data-db-2, deleted pvc/data-db-1, deleted pvc/data-db-2", lost, "scaled from 3 to 1"},
		},
		"ScaledDownWithRetain": {now: []string{statefulSet("db", "replicas: 3,")}, next: []string{statefulSet("db", "replicas: 1,")}, story: replicas},
		"ScaledDownAsThePolicyComes": {
			now: []string{statefulSet("db", "replicas: 3,")}, next: []string{statefulSet("db", "replicas: 2, "+deletesWhenScaled)}, story: replicas,
			want: outcome{"deleted pv/data-db-2, deleted pvc/data-db-2", lost, ""},
		},
		"ScaledUp": {now: []string{three}, next: []string{statefulSet("db", "replicas: 4, "+deletesWhenScaled)}, story: replicas},
		"OtherOrdinals": {
			now: []string{three}, next: []string{statefulSet("db", "replicas: 3, ordinals: {start: 1}, "+deletesWhenScaled)}, story: replicas,
			want: outcome{"deleted pv/data-db-0, deleted pvc/data-db-0", lost, "ordinals"},
		},
		"ScaledDownWithAKeptClaim": {
			now: []string{three}, next: []string{statefulSet("db", "replicas: 2, "+deletesWhenScaled)}, keeper: true,
			story: func(s *sandbox.Sandbox) { replicas(s); s.Annotate("pvc/data-db-2", "keeper.dev/keep=true") }, want: outcome{"stays pvc/data-db-2", "", "detaches"},
		},

		"ARenamedStatefulSet": {
			now: []string{statefulSet("db", "")}, next: []string{statefulSet("main", "")}, story: func(s *sandbox.Sandbox) { withClaims(s, "data-db-0") },
			want: outcome{"deleted statefulset/db, stays pvc/data-db-0", "unmounted=2", "take the place of StatefulSet shop/db"},
		},
		"ARemovedStatefulSet": {
			now: []string{statefulSet("db", ""), config}, next: []string{config}, story: func(s *sandbox.Sandbox) { withClaims(s, "data-db-0") },
			want: outcome{fates: "deleted statefulset/db, stays pvc/data-db-0"},
		},
		"ARenamedClaimThatIsKept": {
			now: []string{sandbox.Claim(sandbox.HelmKeep), server}, next: []string{renamed(claim, "name: data", "name: new"), renamed(server, "claimName: data", "claimName: new")},
			want: outcome{"stays pvc/data", "unmounted=2", "Deployment shop/server no longer mounts it"},
		},
		"ARenamedServerOfTheSameClaim": {now: []string{claim, server}, next: []string{claim, renamed(server, "name: server", "name: web")}, want: outcome{fates: "deleted deployment/server"}},

		"TheChartsKeepGoes":       {now: []string{sandbox.Claim(sandbox.HelmKeep)}, next: []string{claim}, want: outcome{"", "unkept=2", "no longer has helm.sh/resource-policy=keep"}},
		"AMarkGoes":               {now: []string{sandbox.Claim(mark)}, next: []string{claim}, keeper: true, want: outcome{"", "unkept=2", "no longer has keeper.dev/keep"}},
		"AMarkTakesTheKeepsPlace": {now: []string{sandbox.Claim(sandbox.HelmKeep)}, next: []string{sandbox.Claim(mark)}, keeper: true},
		"TheSameWithNoKeeper":     {now: []string{sandbox.Claim(sandbox.HelmKeep)}, next: []string{sandbox.Claim(mark)}, want: outcome{checks: "unkept=2"}},
		"AMarkByHandStays":        {now: []string{claim}, next: []string{claim}, story: func(s *sandbox.Sandbox) { s.Annotate("pvc/data", "keeper.dev/keep=true") }},
		"TheChartSaysNo": {
			now: []string{sandbox.Claim(mark)}, next: []string{sandbox.Claim("annotations: {keeper.dev/keep: 'false'}")}, keeper: true, want: outcome{"", "unkept=2", "false"},
		},
		"RetainGoes": {
			now: []string{claim}, next: []string{claim, volume + "Delete}}"}, story: func(s *sandbox.Sandbox) {
				retained(s)
				s.Annotate("pv/data", object.ReleaseNameKey+"=db", object.ReleaseNamespaceKey+"=shop")
			},
			want: outcome{"", "unkept=2", "from Retain to Delete"},
		},
		"RetainGoesWithTheClaim": {
			now: []string{claim}, next: []string{volume + "Delete}}"}, story: func(s *sandbox.Sandbox) {
				retained(s)
				s.Annotate("pv/data", object.ReleaseNameKey+"=db", object.ReleaseNamespaceKey+"=shop")
			},
			want: outcome{losesData, lost, ""},
		},

		"APolicyGoes": {
			now: []string{claim, sandbox.Policy("keep: [{kind: pvc}]")}, next: []string{claim}, keeper: true,
			want: outcome{"deleted keeppolicy/databases", "unkept=2", "No policy would select PersistentVolumeClaim shop/data"},
		},
		"APolicyNarrows": {
			now: []string{claim, sandbox.Policy("keep: [{kind: pvc}]")}, next: []string{claim, sandbox.Policy("keep: [{kind: pvc}], except: [{name: data}]")}, keeper: true,
			want: outcome{checks: "unkept=2"},
		},
		"APolicyWidens": {now: []string{claim, sandbox.Policy("keep: [{kind: pvc}]")}, next: []string{claim, sandbox.Policy("keep: [{kind: pvc}, {kind: secret}]")}, keeper: true},
		"APolicyIsRenamed": {
			now: []string{claim, sandbox.Policy("keep: [{kind: pvc}]")}, next: []string{claim, renamed(sandbox.Policy("keep: [{kind: pvc}]"), "databases", "claims")}, keeper: true,
			want: outcome{fates: "deleted keeppolicy/databases"},
		},
		"APolicyGetsATimeLimit": {
			now: []string{claim, sandbox.Policy("keep: [{kind: pvc}]")}, next: []string{claim, sandbox.Policy("keep: [{kind: pvc}], retainFor: 1d")}, keeper: true,
			want: outcome{"", "unkept=2", "retainFor"},
		},
		"AClaimLeavesAPolicy": {
			now: []string{sandbox.Claim("labels: {tier: db}")}, next: []string{sandbox.Claim("labels: {tier: cache}")}, keeper: true,
			story: func(s *sandbox.Sandbox) {
				s.Create(sandbox.Policy("keep: [{kind: pvc, selector: {matchLabels: {tier: db}}}]"))
			}, want: outcome{checks: "unkept=2"},
		},
		"ATrashPolicyComesAsAClaimGoes": {
			now: []string{claim, config}, next: []string{config, "{apiVersion: keeper.dev/v1alpha1, kind: TrashPolicy, metadata: {name: none}, spec: {retainFor: '0'}}"}, keeper: true,
			story: func(s *sandbox.Sandbox) { s.StoreHold(byDefault) }, want: outcome{"deleted pvc/data, unknown pv/data", "data=2 loss=1 marked=1", "TrashPolicy none changes"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := sandbox.New(t)
			if c.keeper {
				s = sandbox.WithKeeper(t, object.Settings{})
			}
			if s.Install("db", c.now...); s.Metadata("pvc/data") != nil {
				s.ProvisionFor("data", nil)
			}
			if c.story != nil {
				c.story(s)
			}
			c.want.holds(s, foreseeNext(s, "release/db", manifests(s, c.next...)))
		})
	}
}

func TestAnUpgradeThatCannotBeReadIsNoAllClear(t *testing.T) {
	s := sandbox.New(t)
	s.Install("db", statefulSet("db", "replicas: 2, "+deletesWhenScaled))
	withClaims(s, "data-db-1")
	for _, resource := range []string{"statefulsets", "persistentvolumeclaims"} {
		p := foreseeNext(s, "release/db", manifests(s, statefulSet("db", "replicas: 1, "+deletesWhenScaled)), sandbox.Forbid("list "+resource))
		outcome{checks: unknown, says: "forbidden"}.holds(s, p)
	}
}
