package commands

import "testing"

func TestUnkeepAllSaysWhenGitWillPutAMarkBack(t *testing.T) {
	s := begin(t, worlds.Kept, 4).Story
	const marked = `annotations: {keeper.dev/keep: "true"}`
	s.Apply("---\n"+claim("name: data, "+marked)+"---\n"+document("v1", "Namespace", "name: "+s.NS+", "+marked, ""),
		"--server-side", "--field-manager", "kustomize-controller")
	for _, flag := range []string{"--dry-run=true", "--dry-run=false"} {
		ran := s.Keeper("unkeep", "--all", flag)
		s.Contains(ran.OK(), "data is free only until kustomize-controller puts", "Namespace "+s.NS+" is free only until kustomize-controller puts")
		s.Contains(ran.Stderr, "remove that in Git")
	}
}
