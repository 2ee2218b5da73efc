package envtest

import (
	"fmt"
	"testing"
	"time"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// awaitCountdown waits until the object's keep has an end, or has none, and returns the time left.
func awaitCountdown(s *world.Story, ref object.Ref, running bool) (left time.Duration) {
	s.Helper()
	s.Retention("db", func(r *v1alpha1.Retention) error {
		status := world.StatusOf(r, ref)
		if status.State == "" || (status.Until != nil) != running {
			return fmt.Errorf("%s is not kept with countdown=%t", ref, running)
		}
		if running {
			left = time.Until(status.Until.Time)
		}
		return nil
	})
	return left
}

// awaitEnd waits until an object that a policy still matches has lost its tag, and says that its keep has ended.
func awaitEnd(s *world.Story, ref object.Ref) {
	s.Helper()
	s.Eventually(func() error {
		if annotations := s.Get(ref).GetAnnotations(); annotations[object.TagAnnotation] != "" || annotations[object.EndedKey] == "" {
			return fmt.Errorf("%s has %v", ref, annotations)
		}
		return nil
	})
	s.On(ref, "delete", "--dry-run=server").OK()
}

func TestRetainForCountsFromTheRemovalUntilAReinstall(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	claim, marked := h.Claim("db-data"), h.Claim("db-cache")
	values := world.Values{Extra: []string{cacheClaim}}
	applyPolicySample(h.Story, "policy-grace-period.yaml")
	h.Deploy("db", values).OK()
	h.On(marked, "annotate", object.KeepKey+"=true").OK()
	kept := h.Note(claim, marked)
	h.Sealed("db", claim, marked)
	awaitCountdown(h.Story, claim, false)

	h.Do("uninstall", "db").OK()
	if left := awaitCountdown(h.Story, claim, true); left.Round(time.Hour) != 168*time.Hour {
		t.Fatalf("the keep ends in %s, not in a week", left)
	}
	h.Deploy("db", values).OK()
	awaitCountdown(h.Story, claim, false)
	h.Sealed("db", claim, marked)

	applyPolicy(h.Story, "grace-period", "{keep: [{kind: pvc}], retainFor: 1s}")
	h.Do("uninstall", "db").OK()
	awaitEnd(h.Story, claim)
	kept.Remain()
	h.On(claim, "delete").OK()
	h.On(marked, "delete").Fails("is kept")

	h.Keeper("unkeep", world.Arg(marked)).OK()
	h.Kubectl("delete", "namespace", h.NS, "--wait=false").OK()
}

func TestRetainForWaitsWhileAPodUsesTheClaim(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	claim, pod := h.Claim("db-data"), h.Ref("Pod", "user")
	applyPolicy(h.Story, "week", "{keep: [{kind: pvc}], retainFor: 168h}")
	h.Deploy("db", world.Values{}).OK()
	h.Sealed("db", claim)
	h.Do("uninstall", "db").OK()
	awaitCountdown(h.Story, claim, true)

	h.Apply(bareObject(pod) + "spec: {containers: [{name: db, image: db.invalid/db}], volumes: [{name: a, persistentVolumeClaim: {claimName: db-data}}]}\n")
	awaitCountdown(h.Story, claim, false)
	applyPolicy(h.Story, "week", "{keep: [{kind: pvc}], retainFor: 1s}")
	h.On(policyRef(h.Story, "week"), "wait", "--for=jsonpath={.status.observedGeneration}=2", "--timeout=2m").OK()
	awaitCountdown(h.Story, claim, false)
	h.On(pod, "delete").OK()
	awaitEnd(h.Story, claim)
}

func TestADeletedPolicyLeavesAClaimStaleAndOtherKindsADay(t *testing.T) {
	withPolicies(t, func(h world.Helm) {
		claim, config := h.Claim("db-data"), h.Ref("ConfigMap", "db-config")
		applyPolicy(h.Story, "claims", "{keep: [{kind: pvc}, {kind: cm}]}")
		h.Deploy("db", world.Values{}).OK()
		kept := h.Note(claim, config)
		h.Sealed("db", claim, config)
		if !h.Bare {
			h.On(policyRef(h.Story, "claims"), "delete").OK()
			if left := awaitCountdown(h.Story, config, true); left.Round(time.Hour) != 24*time.Hour {
				h.Fatalf("the keep ends in %s, not in a day", left)
			}
			awaitCountdown(h.Story, claim, false)
			retention := h.Ref("Retention.keeper.dev", "db")
			h.Contains(h.Event(retention, "KeepLapsing"), config.String(), "claims")
			h.Contains(h.Event(retention, "KeepStale"), claim.String(), "claims")
		}
		h.Do("uninstall", "db").OK()
		kept.Survive()
		if !h.Bare {
			awaitCountdown(h.Story, config, false)
			h.Contains(h.Keeper("unkeep", "pvc/db-data", "cm/db-config").OK(), "is no longer kept.\n")
			h.Untouched(claim, world.ClusterRef("Namespace", h.NS))
			h.NoRetention("db")
		}
	})
}

func TestAPolicyThatIsPartOfItsReleaseLosesNothing(t *testing.T) {
	withPolicies(t, func(h world.Helm) {
		var values world.Values
		if !h.Bare {
			values.Extra = []string{keepPolicy("own", "{keep: [{kind: pvc}]}")}
		}
		h.Deploy("db", values).OK()
		kept := h.Note(h.Claim("db-data"))
		h.Sealed("db", h.Claim("db-data"))
		h.Do("uninstall", "db").OK()
		kept.Survive()
		if !h.Bare {
			h.Gone(policyRef(h.Story, "own"))
			h.Holds("db", v1alpha1.StateOrphaned, h.Claim("db-data"))
			awaitCountdown(h.Story, h.Claim("db-data"), false)
		}
	})
}

// It restarts the shared controller, so it runs beside no other.
func TestEditingAPolicyTakesBackOnlyWhatItAloneKept(t *testing.T) {
	h := worlds.Kept.Story(t).Helm(4)
	h.StopKeeper()
	h.StartKeeper("--lapse-after=1s")
	claim, cache, secret, config := h.Claim("db-data"), h.Claim("db-cache"), h.Ref("Secret", "db-auth"), h.Ref("ConfigMap", "db-config")
	h.Deploy("db", world.Values{Extra: []string{cacheClaim}}).OK()
	h.Mark(cache)
	applyPolicy(h.Story, "all", "{keep: [{}]}")
	applyPolicy(h.Story, "secrets", "{keep: [{kind: secret}]}")
	h.Sealed("db", claim, cache, secret, config)

	applyPolicy(h.Story, "all", "{keep: [{}], except: [{kind: cm}]}")
	h.Untouched(config)
	h.Sealed("db", claim, cache, secret)
	h.On(policyRef(h.Story, "all"), "delete").OK()
	h.Untouched(claim)
	h.Sealed("db", cache, secret)

	kept := h.Note(cache, secret)
	h.Do("uninstall", "db").OK()
	kept.Remain()
	h.Gone(claim, config)
}
