package flux

import (
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestRenameADatabaseByTheManual(t *testing.T) {
	withControl(t, func(s story) {
		steps := s.Blocks("rename.md", "Flux")
		follow := func(script string) {
			if !s.Bare {
				s.Helm(4).Shell(script).OK()
			}
		}
		s.flux.Publish("db", world.Chart("database"), "", "")
		// So that the new release gets the objects only by the adoption.
		strict := func(spec *spec) { spec.Install.DisableTakeOwnership = true }
		s.deploy("db", world.Values{}, strict)
		before := s.Database("db")
		follow(steps[0])

		var next helmv2.HelmRelease
		next.Namespace, next.Spec = s.NS, s.flux.Get("db").Spec
		s.Check(yaml.UnmarshalStrict([]byte(steps[1]), &next))
		s.Check(s.Client.Create(s.Context(), &next))
		s.flux.Delete("db")
		follow(steps[2])
		s.Gone(s.flux.Ref("db"))
		s.On(s.flux.Ref("orders"), "patch", "--type=merge", "-p", `{"spec":{"suspend":false}}`).OK()
		s.flux.Ready("orders")

		after := s.Database("orders")
		if after.ClaimUID != before.ClaimUID || (after.Password == before.Password) == s.Bare {
			s.Fatalf("the claim is the same: %t; the password is the same: %t", after.ClaimUID == before.ClaimUID, after.Password == before.Password)
		}
		if s.Bare {
			return
		}
		s.guarded("orders", s.Claim("data-db-0"), s.Ref("Secret", "db-auth"))
		s.NoRetention("db")
		s.settledAt("orders", 1)
		s.Contains(s.Helm(4).Shell(s.Blocks("rename.md", "Check the result")[0]).OK(),
			"Release "+s.NS+"/orders, of HelmRelease "+s.NS+"/orders", "0 problems and 0 notes")
	})
}

func TestTakingFromALiveHelmRelease(t *testing.T) {
	s := withKeeper(t)
	claim := s.Claim("db-data")
	s.deploy("db", world.Values{}, nil)
	noted := s.Note(claim)
	s.Keeper("adopt", "pvc/db-data", "--to", "release/orders").Fails("--force")
	ran := s.Keeper("adopt", "pvc/db-data", "secret/db-auth", "--to", "release/orders", "--force")
	s.Contains(ran.OK()+ran.Stderr, object.KeepKey+"=true", "Flux may take the objects back")
	s.settledAt("db", 1)
	s.Keeper("unkeep", "pvc/db-data").Fails("still lists it")

	s.remove()
	s.Helm(4).Deploy("orders", world.Values{Fullname: "db"}, "--force-conflicts").OK()
	s.Sealed("orders", claim)
	noted.Remain()
	s.Keeper("unkeep", "pvc/db-data").OK()
}

func TestAuditGivesTheFixForGit(t *testing.T) {
	t.Parallel()
	s := withFlux(worlds.Bare.Story(t))
	s.deploy("db", pruneDisabled(), nil)
	ran := s.Keeper("audit")
	s.Contains(ran.Stdout, "problem: MarkIgnored", "Flux deletes it", "HelmRelease "+s.NS+"/db a patch under spec.postRenderers")
	if ran.Code != 2 {
		t.Errorf("the audit exits %d", ran.Code)
	}
}
