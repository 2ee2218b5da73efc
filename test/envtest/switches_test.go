package envtest

import (
	"slices"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestEachKindOfDependencyHasItsSwitch(t *testing.T) {
	t.Parallel()
	s := world.Fresh(t).Story(t)
	install(s)
	s.StartKeeper()
	beside := s.Beside("chart")

	claim, widget := s.Claim("data-db-0"), s.Ref("Widget."+s.Group(), "a")
	namespace, crd := world.ClusterRef("Namespace", s.NS), world.CRDRef(s.Group(), "Widget")
	password, otherSecret := s.Ref("Secret", "db-auth"), s.Ref("Secret", "other")
	volume, volumeDocument := volumeFor(claim, "Retain")
	s.Serve(s.Group(), "Widget")
	s.Helm(4).Deploy("db", only(database("db", password.Name, "Retain"), bareObject(widget), bareObject(otherSecret), volumeDocument)).OK()
	awaitBinding(s, claim)
	s.Mark(claim, widget)

	// Beside it stands a release in which only the chart says keep.
	chartsClaim, chartsNamespace, chartsPassword := beside.Claim("db-data"), world.ClusterRef("Namespace", beside.NS), beside.Ref("Secret", "db-auth")
	values := world.Annotated(object.PolicyKey, "keep")
	values.Extra = []string{deploymentWith("db", `containers: [{name: db, image: db.invalid/db, envFrom: [{secretRef: {name: db-auth}}]}],
      volumes: [{name: data, persistentVolumeClaim: {claimName: db-data}}]`)}
	beside.Helm(4).Deploy("db", values).OK()

	// In a third, the chart's keep is on an object that holds no data.
	maps := s.Beside("maps")
	mapsNamespace := world.ClusterRef("Namespace", maps.NS)
	maps.Helm(4).Deploy("db", only("{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}")).OK()

	expect := func(kept ...object.Ref) {
		t.Helper()
		s.AwaitTags(append(kept, claim, widget)...)
		s.Check(s.Controller.Rest(s.Context()))
		s.AwaitTags(kept...)
		all := []object.Ref{namespace, crd, volume, password, otherSecret, chartsClaim, chartsNamespace, chartsPassword, mapsNamespace}
		s.Untouched(slices.DeleteFunc(all, func(ref object.Ref) bool { return slices.Contains(kept, ref) })...)
	}
	expect(namespace, crd, volume, password, otherSecret, chartsNamespace, chartsPassword)
	steps := []struct {
		list string
		kept []object.Ref
	}{
		{"none", nil},
		{"namespace,chart-keeps", []object.Ref{namespace, chartsNamespace, mapsNamespace}},
		{"namespace", []object.Ref{namespace, chartsNamespace}},
		{"crd", []object.Ref{crd}},
		{"volume", []object.Ref{volume}},
		{"secrets", []object.Ref{password, otherSecret, chartsPassword}},
		{"namespace,crd,volume,secrets", []object.Ref{namespace, crd, volume, password, otherSecret, chartsNamespace, chartsPassword}},
	}
	for _, step := range steps[:world.Rounds(2, len(steps))] {
		t.Log("--dependencies", step.list)
		install(s, "--dependencies", step.list)
		expect(step.kept...)
	}

	s.Keeper("install", "--dependencies", "secret").Fails(`"secret" is not one of namespace, crd, volume, secrets`)
	s.Check(s.Controller.Stop())
	s.StartKeeper("--dependencies", "crd")
	expect(crd)
}
