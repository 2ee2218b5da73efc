package plan_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/object"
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
