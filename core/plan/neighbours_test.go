package plan_test

import (
	"encoding/json"
	"maps"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

func TestWhatOtherProgramsMisreadIsSealedLate(t *testing.T) {
	byNelm := func(s *scene) { s.Head().Content.ByNelm = true }
	asksForEarly := func(s *scene) { s.Head().Object.Labels = map[string]string{object.SealingKey: "early"} }
	takenOver := func(s *scene) {
		next := *s.Head()
		next.Revision, next.Content = 2, &helm.Content{Namespace: "shop", ByNelm: true, Documents: []manifest.Document{{Ref: claim}, {Ref: secret}}}
		s.Records = append(s.Records, next)
	}
	writtenIn := func(group, version string) change {
		ref := object.NewRef(schema.GroupKind{Group: group, Kind: "Thing"}, "shop", "thing")
		return all(listed(ref), marked(ref), document(ref, func(d *manifest.Document) { d.Version = version }))
	}
	unserved := document(claim, func(d *manifest.Document) { d.Unserved = true })
	checkPlans(t, map[string]planCase{
		"Nelm":          {"Its rollback would apply the seal.", all(marked(claim), byNelm), []string{"Kept data", "remember: data"}},
		"NelmLabelled":  {"No label makes that safe.", all(marked(claim), byNelm, asksForEarly), []string{"Kept data", "remember: data"}},
		"NelmSealed":    {"An earlier Keeper has sealed it.", all(held, byNelm), []string{"record:"}},
		"NelmTakesOver": {"It can roll back to a revision of Helm's.", all(held, takenOver), []string{"record:"}},
		"Beta": {"mapkubeapis has to find the one document, and the other is sealed as usual.", all(marked(claim), writtenIn("policy", "v1beta1")),
			[]string{"Kept data", "Kept thing", "record: seal data", "remember: data thing"}},
		"CustomBeta": {"Many custom kinds stay in beta for good.", writtenIn("example.com", "v1beta1"), []string{"Kept thing", "record: seal thing", "remember: thing"}},
		"Unserved":   {"Only mapkubeapis can mend that release.", all(held, unserved), []string{"record:"}},
	})
}

// writtenAtOnce sets annotations, given as keys and values, in one entry of managedFields. That also owns the named parts of the metadata.
func writtenAtOnce(manager string, ref object.Ref, parts map[string]any, pairs ...string) change {
	return func(s *scene) {
		meta, keys := s.live[ref], map[string]any{}
		for i := 0; i < len(pairs); i += 2 {
			meta.Annotations[pairs[i]], keys["f:"+pairs[i]] = pairs[i+1], struct{}{}
		}
		owned := map[string]any{"f:annotations": keys}
		maps.Copy(owned, parts)
		fields, _ := json.Marshal(map[string]any{"f:metadata": owned})
		meta.ManagedFields = append(meta.ManagedFields, metav1.ManagedFieldsEntry{Manager: manager, FieldsV1: metav1.NewFieldsV1(string(fields))})
	}
}

var setsOwners = map[string]any{"f:ownerReferences": struct{}{}}

func controlled(ref object.Ref) change {
	return all(exists(owner), func(s *scene) {
		s.live[ref].OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: owner.Kind, Name: owner.Name, UID: "db", Controller: new(true)}}
	})
}

func TestProgramsThatInstallChartsAreKnownUnderTheirOwnNames(t *testing.T) {
	child := object.NewRef(object.SecretKind, "shop", "child")
	hybrid := func(ref object.Ref) change {
		parts := map[string]any{"f:ownerReferences": struct{}{}, "f:labels": map[string]any{"f:" + object.ManagedByKey: struct{}{}}}
		return all(controlled(ref), labelled(ref, object.ManagedByKey, "Helm"),
			writtenAtOnce("manager", ref, parts, object.ReleaseNameKey, "db", object.ReleaseNamespaceKey, "shop", object.KeepKey, "true"))
	}
	checkPlans(t, map[string]planCase{
		"Terraform": {"A later version of the provider owns only the key that its upgrade has added, and that is the chart's.",
			written("terraform-provider-helm_v3.1.2_x5", secret, object.PolicyKey, object.PolicyKeep), nil},
		"Stranger": {"The same key from an unknown program is a mark.",
			written("terraform_v1", secret, object.PolicyKey, object.PolicyKeep), []string{"Kept auth", "record: seal auth", "remember: auth"}},
		"Hybrid":  {"The operator owns what it installs, and the mark is the chart's.", hybrid(secret), []string{"Kept auth", "record: seal auth", "remember: auth"}},
		"Copying": {"No record lists this one, so its operator has copied all that from its resource.", all(exists(child), hybrid(child)), nil},
	})
}

