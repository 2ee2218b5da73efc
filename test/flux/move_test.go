package flux

import (
	"testing"

	"github.com/fluxcd/pkg/apis/meta"

	"keeper.dev/keeper/test/internal/fluxrig"
)

// handOver moves HelmRelease db from one Kustomization to another, in the order in which the old one
// prunes first. A finalizer stands for the seconds by which a keep delays the uninstall, until letGo.
func (s story) handOver() (from, to *fluxrig.Kustomization, letGo func()) {
	s.Helper()
	hr, ref := s.flux.Draft("db", pruneDisabled(), nil), s.flux.Ref("db")
	from, to = s.flux.Kustomization("old"), s.flux.Kustomization("new")
	from.Commit(hr)
	s.flux.Ready("db")
	s.guarded("db", s.Claim("db-data"))
	s.On(ref, "patch", "--field-manager=test", "--type=json", "-p", `[{"op":"add","path":"/metadata/finalizers/-","value":"test.invalid/hold"}]`).OK()
	from.Commit()
	s.NoRecords("db")
	return from, to, func() {
		s.Helper()
		to.Commit(hr)
		noted := s.Note(ref)
		s.On(ref, "patch", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`).OK()
		noted.Lost()
	}
}

// comesBack asserts that the app is installed again, on its claim.
func (s story) comesBack(from, to *fluxrig.Kustomization) {
	s.Helper()
	to.AnswerRequest()
	s.flux.Ready("db")
	s.guarded("db", s.Claim("db-data"))
	if asked := from.Get().Annotations[meta.ReconcileRequestAnnotation]; asked != "" {
		s.Errorf("the Kustomization that has let the HelmRelease go was asked to reconcile at %s", asked)
	}
}

func TestMoveBetweenKustomizations(t *testing.T) {
	s := withKeeper(t)
	from, to, letGo := s.handOver()
	noted := s.Note(s.Claim("db-data"))
	letGo()
	s.comesBack(from, to)
	noted.Remain()
}

func TestMoveThatEndsWhileKeeperIsStopped(t *testing.T) {
	s := withFlux(worlds.Kept.Story(t))
	from, to, letGo := s.handOver()
	noted := s.Note(s.Claim("db-data"))
	s.StopKeeper()
	letGo()
	s.StartKeeper()
	s.comesBack(from, to)
	noted.Remain()
}
