package flux

import (
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// warnedUnmounted waits for the warning about a claim that the new release does not use.
func (s story) warnedUnmounted(release string, claim object.Ref) {
	s.Helper()
	if !s.Bare {
		s.Contains(s.NotReady(release, "ClaimNotMounted"), claim.String(), "fullnameOverride", "existingClaim")
		s.Contains(s.Event(s.flux.Ref("db"), "ClaimNotMounted"), "empty volume")
	}
}

func TestChangeOfReleaseName(t *testing.T) {
	t.Parallel()
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			if name != "keep-children" {
				world.OnlyInFull(t)
			}
			withControl(t, func(s story) {
				claim := way.keep(s)
				noted := s.Note(claim)

				renamed := func(spec *spec) { spec.ReleaseName = "shop" }
				s.deploy("db", way.values, renamed)
				s.NoRecords("db")
				s.Gone(s.Ref("ConfigMap", "db-config"))
				s.warnedUnmounted("db", claim)
				s.settledAt("db", 1)
				noted.Survive()

				cured := way.values
				cured.Fullname = "db"
				s.deploy("db", cured, renamed)
				s.guarded("shop", claim)
				s.NoRetention("db")
				s.settledAt("db", 2)
				noted.Survive()
			})
		})
	}
}

func TestChangeOfStorageNamespace(t *testing.T) {
	withControl(t, func(s story) {
		claim, store := s.Claim("db-data"), withFlux(s.Beside("store"))
		s.deploy("db", world.Values{}, nil)
		s.Mark(claim)
		noted, rest := s.Note(claim), s.Note(s.Ref("ConfigMap", "db-config"))

		s.deploy("db", world.Values{}, func(spec *spec) { spec.StorageNamespace = store.NS })
		s.NoRecords("db")
		rest.Lost()
		store.guarded("db", claim)
		s.NoRetention("db")
		s.settledAt("db", 1)
		noted.Survive()

		s.remove()
		store.NoRecords("db")
		noted.Survive()
	})
}

func TestChangeOfTargetNamespace(t *testing.T) {
	world.Shows(t, world.ReadyIsTrue)
	t.Parallel()
	// Unless the spec names the release, its name starts with the target's.
	for name, releaseName := range map[string]string{"under a new name": "", "under the same name": "db"} {
		t.Run(name, func(t *testing.T) {
			withControl(t, func(s story) {
				// Flux looks for the objects whose documents name no namespace in the new one.
				const named = "namespace: {{ .Release.Namespace }}"
				values := world.Values{Fullname: "db", Extra: []string{
					claimTemplate("archive", named), "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: index\n  " + named,
				}}
				archive, data, target := s.Claim("archive"), s.Claim("db-data"), s.Beside("target")
				s.deploy("db", values, nil)
				s.Mark(data)
				s.guarded("db", archive, data)
				noted, leftBehind := s.Note(archive), s.Note(data, s.Ref("ConfigMap", "db-config"))

				s.deploy("db", values, func(spec *spec) { spec.TargetNamespace, spec.ReleaseName = target.NS, releaseName })
				target.Get(target.Claim("archive"))
				s.Gone(s.Ref("ConfigMap", "index"))
				s.warnedUnmounted("db", archive)
				if !s.Bare {
					s.annotate(archive, object.RetiredKey, "true")
					s.annotate(data, object.RetiredKey, "true")
				}
				s.Holds("db", v1alpha1.StateOrphaned, archive, data)
				s.settledAt("db", 1)
				noted.Survive()
				leftBehind.Remain()

				s.On(data, "annotate", object.PolicyKey+"-").OK()
				s.Untouched(data)
			})
		})
	}
}

func TestChangeOfChartName(t *testing.T) {
	withControl(t, func(s story) {
		claim := s.Claim("db-data")
		s.deploy("db", pruneDisabled(), nil)
		noted, rest := s.Note(claim), s.Note(s.Ref("ConfigMap", "db-config"))

		s.flux.Publish("db", world.Chart("app"), "2.0.0", "successor")
		s.settledAt("db", 1)
		s.guarded("db", claim)
		rest.Lost()
		noted.Survive()
	})
}

func TestShortenedNameInOtherNamespaces(t *testing.T) {
	withControl(t, func(s story) {
		name, store, target := strings.Repeat("long", 12), withFlux(s.Beside("store")), s.Beside("target")
		s.deploy(name, world.Values{Fullname: "db"}, func(spec *spec) { spec.StorageNamespace, spec.TargetNamespace = store.NS, target.NS })
		release, claim := s.flux.Get(name).Status.History.Latest().Name, target.Claim("db-data")
		if strings.Contains(release, name) {
			s.Fatalf("Flux has not shortened %s", release)
		}
		s.annotate(s.flux.Ref(name), object.ChildrenKey, "PersistentVolumeClaims")
		store.guarded(release, claim)
		s.settledAt(name, 1)
		noted := s.Note(claim)

		s.flux.Delete(name)
		s.Gone(s.flux.Ref(name), target.Ref("ConfigMap", "db-config"))
		store.NoRecords(release)
		store.Holds(release, v1alpha1.StateOrphaned, claim)
		target.NoRetention(release)
		noted.Survive()
	})
}
