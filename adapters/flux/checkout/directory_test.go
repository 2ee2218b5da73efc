package checkout_test

import "testing"

func TestTheTargetsPathIsMissing(t *testing.T) {
	const missing = "has no path app, which Kustomization ns/root applies"
	below := root("", ks("above", "above", "", "ks:root"))
	playAll(t, map[string]scene{
		"TheOnlyPath":       {live: root(""), files: files{"README": ""}, wantErr: missing},
		"AnotherPathExists": {live: root("", ks("infra", "infra", "")), files: files{"infra/main.tf": ""}, wantErr: missing},
		"StillAskedFor":     {live: below, files: files{"above/root.yaml": ks("root", "app/", "")}, wantErr: missing},
		"Moved":             {live: below, files: files{"above/root.yaml": ks("root", "new", ""), "new/a.yaml": cm("a")}, want: map[string]string{"above": "root", "root": "a"}},
		"RemovedButSpared": {
			live:  []string{document("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "root", "spec: {path: app, sourceRef: {kind: GitRepository, name: repo}}"), below[1]},
			files: files{"above/README": ""}, wantErr: missing, reason: "It lacks its parent's labels, so the prune passes it by.",
		},
		"Pruned": {
			live: []string{
				document("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "root",
					"  labels: {kustomize.toolkit.fluxcd.io/name: above, kustomize.toolkit.fluxcd.io/namespace: ns}\nspec: {path: app, sourceRef: {kind: GitRepository, name: repo}}"),
				below[1],
			},
			files: files{"above/README": ""}, want: map[string]string{"above": ""},
		},
	})
}
