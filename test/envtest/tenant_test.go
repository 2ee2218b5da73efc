package envtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// Forged records have their own story, beside the other bad records.
func TestATenantChangesAndLearnsNothingInAnotherNamespace(t *testing.T) {
	t.Parallel()
	victim := worlds.Kept.Story(t).Helm(4)
	tenant := victim.Beside("tenant").Helm(4)
	kept, plain := victim.Claim("db-data"), victim.Ref("Secret", "db-auth")
	victim.Deploy("db", world.Values{}).OK()
	victim.Keeper("keep", world.Arg(kept), "--reason", "a private note").OK()
	victim.Sealed("db", kept)
	tenant.Deploy("db", world.Values{}).OK()
	versions := func() []string {
		return []string{victim.Get(kept).GetResourceVersion(), victim.Get(plain).GetResourceVersion(),
			victim.Get(victim.Ref("Retention.keeper.dev", "db")).GetResourceVersion()}
	}
	before := versions()

	// The tenant's own objects claim to be the victim's, and to belong to a release there that does not exist.
	for _, release := range []string{"db", "invented"} {
		tenant.Apply(fmt.Sprintf(`apiVersion: v1
kind: ConfigMap
metadata:
  name: %[2]s-impostor
  annotations:
    keeper.dev/keep: "true"
    keeper.dev/guarded: ConfigMap/%[2]s-impostor
    keeper.dev/kept-in: %[1]s/%[2]s
    meta.helm.sh/release-name: %[2]s
    meta.helm.sh/release-namespace: %[1]s`, victim.NS, release))
	}
	tenant.Holds(object.Unmanaged, v1alpha1.StateGuarded, tenant.Ref("ConfigMap", "db-impostor"), tenant.Ref("ConfigMap", "invented-impostor"))

	// A Retention lists the victim's objects, and asks whether the victim's claim is kept.
	bait := tenant.Ref("Secret", "db-auth")
	forged := v1alpha1.Retention{Spec: v1alpha1.RetentionSpec{
		Keep: []v1alpha1.ObjectSelector{{Kind: "pvc"}},
		Kept: []v1alpha1.RememberedKeep{
			{ObjectReference: plain, UID: victim.Get(plain).GetUID(), Marks: []v1alpha1.Mark{{Key: object.KeepKey, Value: "true"}}},
			{ObjectReference: kept, UID: victim.Get(kept).GetUID(), Causes: []v1alpha1.Cause{{Reason: app.ReasonPolicy, Source: "gone"}}},
			{ObjectReference: bait, UID: tenant.Get(bait).GetUID(), Causes: []v1alpha1.Cause{{Reason: app.ReasonDependency, Source: "holds", Holder: &kept}}},
		},
		Leaks: []v1alpha1.RememberedKeep{{ObjectReference: kept, UID: victim.Get(kept).GetUID()}},
	}}
	forged.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Retention"))
	forged.Name, forged.Annotations = "db", map[string]string{object.ClearLeaksKey: "true,pvc"}
	text, err := yaml.Marshal(forged)
	tenant.Check(err)
	tenant.Apply(string(text))
	applyPolicy(tenant.Story, "everything", "{keep: [{kind: pvc}, {kind: ns}]}")
	awaitPolicy(tenant.Story, policyRef(tenant.Story, "everything"), policyState{Reason: "Holding", Objects: 1, Releases: 1})

	r := tenant.Holds("db", v1alpha1.StateSealed, tenant.Claim("db-data"))
	if shown := fmt.Sprint(r.Spec, r.Status); len(r.Status.Objects) != 2 || strings.Contains(shown, victim.NS+"/") || strings.Contains(shown, "private") {
		t.Errorf("the tenant's Retention shows more than its own claim and Secret: %s", shown)
	}
	if diff := cmp.Diff(before, versions()); diff != "" {
		t.Errorf("something of the victim's has been written: %s", diff)
	}
	victim.NoRetention("invented")
}
