package gitops

import "testing"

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
