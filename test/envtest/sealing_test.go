package envtest

import (
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// sealedLate asserts that the record stays as it is until the uninstall, and that the claim survives that.
func sealedLate(h world.Helm) {
	h.Helper()
	claim := h.Claim("db-data")
	original, noted := manifest(h, 1), h.Note(claim)
	h.Mark(claim)
	h.Holds("db", v1alpha1.StateGuarded, claim)
	expectManifest(h, 1, original)
	refused(h.Story, h.Do("uninstall", "db"))
	h.Finished("db")
	noted.Survive()
}

func TestLateSealingByReleaseLabel(t *testing.T) {
	withControl(t, func(h world.Helm) {
		h.Deploy("db", world.Values{}, "--labels", object.SealingKey+"=Late").OK()
		sealedLate(h)
	})
}

func TestLateSealingByFlag(t *testing.T) {
	worlds.Both(t, func(s *world.Story) {
		s.StopKeeper()
		s.StartKeeper("--sealing", "late")
		s.Helm(4).Deploy("db", world.Values{}).OK()
		sealedLate(s.Helm(4))
	})
}

// core/loop_test.go plays a controller that answers each seal, which takes minutes to tell from this.
func TestIdenticalUpgradesOnlyPutASealOff(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	claim := h.Claim("db-data")
	h.Deploy("db", world.Values{}).OK()
	h.Mark(claim)
	for range 6 {
		h.Sealed("db", claim)
		h.Deploy("db", world.Values{}).OK()
	}
	h.Contains(h.Event(h.Ref("Retention.keeper.dev", "db"), "SealingLate"), "each of the 6 times that Keeper sealed", "keeper.dev/sealing=early")
	h.Sealed("db", claim)
	h.Do("uninstall", "db").OK()
}

func TestASealedSecretStaysWhereOtherToolsRedactIt(t *testing.T) {
	withControl(t, func(h world.Helm) {
		auth, listed := h.Ref("Secret", "db-auth"), h.Ref("Secret", "listed")
		values := world.Values{Extra: []string{`apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: listed}}
  - {apiVersion: v1, kind: Secret, metadata: {name: listed}, stringData: {key: correct-horse}}
  - {apiVersion: v1, kind: Secret, metadata: {name: unkept}}`}}
		h.Deploy("db", values).OK()
		h.Mark(auth, listed)
		noted := h.Note(auth, listed)
		h.Sealed("db", auth, listed)
		for document := range strings.SplitSeq(manifest(h, 1), "\n---\n") {
			shows := strings.Contains(document, "correct-horse") && !strings.Contains(document, "\nkind: Secret\n")
			if !h.Bare && (shows || strings.Contains(document, "# keeper.dev/original:")) {
				h.Errorf("no tool redacts this:\n%s", document)
			}
		}

		h.Deploy("db", values).OK()
		h.Do("rollback", "db", "1").OK()
		h.Sealed("db", auth, listed)
		h.Contains(h.On(listed, "get", "-o", "jsonpath={.data}").OK(), `{"key":"Y29ycmVjdC1ob3JzZQ=="}`)
		h.Do("uninstall", "db").OK()
		h.Gone(h.Ref("ConfigMap", "listed"), h.Ref("Secret", "unkept"))
		noted.Survive()
	})
}

func TestOrdinaryUpgradesCauseNoFallBack(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	for _, message := range []string{"a", "b", "c", "d", "e", "f", "g"} {
		values := world.Annotated(object.KeepKey, "true")
		values.Message = message
		h.Deploy("db", values).OK()
		h.Sealed("db", h.Claim("db-data"))
	}
}
