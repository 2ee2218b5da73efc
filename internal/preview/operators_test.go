package preview_test

import (
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

// The release has Database main, and the story makes StatefulSet main as an operator would.
func TestTheClaimsThatAnOperatorHasMade(t *testing.T) {
	const named = "deleted database/main, stays pvc/data-main-0"
	for name, c := range map[string]struct {
		story func(*sandbox.Sandbox)
		want  outcome
	}{
		"WithNoOwner": {want: outcome{named, "data=1 loss=1", "may delete them. At stake: PersistentVolumeClaim shop/data-main-0"}},
		"ThroughItsStatefulSet": {
			story: func(s *sandbox.Sandbox) { s.Own("database/main", "statefulset/main") },
			want:  outcome{"deleted database/main, deleted statefulset/main, stays pvc/data-main-0", "data=1 loss=1", "its operator decides"},
		},
		"WithTheTrash": {story: func(s *sandbox.Sandbox) { s.StoreHold(byDefault) }, want: outcome{named, "data=1", "cannot be told"}},
		"Kept":         {story: func(s *sandbox.Sandbox) { s.Annotate("pvc/data-main-0", "keeper.dev/keep=true") }, want: outcome{fates: named}},
		"OfAnotherRelease": {
			story: func(s *sandbox.Sandbox) {
				s.Annotate("statefulset/main", object.ReleaseNameKey+"=other", object.ReleaseNamespaceKey+"=shop")
			},
			want: outcome{fates: "deleted database/main"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := sandbox.WithKeeper(t, object.Settings{})
			s.Create(sandbox.DatabaseCRD)
			s.Install("db", sandbox.Database())
			s.Create(statefulSet("main", ""))
			if withClaims(s, "data-main-0"); c.story != nil {
				c.story(s)
			}
			c.want.holds(s, foresee(s, "release/db"))
			c.want.holds(s, foreseeNext(s, "release/db", manifests(s, sandbox.Config())))
		})
	}
}

func TestAResourceThatOnlySharesTheNameOfAChartsStatefulSet(t *testing.T) {
	s := sandbox.New(t)
	s.Create(sandbox.DatabaseCRD)
	s.Install("db", sandbox.Database(), statefulSet("main", ""))
	withClaims(s, "data-main-0")
	outcome{fates: "deleted database/main"}.holds(s, foreseeNext(s, "release/db", manifests(s, statefulSet("main", ""))))
	outcome{fates: "deleted database/main"}.holds(s, foresee(s, "database/main"))
	outcome{fates: "deleted database/main, deleted statefulset/main, stays pvc/data-main-0"}.holds(s, foresee(s, "release/db"))
}

func TestWhatCannotBeReadHidesDataOnlyIfItOwnsSomething(t *testing.T) {
	s := sandbox.New(t)
	withFlux(s)
	s.Create(sandbox.Chart(sandbox.DatabaseCRD, kustomization("root", prunes)))
	reconcile(s, "root", sandbox.Database(), sandbox.Password())
	withClaims(s, "data")
	for _, owner := range []string{"", "secret/password", "database/main"} {
		want := outcome{fates: "unknown secret/password", checks: "marked=1"}
		if owner != "" {
			s.Own(owner, "pvc/data")
			want.checks = unknown
		}
		want.holds(s, foreseeNext(s, "kustomization/root", manifests(s, sandbox.Database()), sandbox.Forbid("list secrets", "list databases")))
	}
}