func TestAControllerDoesNotTakeBackAPersonsMark(t *testing.T) {
	copiesNo := func(key string) change { return writtenAtOnce("operator", claim, setsOwners, key, "false") }
	wasHeld := all(tagged(claim, ""), sealed(claim), inRetention(claim, []v1alpha1.Mark{userMark}))
	putBack, takenBack := []string{"Repaired data", "remember: data"}, []string{"record:", "remember:", "TakenBack data"}
	checkPlans(t, map[string]planCase{
		"Overwritten": {"The no was said of the owner.", all(wasHeld, copiesNo(object.KeepKey)), putBack},
		"Overridden":  {"keeper unkeep may have given the owner an override.", all(held, copiesNo(object.OverrideKey)), putBack},
		"ItsOwnMark": {"It may take back the mark that it has copied.",
			all(wasHeld, copiesNo(object.KeepKey), remembered(func(spec *v1alpha1.RetentionSpec) { spec.Kept[0].ByHand = false })), takenBack},
		"APerson": {"Someone who made the object with kubectl may say no.",
			all(wasHeld, writtenAtOnce("kubectl-client-side-apply", claim, setsOwners, object.KeepKey, "false")), takenBack},
	})
	if o := snapshot(wasHeld, copiesNo(object.KeepKey)).Objects[claim].Object; !(object.Settings{}).Guards(o) {
		t.Error("the claim is not guarded until Keeper has looked at it")
	}
}

func TestACopyOfATagKeepsNothing(t *testing.T) {
	copied := func(pairs ...string) change {
		return writtenAtOnce("kubectl-client-side-apply", claim, nil, append(pairs, object.PolicyKey, object.PolicyKeep, "kustomize.toolkit.fluxcd.io/prune", "disabled")...)
	}
	tagOf := func(namespace, name string) change {
		return copied(object.TagAnnotation, claim.Kind+"/"+name, object.KeptForKey, policy, object.TagNamespaceKey, namespace)
	}
	for name, c := range map[string]struct {
		reason string
		seen   change
		want   bool
	}{
		"OtherName":      {"The markers are the tag's.", tagOf("shop", "original"), false},
		"OtherNamespace": {"So they are under the same name elsewhere.", tagOf("production", "data"), false},
		"Restored":       {"In the same place it is the object itself.", tagOf("shop", "data"), true},
		"OlderTag":       {"A tag that names no namespace counts in any.", tagOf("", "data"), true},
		"OfAMark":        {"That tag was written for a mark, and the copy has the mark.", copied(object.TagAnnotation, claim.Kind+"/original"), true},
		"MarkedSince":    {"Keeper's own key is never part of a tag.", all(tagOf("shop", "original"), marked(claim)), true},
	} {
		o := snapshot(c.seen).Objects[claim].Object
		if s := (object.Settings{}); s.Guards(o) != c.want || s.KeepsDependencies(o) != c.want {
			t.Errorf("%s: %s\nguarded: %t, keeps its dependencies: %t", name, c.reason, s.Guards(o), s.KeepsDependencies(o))
		}
	}
}

func TestTheLabelsOfACustomResourceStayAsTheyAre(t *testing.T) {
	for name, seen := range map[string]change{"new": all(), "labelled before": labelled(owner, object.TagLabel, "true")} {
		s := snapshot(listed(owner), marked(owner), seen)
		tag := plan.New(s).Actions[0].(object.Patch)
		if forget := object.ForgetPatch(s.Objects[owner].Object); tag.Purpose != object.PurposeTag || len(tag.Labels)+len(forget.Labels) > 0 {
			t.Errorf("%s: the patch %s changes the labels %v, and an unkeep %v", name, tag.Purpose, tag.Labels, forget.Labels)
		}
	}
}
