package gitops

import "testing"

// The tool's label stays on what it has left, and must not pass for a use that lets the policy keep the claim again.
func TestAPolicyDoesNotTakeBackALeftoverThatWasFreed(t *testing.T) {
	withKeeper(t, func(s story) {
		s.Apply("{apiVersion: keeper.dev/v1alpha1, kind: KeepPolicy, metadata: {name: claims}, spec: {keep: [{kind: pvc}]}}")
		freed, discarded := s.Claim("freed"), s.Claim("discarded")
		a := s.deploy("db", options{}, s.claim("freed", ""), s.claim("discarded", ""))
		holds(a, guarded, freed, discarded)
		a.Delete()
		holds(a, orphaned, freed, discarded)
		s.Keeper("unkeep", "pvc/freed").OK()
		s.Keeper("discard", "pvc/discarded", "--yes").OK()
		s.Gone(discarded)
		a.Home.NoRetention(a.Key.Name)
		s.On(freed, "delete").OK()
	})
}

func TestDiscardTakesWhatARemovedAppHasLeft(t *testing.T) {
	withKeeper(t, func(s story) {
		data, dropped, password := s.Claim("data"), s.Claim("dropped"), s.Ref("Secret", "password")
		a := s.deploy("db", options{}, s.claim("data", ""), s.claim("dropped", ""), s.secret("password"))
		s.mark(data)
		s.mark(dropped)
		holds(a, guarded, data, dropped, password)
		a.Keeper("discard", "--yes").Fails("still exists")
		s.Keeper("discard", "pvc/data", "--yes").Fails("lists it")

		s.Commit(paths{"db": {s.claim("data", ""), s.secret("password")}})
		a.Green()
		holds(a, orphaned, dropped)
		s.Keeper("discard", "pvc/dropped", "--yes").OK()
		s.Gone(dropped)

		a.Delete()
		holds(a, orphaned, data, password)
		a.Keeper("discard", "--yes").OK()
		s.Gone(data, password)
		a.Home.NoRetention(a.Key.Name)
	})
}
