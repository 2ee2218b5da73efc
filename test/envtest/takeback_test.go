package envtest

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func manifest(h world.Helm, revision int) string {
	h.Helper()
	return h.Do("get", "manifest", "db", "--revision", fmt.Sprint(revision)).OK()
}

func expectManifest(h world.Helm, revision int, want string) {
	h.Helper()
	if diff := cmp.Diff(want, manifest(h, revision)); diff != "" {
		h.Fatalf("revision %d (-want +got):\n%s", revision, diff)
	}
}

func TestRemovingTheMarkRestoresEveryRevision(t *testing.T) {
	withKeeper(t, func(h world.Helm) {
		documents, kept := everyShape(h.Story, "{}")
		h.Deploy("db", world.Values{Extra: documents}).OK()
		original := manifest(h, 1)
		h.Mark(kept...)
		h.Sealed("db", kept...)
		h.Deploy("db", world.Values{Extra: documents, Message: "second"}).OK()
		h.Sealed("db", kept...)
		h.Do("rollback", "db", "1").OK()
		h.Sealed("db", kept...)
		if manifest(h, 3) == original {
			h.Fatal("the manifest was never sealed")
		}

		for _, ref := range kept {
			h.On(ref, "annotate", "helm.sh/resource-policy-").OK()
		}
		h.NoRetention("db")
		h.Untouched(kept...)
		expectManifest(h, 1, original)
		expectManifest(h, 3, original)
		h.Do("uninstall", "db").OK()
		h.Gone(kept...)
	})
}

func TestUnkeepReturnsOnceTheKeepIsGone(t *testing.T) {
	withKeeper(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		h.Deploy("db", world.Values{}).OK()
		original, annotations := manifest(h, 1), h.Get(claim).GetAnnotations()
		h.Contains(h.Keeper("keep", "pvc/db-data", "--reason", "Customer data").OK(), "an uninstall of release "+h.NS+"/db skips it")
		h.On(claim, "annotate", "argocd.argoproj.io/sync-options=Prune=false").OK()

		h.Contains(h.Keeper("unkeep", "pvc/db-data").OK(), "is no longer kept.")
		h.On(claim, "delete", "--dry-run=server").OK()
		h.Untouched(claim) // it says that its keep has ended until the register has dropped it
		if diff := cmp.Diff(annotations, h.Get(claim).GetAnnotations()); diff != "" {
			h.Fatalf("annotations (-want +got):\n%s", diff)
		}
		expectManifest(h, 1, original)
		h.Do("uninstall", "db").OK()
		h.Gone(claim)
		h.NoRetention("db")
	})
}

func TestKeepFalseReleasesAgainstTheChart(t *testing.T) {
	withKeeper(t, func(h world.Helm) {
		claim, values := h.Claim("db-data"), world.Annotated(object.PolicyKey, "keep")
		secret := h.Ref("Secret", "db-auth") // the chart's keep brings it along
		h.Deploy("db", values).OK()
		h.Sealed("db", secret)
		original, noted := manifest(h, 1), h.Note(claim)

		h.On(claim, "annotate", "keeper.dev/keep=false").OK()
		h.Holds("db", v1alpha1.StateReleased, claim)
		h.On(claim, "annotate", "keeper.dev/keep-").OK()
		h.Sealed("db", secret)
		expectManifest(h, 1, original)
		if h.Get(claim).GetAnnotations()[object.PolicyKey] != "keep" {
			h.Fatal("the chart's keep has not come back")
		}
		h.Do("uninstall", "db").OK()
		noted.Remain()

		h.Deploy("db", values).OK()
		h.Contains(h.Keeper("unkeep", "pvc/db-data").OK(), "keeper.dev/keep=false, because its chart renders helm.sh/resource-policy")
		h.Deploy("db", values).OK()
		h.Holds("db", v1alpha1.StateReleased, claim)
		h.Do("uninstall", "db").OK()
		h.Gone(claim)
		h.NoRetention("db")
	})
}

func TestTheDenialSaysHowToTakeTheKeepBack(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	claim := h.Claim("db-data")
	h.Deploy("db", world.Values{}).OK()
	h.Mark(claim)
	h.Sealed("db", claim)
	target := "persistentvolumeclaim/db-data -n " + h.NS
	h.On(claim, "delete").Fails("keeper unkeep "+target, "kubectl annotate --overwrite "+target+" keeper.dev/keep=false")
	h.Kubectl("annotate", "--overwrite", "persistentvolumeclaim/db-data", "keeper.dev/keep=false").OK()
	h.On(claim, "delete").OK()
	h.NoRetention("db")
}

func TestANamesakeInheritsNothing(t *testing.T) {
	h := worlds.Kept.Story(t).Helm(4)
	claim := h.Claim("db-data")
	h.Deploy("db", world.Values{}).OK()
	h.Mark(claim)
	h.Sealed("db", claim)
	h.StopKeeper()
	h.On(claim, "annotate", "keeper.dev/keep=false").OK()
	h.On(claim, "delete").OK()
	h.Deploy("db", world.Values{}).OK()
	h.StartKeeper()
	h.NoRetention("db")
	h.Untouched(claim)
}

func TestKeepFalseLetsAnUpgradeDropWhatTheChartKeeps(t *testing.T) {
	withControl(t, func(h world.Helm) {
		h.Driver = "configmap"
		claim := h.Claim("db-data")
		h.Deploy("db", world.Annotated(object.PolicyKey, "keep")).OK()
		noted := h.Note(claim)
		h.On(claim, "annotate", "keeper.dev/keep=false").OK()
		h.Holds("db", v1alpha1.StateReleased, claim)
		h.Deploy("db", world.NoClaim()).OK()
		if h.Bare {
			noted.Remain()
		} else {
			noted.Lost()
		}
	})
}
