package faults

import (
	"fmt"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/meddler"
	"keeper.dev/keeper/test/internal/world"
)

// takeBack removes the user's mark, and waits until no trace of Keeper is left.
func takeBack(s *world.Story, release string, ref object.Ref) {
	s.Helper()
	if !s.Bare {
		s.On(ref, "annotate", object.KeepKey+"-").OK()
		s.Untouched(ref, world.ClusterRef("Namespace", s.NS))
		s.NoRetention(release)
	}
}

func mark(s *world.Story, ref object.Ref) world.Noted {
	s.Helper()
	s.On(ref, "annotate", object.KeepKey+"=true").OK()
	return s.Note(ref)
}

func TestCrashesUnderPlainHelm(t *testing.T) {
	worlds.Both(t, func(s *world.Story) {
		h, crasher, claim := s.Helm(4), meddler.Crash(s), s.Claim("db-data")
		h.Deploy("db", world.Values{}, "--server-side=false").OK()
		original := h.Do("get", "manifest", "db").OK()
		kept := mark(s, claim)
		crasher.Expect(kept)
		h.Sealed("db", claim)
		h.Deploy("db", world.Values{}, "--server-side=false", "--force-replace").OK()
		h.Sealed("db", claim)
		takeBack(s, "db", claim)
		if restored := h.Do("get", "manifest", "db", "--revision=1").OK(); restored != original {
			s.Fatalf("the manifest is not restored:\n%s", restored)
		}

		// A late seal makes sure that the uninstall is denied, and that Keeper has to finish it.
		h.Deploy("db", world.Values{}, "--labels", object.SealingKey+"=late").OK()
		mark(s, claim)
		if ran := h.Do("uninstall", "db"); (ran.Code == 0) != s.Bare {
			s.Fatalf("the uninstall ended with %d: %s", ran.Code, ran.Stderr)
		}
		h.Finished("db")
		h.Holds("db", v1alpha1.StateOrphaned, claim)
		h.Gone(s.Ref("ConfigMap", "db-config"))
		kept.Survive()
	})
}

func TestCrashesUnderFlux(t *testing.T) {
	world.OnlyInFull(t)
	worlds.Both(t, func(s *world.Story) {
		flux, crasher, claim := startFlux(s), meddler.Crash(s), s.Claim("db-data")
		flux.Apply("db", world.Values{Extra: []string{world.HookMap("before", "pre-delete")}}, nil)
		flux.Ready("db")
		kept := mark(s, claim)
		crasher.Expect(kept)
		s.Holds("db", v1alpha1.StateGuarded, claim)
		flux.Settled("db")
		flux.Delete("db")
		s.Gone(flux.Ref("db"), s.Ref("ConfigMap", "db-config"))
		s.NoRecords("db")
		kept.Survive()
		if s.Bare {
			return
		}

		// Flux never repeats the uninstall of a remediation.
		flux.Apply("db", world.Values{Broken: true}, func(spec *helmv2.HelmReleaseSpec) {
			spec.Install.Remediation = &helmv2.InstallRemediation{Retries: 1}
		})
		flux.Stalled("db", "RetriesExceeded")
		flux.Apply("db", world.Values{}, nil)
		flux.Settled("db")
		kept.Remain()
		takeBack(s, "db", claim)
	})
}

func TestCrashesUnderFleet(t *testing.T) {
	world.OnlyInFull(t)
	worlds.Both(t, func(s *world.Story) {
		fleet, crasher, claim := startFleet(s), meddler.Crash(s), s.Claim("db-data")
		release, crd := fleet.FullName("db"), world.CRDRef(s.Group(), "Widget")
		// The volume is reserved, or the claims that other stories have left would bind to it.
		s.Apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s}, spec: {claimRef: {namespace: %[1]s, name: db-data},
accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: volumes.invalid, volumeHandle: %[1]s}}}`, s.NS))
		bundle := fleetrig.Bundle{Values: world.Values{Claim: world.ClaimValues{Volume: s.NS}, Extra: []string{world.CRD(s.Group(), "Widget")}}}
		bundle.Options.DeleteCRDResources = true
		fleet.Deploy("db", bundle)
		fleet.Ready("db")
		kept := mark(s, claim)
		crasher.Expect(kept)
		s.Sealed(release, claim)
		fleet.Settled("db")
		fleet.Delete("db")
		s.NoRecords(release)
		s.Gone(s.Ref("ConfigMap", "db-config"), crd)
		kept.Survive()
		s.Holds(release, v1alpha1.StateOrphaned, claim)
		takeBack(s, release, claim)
	})
}
