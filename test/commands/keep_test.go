package commands

import (
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestKeepAndUnkeepLastAgainstWhatTheChartSays(t *testing.T) {
	world.EachHelm(t, func(t *testing.T, major int) {
		h := begin(t, worlds.Kept, major)
		values := func(changing string) world.Values {
			return extra(claim(`name: kept, annotations: {keeper.dev/keep: "false"}`), claim(`name: control, annotations: {keeper.dev/keep: "false"}`),
				claim(`name: freed, annotations: {keeper.dev/keep: "true"}`), claim(`name: changing, annotations: {keeper.dev/keep: "`+changing+`"}`))
		}
		h.Deploy("db", values("true")).OK()
		h.Keeper("keep", "pvc/kept", "pvc/changing").OK()
		h.Contains(h.Keeper("unkeep", "pvc/freed").OK(), "It now says keeper.dev/override=false")
		h.Deploy("db", values("false")).OK()
		guarded(h.Story, h.Claim("kept"), h.Claim("changing"))
		deletable(h.Story, h.Claim("freed"))

		noted := h.Note(h.Claim("kept"), h.Claim("changing"))
		h.Sealed("db", h.Claim("kept"), h.Claim("changing"))
		h.Do("uninstall", "db").OK()
		noted.Remain()
		h.Gone(h.Claim("freed"), h.Claim("control"))
		h.Keeper("unkeep", "pvc/kept", "pvc/changing").OK()
		h.Untouched(h.Claim("kept"), h.Claim("changing"))
	})
}

func TestNoCommandCallsAnAdmissionPolicyGuarded(t *testing.T) {
	h := begin(t, worlds.Kept, 4)
	const kind = "ValidatingAdmissionPolicyBinding"
	loose, listed := world.ClusterRef(kind+".admissionregistration.k8s.io", h.NS+"-loose"), world.ClusterRef(kind+".admissionregistration.k8s.io", h.NS)
	binding := func(ref object.Ref) string {
		return document("admissionregistration.k8s.io/v1", kind, "name: "+ref.Name, "spec: {policyName: none, validationActions: [Deny]}")
	}
	h.Apply("---\n" + binding(loose))
	h.Keeper("keep", world.Arg(loose), "--dry-run").Fails("exempts its kind")
	h.Keeper("keep", world.Arg(loose)).Fails("exempts its kind")
	h.Untouched(loose)

	h.Deploy("db", extra(binding(listed))).OK()
	h.Contains(h.Keeper("keep", world.Arg(listed)).OK(), "cannot be guarded")
	deletable(h.Story, listed)
	previewed := h.Keeper("preview", world.Arg(listed), "--fail-on", "marked")
	previewed.Fails("has failed")
	h.Contains(previewed.Stdout, "exempts its kind")
	h.Do("uninstall", "db").OK()
	h.Contains(h.Keeper("list").OK(), string(v1alpha1.StateUnguarded))
	h.Contains(h.Keeper("audit").Stdout, "problem: NotGuardable")
}
