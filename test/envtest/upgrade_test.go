package envtest

import (
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func labelled(tier string) world.Values {
	return world.Values{Claim: world.ClaimValues{Labels: map[string]string{"tier": tier, "only-" + tier: "yes"}}}
}

// The control runs the same assertions on the labels, so sealing changes nothing that Helm does.
func TestKeepOutlastsUpgradeRollbackAndFailure(t *testing.T) {
	world.Shows(t, world.KeeperIsQuiet)
	withControl(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		expect := func(tier string) {
			h.Helper()
			h.Sealed("db", claim)
			u := h.Get(claim)
			got := u.GetLabels()
			delete(got, object.TagLabel)
			want := maps.Clone(labelled(tier).Claim.Labels)
			want[object.ManagedByKey] = "Helm"
			if diff := cmp.Diff(want, got); diff != "" {
				h.Fatalf("labels (-want +got):\n%s", diff)
			}
			if u.GetAnnotations()[object.PolicyKey] != "keep" {
				h.Fatal("the mark is gone")
			}
		}
		h.Deploy("db", labelled("one")).OK()
		h.Mark(claim)
		noted := h.Note(claim)
		expect("one")

		h.Deploy("db", labelled("two")).OK()
		expect("two")
		h.Do("rollback", "db", "1").OK()
		expect("one")
		broken := labelled("one")
		broken.Broken = true
		h.Deploy("db", broken).Fails("db-broken")
		expect("one")

		h.Do("uninstall", "db").OK()
		noted.Survive()
	})
}

func TestKeepOutlastsForcedReplacement(t *testing.T) {
	withControl(t, func(h world.Helm) {
		claim, secret := h.Claim("db-data"), h.Ref("Secret", "db-auth")
		clientSide := h.Pick(nil, []string{"--server-side=false"})
		h.Deploy("db", world.Values{}, clientSide...).OK()
		h.Mark(claim)
		h.On(secret, "label", "kustomize.toolkit.fluxcd.io/prune=disabled").OK()
		h.On(claim, "label", "witness=yes").OK()
		noted := h.Note(claim, secret)
		h.Sealed("db", claim, secret)

		h.Deploy("db", world.Values{}, append(clientSide, h.Pick([]string{"--force"}, []string{"--force-replace"})...)...).OK()
		if h.Get(claim).GetLabels()["witness"] != "" {
			h.Fatal("the upgrade did not replace the claim")
		}
		h.Sealed("db", claim, secret)
		h.Do("uninstall", "db").OK()
		noted.Survive()
		if h.Bare {
			return
		}
		// The mark that was put back is the user's, to remove as before.
		h.On(claim, "annotate", "helm.sh/resource-policy-").OK()
		h.Untouched(claim)
	})
}

func TestKeepOutlastsAnUpgradeThatDropsTheObject(t *testing.T) {
	withControl(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		h.Deploy("db", world.Annotated("kustomize.toolkit.fluxcd.io/prune", "disabled")).OK()
		noted := h.Note(claim)
		h.Sealed("db", claim)
		h.Deploy("db", world.NoClaim()).OK()
		noted.Survive()
		h.Holds("db", v1alpha1.StateOrphaned, claim)
		h.Do("uninstall", "db").OK()
		noted.Survive()
		if !h.Bare {
			h.On(claim, "delete").Fails("is kept by kustomize.toolkit.fluxcd.io/prune=disabled")
		}
	})
}

func TestKeepOutlastsTheCleanUpOfAFailedUpgrade(t *testing.T) {
	withControl(t, func(h world.Helm) {
		h.Deploy("db", world.NoClaim()).OK()
		values := world.Annotated(object.KeepKey, "true")
		values.Broken = true
		h.Deploy("db", values, "--cleanup-on-fail").Fails()
		if h.Bare {
			h.Gone(h.Claim("db-data"))
			return
		}
		h.Sealed("db", h.Claim("db-data"))
		h.Note(h.Claim("db-data")).Remain()
	})
}

// The control expects the same data, in text that indenting could spoil.
func TestSealedDataIsUpgradedAndRolledBackAsUsual(t *testing.T) {
	withControl(t, func(h world.Helm) {
		const start = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: script}\ndata:\n"
		script := h.Ref("ConfigMap", "script")
		first := map[string]string{"run": "  indented\n\n\ttabbed\n---\n\n", "dropped": "two lines"}
		expect := func(want map[string]string) {
			h.Helper()
			h.Sealed("db", script)
			got, _, err := unstructured.NestedStringMap(h.Get(script).Object, "data")
			h.Check(err)
			if diff := cmp.Diff(want, got); diff != "" {
				h.Fatalf("data (-want +got):\n%s", diff)
			}
		}
		h.Deploy("db", world.Values{Extra: []string{start + "  run: |2+\n      indented\n\n    \ttabbed\n    ---\n\n  dropped: 'two\n    lines'"}}).OK()
		h.Mark(script)
		noted := h.Note(script)
		expect(first)
		h.Deploy("db", world.Values{Extra: []string{start + "  run: plain\n  added: new"}}).OK()
		expect(map[string]string{"run": "plain", "added": "new"})
		h.Do("rollback", "db", "1").OK()
		expect(first)
		h.Do("uninstall", "db").OK()
		noted.Survive()
	})
}

func TestOneHelmReadsWhatTheOtherWrote(t *testing.T) {
	withControl(t, func(h world.Helm) {
		claim, other := h.Claim("db-data"), h.Helm(map[int]int{3: 4, 4: 3}[h.Major])
		h.Deploy("db", world.Values{}).OK()
		h.Mark(claim)
		noted := h.Note(claim)
		h.Sealed("db", claim)
		other.Deploy("db", world.Values{Message: "second"}).OK()
		h.Sealed("db", claim)
		h.Do("uninstall", "db").OK()
		noted.Survive()
	})
}

func TestKeepOutlastsATakeoverByForce(t *testing.T) {
	withPolicies(t, func(h world.Helm) {
		claim := h.Claim("db-data")
		h.Deploy("db", world.Values{}, "--server-side=false").OK()
		h.Mark(claim)
		noted := h.Note(claim)
		h.Sealed("db", claim)
		h.Deploy("next", world.Values{Fullname: "db"}, "--server-side=false", "--take-ownership", "--force-replace").OK()
		h.Sealed("next", claim)
		h.Do("uninstall", "db", "next").OK()
		noted.Survive()
	})
}
