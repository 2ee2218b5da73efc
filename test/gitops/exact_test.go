package gitops

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// markers are ways to ask for a keep: whole, half, misspelled and another tool's.
var markers = []string{
	"", marked, "annotations: {helm.sh/resource-policy: keep}",
	"annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}", "labels: {kustomize.toolkit.fluxcd.io/prune: Disabled}",
	syncOptions("Prune=false"), syncOptions("Delete=false"), syncOptions("delete=false"), syncOptions("Delete=true,Delete=false"),
}

// The preview says the same on a stand-in and on the real program, so this also holds those two together.
func TestPreviewIsExact(t *testing.T) {
	world.AlwaysRepeat(t)
	withControls(t, func(s story) {
		for round := range world.Rounds(1, 3) {
			deleteAsPreviewed(s, round)
		}
	})
}

// deleteAsPreviewed deletes a random app with another under it.
func deleteAsPreviewed(s story, round int) {
	dice := rand.New(rand.NewPCG(uint64(round), 1))
	folders, names := paths{}, []string{fmt.Sprint("root-", round), fmt.Sprint("child-", round)}
	var refs []object.Ref
	for i, marker := range markers {
		folder, name := names[dice.IntN(2)], fmt.Sprint("object-", round, "-", i)
		if dice.IntN(2) == 0 {
			refs, folders[folder] = append(refs, s.Claim(name)), append(folders[folder], s.claim(name, marker))
		} else {
			refs, folders[folder] = append(refs, s.cm(name)), append(folders[folder], s.configMap(name, marker))
		}
	}
	s.Commit(folders)
	child := s.Draft(s.tool, names[1], options{})
	root := s.deploy(names[0], options{}, append(folders[names[0]], child.Manifest())...)
	child.Green()
	s.Eventually(func() error { return allTagged(s) })

	var result cascade.Result
	s.Check(json.Unmarshal([]byte(root.Keeper("preview", "-o", "json").OK()), &result))
	fates := map[object.Ref]cascade.Fate{}
	result.Target.Each(func(n *cascade.Node) { fates[n.Ref] = n.Fate })
	noted := map[object.Ref]world.Noted{}
	for _, ref := range refs {
		noted[ref] = s.Note(ref)
	}
	root.Delete()
	s.Gone(child.Ref)
	for _, ref := range refs {
		switch fates[ref] {
		case cascade.Deleted:
			noted[ref].Lost()
		case cascade.Stays:
			noted[ref].Remain()
		default:
			s.Errorf("the preview says %q of %s", fates[ref], ref)
		}
	}
}

// allTagged returns nil once all that is to be kept has its tag.
func allTagged(s story) error {
	var list struct{ Objects []v1alpha1.ObjectStatus }
	s.Check(json.Unmarshal([]byte(s.Keeper("list", "-o", "json").Stdout), &list))
	for _, o := range list.Objects {
		if o.State == v1alpha1.StatePending {
			return fmt.Errorf("%s has no tag yet", o.Name)
		}
	}
	return nil
}
