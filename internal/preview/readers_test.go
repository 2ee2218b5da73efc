package preview_test

import (
	"testing"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/internal/cluster/memory"
	"keeper.dev/keeper/internal/preview"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// withReader has Kustomization root apply the input, and nobody HelmRelease db, whose release has a claim.
func withReader(t *testing.T, spec string, input ...string) *sandbox.Sandbox {
	s := sandbox.New(t)
	withFlux(s)
	s.Create(kustomization("root", prunes))
	s.Create(helmRelease(spec))
	reconcile(s, "root", input...)
	installed(s)
	s.Install("db", sandbox.Claim())
	s.ProvisionFor("data", nil)
	return s
}

func TestWhatIsNotBuiltReachesItsReaders(t *testing.T) {
	const values = "{apiVersion: v1, kind: ConfigMap, metadata: {name: values}}"
	atStake := outcome{"", unknown, "At stake: PersistentVolumeClaim shop/data"}
	for name, c := range map[string]struct {
		spec, input string
		meddlers    []memory.Meddler
		want        outcome
	}{
		"AConfigMap": {spec: "valuesFrom: [{kind: ConfigMap, name: values}],", input: values, want: atStake},
		"ASecret":    {spec: "valuesFrom: [{kind: Secret, name: values}],", input: renamed(values, "ConfigMap", "Secret"), want: atStake},
		"ASecretThatIsOutOfReach": {
			spec: "valuesFrom: [{kind: Secret, name: values}],", input: renamed(values, "ConfigMap", "Secret"), meddlers: []memory.Meddler{sandbox.Forbid("list secrets")}, want: outcome{checks: unknown},
		},
		"ASource": {
			spec: "chartRef: {kind: OCIRepository, name: app},", input: "{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: app}}", want: atStake,
		},
		"NoReader": {spec: "valuesFrom: [{kind: ConfigMap, name: other}],", input: values, want: outcome{"", "marked=1", "No data is at stake"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := withReader(t, c.spec, c.input)
			root := s.Ref("kustomization/root")
			proposal := cascade.Proposal{Target: root, Change: app.Change{root: {Unknown: "it has a remote base"}}}
			c.want.holds(s, preview.OfProposal(t.Context(), s.Connect(append(c.meddlers, s.ReadOnly)...), proposal))
		})
	}
}

func TestValuesThatLeaveTheInput(t *testing.T) {
	const other = "{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}"
	s := withReader(t, "valuesFrom: [{kind: ConfigMap, name: values, optional: true}],", renamed(other, "other", "values"))
	outcome{"deleted configmap/values", unknown, "it reads ConfigMap shop/values, which is deleted. At stake"}.holds(s, foreseeNext(s, "kustomization/root", manifests(s, other)))
}
