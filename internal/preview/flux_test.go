package preview_test

import (
	"fmt"
	"strings"
	"testing"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/preview"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

const prunes = "prune: true,"

// Kustomization root applies itself, and a and b. a applies the story's documents, and b nothing.
func TestWhatACommitTakes(t *testing.T) {
	const (
		noPrune = "annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"
		forces  = prunes + "force: true,"
		waits   = prunes + "dependsOn: [{name: b}],"
		raced   = "race pv/data, race pvc/data"
	)
	claim, config := sandbox.Claim(), sandbox.Config()
	slow, fast := claimWith("storageClassName: slow,"), claimWith("storageClassName: fast,")
	type next = map[string][]string
	for name, c := range map[string]struct {
		// spec is that of a, and nextSpec its next, if that differs. "removed" takes a out of root.
		spec, nextSpec string
		now            []string
		next           next
		// built changes what the builder says of a.
		built  func(*app.Manifests)
		keeper bool
		story  func(*sandbox.Sandbox)
		want   outcome
	}{
		"NothingChanges":     {spec: forces, now: []string{slow, statefulSet("db", "")}, next: next{"a": {slow, statefulSet("db", "")}}},
		"Pruned":             {spec: prunes, now: []string{claim, config}, next: next{"a": {config}}, want: outcome{losesData, lost, "no longer in its source"}},
		"AnEmptyPath":        {spec: prunes, now: []string{claim}, next: next{"a": nil}, want: outcome{losesData, lost, ""}},
		"NoPruning":          {spec: "prune: false,", now: []string{claim}, next: next{"a": nil}, want: outcome{fates: "stays pvc/data"}},
		"Spared":             {spec: prunes, now: []string{sandbox.Claim(noPrune)}, next: next{"a": nil}, want: outcome{fates: "stays pvc/data"}},
		"Suspended":          {spec: prunes + "suspend: true,", now: []string{claim}, next: next{"a": nil}, want: outcome{losesData, lost, "when it is resumed"}},
		"PruningEndsTooLate": {spec: prunes, nextSpec: "prune: false,", now: []string{claim}, next: next{"a": nil}, want: outcome{raced, lost, "spec.prune changes"}},
		"ARemovedKustomization": {
			spec: prunes, nextSpec: "removed", now: []string{claim}, want: outcome{"deleted kustomization/a, " + losesData, lost, ""},
		},
		"OneThatOrphansButSeesTheCommit": {
			spec: prunes + "deletionPolicy: Orphan,", nextSpec: "removed", now: []string{claim}, next: next{"a": nil}, want: outcome{"deleted kustomization/a, " + raced, lost, "before it is deleted"},
		},
		"AMove":                     {spec: prunes, now: []string{claim}, next: next{"a": nil, "b": {claim}}, want: outcome{raced, lost, "moves to Kustomization shop/b"}},
		"AMoveThatWaits":            {spec: waits, now: []string{claim}, next: next{"a": nil, "b": {claim}}, want: outcome{"stays pvc/data", "", "takes it over first"}},
		"OneThatWaitsOnlyFromNowOn": {spec: prunes, nextSpec: waits, now: []string{claim}, next: next{"a": nil, "b": {claim}}, want: outcome{raced, lost, ""}},
		"ARename": {
			spec: prunes, nextSpec: "removed", now: []string{claim}, next: next{"b": {claim}}, want: outcome{"deleted kustomization/a, " + raced, lost, "moves to"},
		},
		"ANewPath": {
			spec: prunes, now: []string{claim}, next: next{"a": {claim}}, want: outcome{raced, lost, "its old path"},
			built: func(m *app.Manifests) { m.Racing = []object.Ref{object.NewRef(object.ClaimKind, "shop", "data")} },
		},
		"Replaced":            {spec: forces, now: []string{slow}, next: next{"a": {fast}}, want: outcome{losesData, lost, "spec.force replaces it"}},
		"ReplacedAsItShrinks": {spec: forces, now: []string{claim}, next: next{"a": {renamed(claim, "1Gi", "500Mi")}}, want: outcome{losesData, lost, "its size"}},
		"ReplacedDespiteItsMarker": {
			spec: forces, now: []string{claimWith("storageClassName: slow,", noPrune)}, next: next{"a": {claimWith("storageClassName: fast,", noPrune)}},
			want: outcome{losesData, lost + " marked=2", "A replacement reads no marker"},
		},
		"ReplacedByItsAnnotation": {
			spec: prunes, now: []string{slow}, next: next{"a": {claimWith("storageClassName: fast,", "annotations: {kustomize.toolkit.fluxcd.io/force: Enabled}")}}, want: outcome{losesData, lost, ""},
		},
		"NotAppliedAgain": {spec: forces, now: []string{slow}, next: next{"a": {claimWith("storageClassName: fast,", "annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}")}}},
		"AReplacementIsRefused": {
			spec: forces, now: []string{slow}, next: next{"a": {fast}}, keeper: true, story: func(s *sandbox.Sandbox) { s.Annotate("pvc/data", "keeper.dev/keep=true") },
			want: outcome{"refused pvc/data", "refused=2", "each try fails"},
		},
		"AReplacedStatefulSetThatOwnsItsClaims": {
			spec: forces, now: []string{statefulSet("db", "")}, next: next{"a": {renamed(statefulSet("db", ""), "1Gi", "2Gi")}},
			story: func(s *sandbox.Sandbox) { withClaims(s, "data-db-0"); s.Own("statefulset/db", "pvc/data-db-0") },
			want:  outcome{"deleted pv/data-db-0, deleted pvc/data-db-0, deleted statefulset/db", lost, "volumeClaimTemplates"},
		},
		"AResourceThatForceMayReplace": {
			spec: forces, now: []string{renamed(sandbox.Database(), "}}", "}, spec: {version: 16}}")}, next: next{"a": {renamed(sandbox.Database(), "}}", "}, spec: {version: 17}}")}},
			story: func(s *sandbox.Sandbox) { withClaims(s, "data"); s.Own("database/main", "pvc/data") }, want: outcome{"", "data=1 loss=1", "At stake: PersistentVolumeClaim shop/data"},
		},
		"ANamespace": {
			spec: prunes, now: []string{"{apiVersion: v1, kind: Namespace, metadata: {name: other}}"}, next: next{"a": nil}, story: func(s *sandbox.Sandbox) { withClaims(s.In("other"), "data") },
			want: outcome{"deleted namespace/other, " + losesData, lost, ""},
		},
		"ARequestOnTheParentGoes": {
			spec: prunes, now: []string{kustomization("c", prunes, "annotations: {keeper.dev/keep-children: 'pvc,secret'}")},
			next: next{"a": {kustomization("c", prunes, "annotations: {keeper.dev/keep-children: secret}")}}, want: outcome{"", "unkept=2", "keep-children"},
		},

		"NotBuilt":           {spec: prunes, now: []string{claim}, next: next{"a": nil}, built: func(m *app.Manifests) { m.Unknown = "it has a remote base" }, want: outcome{"", unknown, "At stake"}},
		"NotBuiltWithNoData": {spec: prunes, now: []string{config}, next: next{"a": nil}, built: func(m *app.Manifests) { m.Unknown = "it has a remote base" }, want: outcome{"", "marked=1", "No data is at stake"}},
		"NotBuiltWithTheTrash": {
			spec: prunes, now: []string{claim}, next: next{"a": nil}, built: func(m *app.Manifests) { m.Unknown = "it has a remote base" }, keeper: true,
			story: func(s *sandbox.Sandbox) {
				s.StoreHold(byDefault)
			}, want: outcome{checks: strings.Replace(unknown, " loss=1", "", 1)},
		},
		"NotBuiltWithAClaimThatIsSpared": {
			spec: prunes, now: []string{sandbox.Claim(noPrune)}, next: next{"a": nil}, built: func(m *app.Manifests) { m.Unknown = "it has a remote base" },
			want: outcome{checks: "marked=1 unmounted=1 unkept=1 refused=1"},
		},
		"AnotherSpecThatWasNotBuilt": {spec: prunes, nextSpec: prunes + "path: other,", now: []string{claim}, want: outcome{"", unknown, "alters spec.path"}},
		"FluxFails":                  {spec: prunes, now: []string{claim}, next: next{"a": nil}, built: func(m *app.Manifests) { m.Fails = "its path does not exist" }, want: outcome{"", "refused=2", "prunes nothing"}},
		"AnotherCluster":             {spec: prunes + "kubeConfig: {secretRef: {name: far}},", now: []string{claim}, next: next{"a": nil}, want: outcome{"", unknown, "spec.kubeConfig"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := sandbox.New(t)
			if c.keeper {
				s = sandbox.WithKeeper(t, object.Settings{})
			}
			withFlux(s)
			s.Create(sandbox.DatabaseCRD)
			root := []string{kustomization("root", prunes), kustomization("b", prunes), kustomization("a", c.spec)}
			reconcile(s, "root", root...)
			if reconcile(s, "a", c.now...); s.Metadata("pvc/data") != nil {
				s.ProvisionFor("data", nil)
			}
			if c.story != nil {
				c.story(s)
			}
			if c.nextSpec == "removed" {
				root = root[:2]
			} else if c.nextSpec != "" {
				root[2] = kustomization("a", c.nextSpec)
			}
			change := app.Change{s.Ref("kustomization/root"): manifests(s, root...)}
			for parent, documents := range c.next {
				built := manifests(s, documents...)
				if c.built != nil {
					c.built(&built)
				}
				change[s.Ref("kustomization/"+parent)] = built
			}
			c.want.holds(s, preview.OfProposal(t.Context(), s.Connect(s.ReadOnly), cascade.Proposal{Target: s.Ref("kustomization/root"), Change: change}))
		})
	}
}

// Kustomization root applies HelmRelease db, whose release has a claim.
func TestWhatAChangeOfAHelmReleaseTakes(t *testing.T) {
	const (
		uninstalled = "deleted configmap/config, " + losesData
		fromOCI     = "chartRef: {kind: OCIRepository, name: app},"
		otherChart  = "chart: {spec: {chart: other, sourceRef: {kind: HelmRepository, name: charts}}},"
		values      = "valuesFrom: [{kind: ConfigMap, name: values}],"
	)
	source := func(tag string) string {
		return "{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: app}, spec: {ref: {tag: " + tag + "}}}"
	}
	valuesOf := func(text string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: " + text + "}}"
	}
	claim, config := sandbox.Claim(), sandbox.Config()
	for name, c := range map[string]struct {
		now, next []string
		// rendered is nil for a preview with -f.
		rendered []string
		chart    string
		release  []string
		want     outcome
	}{
		"AnotherInterval":          {next: []string{renamed(helmRelease(""), "1h", "5m")}, want: outcome{says: "taken to stay as it is"}},
		"OtherValues":              {next: []string{helmRelease("values: {password: hunter2},")}, want: outcome{"", unknown, "alters its values"}},
		"OtherValuesWithNoData":    {next: []string{helmRelease("values: {a: b},")}, release: []string{config}, want: outcome{checks: "marked=1"}},
		"AValueThatBecomesFalse":   {now: []string{helmRelease("values: {persistence: {}},")}, next: []string{helmRelease("values: {persistence: {enabled: false}},")}, want: outcome{checks: unknown}},
		"AnotherTagOfItsSource":    {now: []string{helmRelease(fromOCI), source("v1")}, next: []string{helmRelease(fromOCI), source("v2")}, want: outcome{"", unknown, "it reads OCIRepository shop/app"}},
		"TheSameSource":            {now: []string{helmRelease(fromOCI), source("v1")}, next: []string{helmRelease(fromOCI), source("v1")}},
		"AnotherConfigMapOfValues": {now: []string{helmRelease(values), valuesOf("a")}, next: []string{helmRelease(values), valuesOf("b")}, want: outcome{checks: unknown}},
		"Rendered":                 {next: []string{helmRelease("values: {a: b},")}, rendered: []string{config}, want: outcome{losesData, lost, "Flux upgrades it"}},
		"RenderedTheSame":          {next: []string{helmRelease("values: {a: b},")}, rendered: []string{claim, config}, chart: "app"},
		"AnotherReleaseName":       {next: []string{helmRelease("releaseName: main,")}, rendered: []string{claim, config}, want: outcome{uninstalled, lost, "its release name changes"}},
		"AnotherStorage":           {next: []string{helmRelease("storageNamespace: other,")}, rendered: []string{claim, config}, want: outcome{uninstalled, lost, "then makes a new one"}},
		"AnotherChartName":         {next: []string{helmRelease("")}, rendered: []string{claim, config}, chart: "other", want: outcome{uninstalled, lost, "the name of its chart changes"}},
		"AnotherChartInTheSpec":    {next: []string{helmRelease(otherChart)}, want: outcome{uninstalled, lost + " marked=1 unmounted=1 unkept=1 refused=1", ""}},
		"AnotherChartInPlace":      {next: []string{helmRelease("upgrade: {chartNameChangeStrategy: InPlaceUpdate},")}, rendered: []string{claim, config}, chart: "other"},
		"AnotherTargetNamespace": {
			next: []string{helmRelease("releaseName: db, targetNamespace: other,")}, release: []string{claim, sandbox.Server, sandbox.Config("namespace: shop")},
			rendered: []string{sandbox.Claim("namespace: other"), renamed(sandbox.Server, "name: server", "name: server, namespace: other")},
			want:     outcome{"deleted configmap/config, stays deployment/server, stays pvc/data", "unmounted=2", "looks for it in the new namespace"},
		},
		"Resumed": {now: []string{helmRelease("suspend: true,")}, next: []string{helmRelease("")}, want: outcome{"", unknown, "spec.suspend"}},
		"AFailureThatIsRemediatedByAnUninstall": {
			next: []string{helmRelease("upgrade: {remediation: {retries: 1, strategy: uninstall}},")}, rendered: []string{renamed(claim, "1Gi", "1Mi"), config},
			want: outcome{uninstalled, lost + " refused=2", "remediation strategy"},
		},
		"Renamed": {next: []string{renamed(helmRelease(""), "name: db", "name: main")}, want: outcome{"deleted configmap/config, deleted helmrelease/db, " + losesData, lost + " marked=1", "it is new"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := sandbox.New(t)
			withFlux(s)
			if c.now == nil {
				c.now = []string{helmRelease("")}
			}
			if c.release == nil {
				c.release = []string{claim, config}
			}
			s.Create(kustomization("root", prunes))
			reconcile(s, "root", c.now...)
			installed(s)
			if s.Install("db", c.release...); s.Metadata("pvc/data") != nil {
				s.ProvisionFor("data", nil)
			}
			if c.rendered == nil {
				c.want.holds(s, foreseeNext(s, "kustomization/root", manifests(s, c.next...)))
				return
			}
			rendered := manifests(s, c.rendered...)
			rendered.Chart = c.chart
			change := app.Change{s.Ref("kustomization/root"): manifests(s, c.next...), s.Ref("helmrelease/db"): rendered}
			c.want.holds(s, preview.OfProposal(t.Context(), s.Connect(s.ReadOnly), cascade.Proposal{Target: s.Ref("kustomization/root"), Change: change}))
		})
	}
}

