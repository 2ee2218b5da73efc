package flux

import "testing"

// The old Kustomization is deleted, and the new one is made only while the HelmRelease is terminating.
func TestRenameOfAKustomization(t *testing.T) {
	s := withKeeper(t)
	hr, ref, claim := s.flux.Draft("db", pruneDisabled(), nil), s.flux.Ref("db"), s.Claim("db-data")
	old := s.flux.Kustomization("old")
	old.Commit(hr)
	s.flux.Ready("db")
	s.guarded("db", claim)
	kept, terminating := s.Note(claim), s.Note(ref)
	// The finalizer stands for the seconds by which a keep delays the uninstall.
	s.On(ref, "patch", "--field-manager=test", "--type=json", "-p", `[{"op":"add","path":"/metadata/finalizers/-","value":"test.invalid/hold"}]`).OK()
	s.Check(s.Client.Delete(s.Context(), old.Get()))
	s.flux.Prune(ref)
	s.NoRecords("db")

	renamed := s.flux.Kustomization("new")
	renamed.Commit(hr)
	s.On(ref, "patch", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`).OK()
	terminating.Lost()
	renamed.AnswerRequest()
	s.flux.Ready("db")
	s.guarded("db", claim)
	kept.Remain()
}
