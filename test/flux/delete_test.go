package flux

import (
	"fmt"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestDeleteAndCreateAgain(t *testing.T) {
	t.Parallel()
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			withControl(t, func(s story) {
				claim := way.keep(s)
				s.settledAt("db", 1)
				noted := s.Note(claim, s.Ref("Secret", "db-auth"))

				s.remove()
				s.Holds("db", v1alpha1.StateOrphaned, claim)
				noted.Survive()

				s.deploy("db", way.values, nil)
				s.guarded("db", claim)
				s.settledAt("db", 1)
				noted.Survive()
			})
		})
	}
}

func TestDeleteRightBehindTheMark(t *testing.T) {
	t.Parallel()
	for name, mark := range map[string]func(s story, release string){
		"marker in values": func(s story, release string) { s.flux.Apply(release, pruneDisabled(), nil) },
		"kubectl": func(s story, release string) {
			s.flux.Apply(release, world.Values{}, nil)
			s.annotate(s.Claim(release+"-data"), object.PolicyKey, object.PolicyKeep)
		},
	} {
		t.Run(name, func(t *testing.T) {
			withControl(t, func(s story) {
				rounds := world.Rounds(3, 20)
				if s.Bare {
					rounds = 1
				}
				noted := map[string]world.Noted{}
				for i := range rounds {
					release := fmt.Sprint("db", i)
					mark(s, release)
					noted[release] = s.Note(s.Claim(release + "-data"))
					s.flux.Delete(release)
				}
				for release, claim := range noted {
					s.removed(release)
					claim.Survive()
				}
			})
		})
	}
}

func TestDeleteWithHooks(t *testing.T) {
	withControl(t, func(s story) {
		values := pruneDisabled()
		values.Extra = []string{world.HookJob("drain", "pre-delete"), world.HookMap("farewell", "post-delete")}
		s.deploy("db", values, func(spec *spec) { spec.Uninstall.Timeout = &metav1.Duration{Duration: 15 * time.Second} })
		noted := s.Note(s.Claim("db-data"))
		s.guarded("db", s.Claim("db-data"))

		s.flux.Delete("db")
		s.Get(s.Ref("Job.batch", "drain"))
		s.Note(s.Ref("ConfigMap", "db-config")).Remain()
		// Only this once, as with a hook that needs the rest of the release.
		s.CompleteJob("drain")
		s.removed("db")
		s.Get(s.Ref("ConfigMap", "farewell"))
		noted.Survive()
	})
}

func TestDeleteKeepingHistory(t *testing.T) {
	withControl(t, func(s story) {
		claim := s.Claim("db-data")
		keepHistory := func(spec *spec) { spec.Uninstall.KeepHistory, spec.Install.Replace = true, true }
		s.deploy("db", pruneDisabled(), keepHistory)
		noted := s.Note(claim)

		s.flux.Delete("db")
		s.Gone(s.flux.Ref("db"), s.Ref("ConfigMap", "db-config"))
		s.Holds("db", v1alpha1.StateOrphaned, claim)
		noted.Survive()
		if records := s.Records("db"); len(records) != 1 || records[0].Labels["status"] != record.StatusUninstalled {
			s.Fatalf("want one record of an uninstalled release, got %+v", records)
		}

		s.deploy("db", pruneDisabled(), keepHistory)
		s.guarded("db", claim)
		s.settledAt("db", 2)
		noted.Survive()
	})
}

func TestDeleteInTheForeground(t *testing.T) {
	world.Shows(t, world.KeptObjectSurvives)
	withControl(t, func(s story) {
		s.deploy("db", pruneDisabled(), func(spec *spec) {
			spec.Uninstall = &helmv2.Uninstall{DeletionPropagation: new("foreground")} // and it waits for the objects to go
		})
		noted := s.Note(s.Claim("db-data"))
		s.flux.Delete("db", client.PropagationPolicy(metav1.DeletePropagationForeground))
		s.removed("db")
		noted.Survive()
	})
}

func TestDeleteWithTheNamespace(t *testing.T) {
	withControl(t, func(s story) {
		namespace := world.ClusterRef("Namespace", s.NS)
		s.deploy("db", pruneDisabled(), nil)
		s.guarded("db", s.Claim("db-data"))
		noted := s.Note(s.Claim("db-data"), namespace)

		if ran := s.Kubectl("delete", "--wait=false", "helmrelease/db", world.Arg(namespace)); s.Bare {
			ran.OK()
		} else {
			ran.Fails(world.Arg(namespace), "kept")
		}
		s.removed("db")
		noted.Survive()
	})
}

func TestDeleteWhileKeeperIsStopped(t *testing.T) {
	world.Shows(t, world.RemovalFinishes)
	alone(t, func(s story) {
		s.deploy("children", world.Values{}, nil)
		s.annotate(s.flux.Ref("children"), object.ChildrenKey, "pvc")
		s.guarded("children", s.Claim("children-data"))

		s.StopKeeper()
		s.deploy("marker", pruneDisabled(), nil)
		s.deploy("kubectl", world.Values{}, nil)
		s.Mark(s.Claim("kubectl-data"))
		noted := map[string]world.Noted{}
		for _, name := range []string{"children", "marker", "kubectl"} {
			noted[name] = s.Note(s.Claim(name + "-data"))
			s.flux.Delete(name)
		}
		for name, claim := range noted {
			if !s.Bare {
				s.flux.Condition(name, helmv2.ReleasedCondition, metav1.ConditionFalse, helmv2.UninstallFailedReason)
			}
			claim.Survive()
		}

		s.StartKeeper()
		for name, claim := range noted {
			s.removed(name)
			s.Holds(name, v1alpha1.StateOrphaned, s.Claim(name+"-data"))
			claim.Survive()
		}
	})
}