func TestAKustomizationThatPrunesItself(t *testing.T) {
	s := sandbox.New(t)
	withFlux(s)
	reconcile(s, "root", kustomization("root", prunes), sandbox.Claim(), sandbox.Config())
	s.ProvisionFor("data", nil)
	outcome{"deleted configmap/config, deleted kustomization/root, " + losesData, lost, ""}.holds(s, foreseeNext(s, "kustomization/root", manifests(s, sandbox.Claim(), sandbox.Config())))
}

func TestARecursiveBuildIsSortedByItsLabels(t *testing.T) {
	s := sandbox.New(t)
	withFlux(s)
	s.Create(kustomization("root", prunes))
	reconcile(s, "root", kustomization("a", prunes), sandbox.Claim())
	s.ProvisionFor("data", nil)
	moved := sandbox.Claim("labels: {kustomize.toolkit.fluxcd.io/name: a, kustomize.toolkit.fluxcd.io/namespace: shop}")
	outcome{"race pv/data, race pvc/data", lost, "moves to"}.holds(s, foreseeNext(s, "kustomization/root", manifests(s, kustomization("a", prunes), moved)))
}

func TestAChangeOfManyNamespacesIsReadInFewRequests(t *testing.T) {
	s := sandbox.New(t)
	withFlux(s)
	s.Create(kustomization("root", prunes+"force: true,"))
	var next []string
	for i := range 20 {
		namespace := fmt.Sprint("team-", i)
		withClaims(s.In(namespace), fmt.Sprint("data", i))
		next = append(next, renamed(sandbox.Claim("namespace: "+namespace), "name: data", fmt.Sprint("name: data", i)))
	}
	next[7] = renamed(next[7], "1Gi", "1Mi")
	want := outcome{"deleted pv/data7, deleted pvc/data7", lost, ""}
	want.holds(s, foreseeNext(s, "kustomization/root", manifests(s, next...), sandbox.Forbid("list persistentvolumeclaims team-1")))
}

func TestANamespaceThatLosesThePolicysLabel(t *testing.T) {
	const labelled, plain = "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {stage: live}}}", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"
	s := sandbox.WithKeeper(t, object.Settings{})
	withFlux(s)
	s.Create(sandbox.Chart(kustomization("root", prunes), sandbox.Claim(),
		"{apiVersion: keeper.dev/v1alpha1, kind: ClusterKeepPolicy, metadata: {name: live}, spec: {namespaceSelector: {matchLabels: {stage: live}}, keep: [{kind: pvc}]}}"))
	reconcile(s, "root", labelled)
	const says = "No policy would select PersistentVolumeClaim shop/data"
	outcome{}.holds(s, foreseeNext(s, "kustomization/root", manifests(s, labelled)))
	outcome{"", "unkept=2", says}.holds(s, foreseeNext(s, "kustomization/root", manifests(s, plain)))
	outcome{"deleted clusterkeeppolicy/live", "unkept=2", says}.holds(s, foresee(s, "clusterkeeppolicy/live"))
	outcome{"", "marked=1 unkept=1", "forbidden"}.holds(s, foreseeNext(s, "kustomization/root", manifests(s, plain), sandbox.Forbid("list clusterkeeppolicies")))
}
