package envtest

import (
	"strings"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestTheRefusalForAContainerWithItsOwnKeepOffersNoExemption(t *testing.T) {
	t.Parallel()
	s := worlds.Kept.Story(t)
	selected := s.Beside("selected").NS
	s.Serve(s.Group(), "Widget")
	containers := []object.Ref{world.ClusterRef("Namespace", s.NS), world.CRDRef(s.Group(), "Widget"), world.ClusterRef("Namespace", selected)}
	s.On(containers[0], "annotate", object.KeepKey+"=true").OK()
	s.On(containers[1], "label", object.KeepKey+"=true").OK()
	s.Apply("{apiVersion: keeper.dev/v1alpha1, kind: ClusterKeepPolicy, metadata: {name: " + selected + "},\n" +
		"spec: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: " + selected + "}}, keep: [{kind: Namespace}]}}")
	s.Kubectl("wait", "clusterkeeppolicy/"+selected, "--for=condition=Ready", "--timeout=2m").OK()
	for _, ref := range containers {
		ran := s.On(ref, "delete", "--dry-run=server")
		if ran.Fails("is kept by", "deletes all that is in it"); strings.Contains(ran.Stderr, "=false") {
			t.Errorf("the refusal offers a way that loses what is kept: %s", ran.Stderr)
		}
	}
	s.Kubectl("delete", "clusterkeeppolicy/"+selected).OK()
}

func TestAPasswordThatTheNextChartMakesAHook(t *testing.T) {
	withControl(t, func(h world.Helm) {
		key := h.Ref("Secret", "key")
		chart := func(annotations string) world.Values {
			return world.Values{Extra: []string{"apiVersion: v1\nkind: Secret\nmetadata: {name: key, annotations: {" + annotations + "}}\n",
				deploymentWith("db", "containers: [{name: db, image: db.invalid/db, envFrom: [{secretRef: {name: key}}]}], "+
					"volumes: [{name: a, persistentVolumeClaim: {claimName: db-data}}]")}}
		}
		h.Deploy("db", chart("")).OK()
		h.Mark(h.Claim("db-data"))
		h.Sealed("db", key)
		noted, hooked := h.Note(key), chart(object.HookKey+": 'pre-install,pre-upgrade'")

		refused(h.Story, h.Deploy("db", hooked))
		noted.Survive()
		if h.Bare {
			return
		}
		h.Contains(h.Notice("db", "BecameHook"), key.String(), "--no-hooks")
		h.Keeper("unkeep", world.Arg(key)).Fails(h.Claim("db-data").String(), "--force")
		h.Deploy("db", hooked, "--no-hooks").OK()
		h.Holds("db", v1alpha1.StateOrphaned, key)
		refused(h.Story, h.Deploy("db", hooked))
		noted.Remain()
	})
}

func TestAnUpgradeThatRenamesAStatefulSetIsNotReady(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	claim, empty := h.Claim("data-db-0"), h.Claim("data-orders-0")
	h.Deploy("db", only(database("db", "db-auth", "Retain"))).OK()
	h.Get(claim)
	h.Keeper("keep", world.Arg(claim)).OK()

	h.Deploy("db", only(database("orders", "db-auth", "Retain"))).OK()
	h.Contains(h.NotReady("db", "ClaimNotMounted"), claim.String(), empty.String())
}

func TestAVolumeIsFreedOnceItsClaimHasGone(t *testing.T) {
	t.Parallel()
	h := worlds.Kept.Story(t).Helm(4)
	claim := h.Claim("db-data")
	volume, document := volumeFor(claim, "Retain")
	h.Apply(document)
	h.Deploy("db", world.Annotated(object.PolicyKey, object.PolicyKeep)).OK()
	awaitBinding(h.Story, claim)
	shownAsHolding(h.Story, "db", claim, volume)
	deletionRefused(h.Story, volume)

	h.On(claim, "delete").OK()
	h.Untouched(volume, world.ClusterRef("Namespace", h.NS))
	h.NoRetention("db")
	h.On(volume, "delete").OK()
}
