package checkout_test

import (
	"path/filepath"
	"strings"
	"testing"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

func TestBuildsWhatFluxsLibraryBuildsFromDisk(t *testing.T) {
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cm("wide"))
	check(t, err)
	deployment := document("apps/v1", "Deployment", "web", "spec: {template: {spec: {containers: [{name: a, image: a}, {name: b, image: b}]}}}")
	for name, s := range map[string]scene{
		"Generated": {live: root(""), files: files{
			"app/a.yaml": cm("a") + "---\n" + cm("b"), "app/deep/er/c.yml": cm("c"), "app/d.json": cm("d"), "app/README": "x", "app-2/e.yaml": cm("e"),
			"app/own/kustomization.yml": "resources: [f.yaml]", "app/own/f.yaml": cm("f"), "app/own/g.yaml": cm("g"), "app/own/more/Kustomization": "resources: [../g.yaml]",
			"app/list.yaml": "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: h, namespace: ns}}]}", "app/empty.yaml": "# nothing\n",
		}},
		"Spec": {
			live: root(`targetNamespace: there, namePrefix: a-, nameSuffix: -z, images: [{name: a, newTag: v2}], components: [../extra, ../absent], ignoreMissingComponents: true,
  patches: [{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: ns}, spec: {template: {spec: {containers: [{name: b, args: ["--url=https://x"]}]}}}}'},
    {target: {name: gone}, patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, $patch: delete}'}]`),
			files: files{
				"app/kustomization.yaml": "resources: [../base]\nconfigMapGenerator: [{name: made, envs: [vars.env]}]", "app/vars.env": "A=b\nPATH\n",
				"base/all.yaml": deployment + "---\n" + cm("gone"), "base/kustomization.yaml": "resources: [all.yaml]",
				"extra/kustomization.yaml": "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [x.yaml]}", "extra/x.yaml": cm("extra"),
			},
		},
		"Windows": {live: root(""), files: files{
			"app/kustomization.yaml": windows("resources:\n- a.yaml\n- b.yaml\n"), "app/a.yaml": windows("---\n" + cm("a") + "---\n" + cm("b")), "app/b.yaml": wide,
		}},
		"OwnSchema": {live: root(""), files: files{
			"app/kustomization.yaml": "{resources: [a.yaml], openapi: {path: schema.json}}", "app/a.yaml": cm("a"), "app/schema.json": `{"definitions": {}}`,
		}},
		"Transformer": {live: root(""), files: files{
			"app/kustomization.yaml": "{resources: [a.yaml], transformers: [t.yaml]}", "app/a.yaml": cm("a"),
			"app/t.yaml": "{apiVersion: builtin, kind: PrefixSuffixTransformer, metadata: {name: t}, prefix: p-, fieldSpecs: [{path: metadata/name}]}",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			dir, c := s.files.write(t, t.TempDir()), newCluster(t, s.live...)
			change, err := c.build(t.Context(), dir)
			check(t, err)
			var got, want []map[string]any
			for _, u := range change[rootRef].Objects {
				unstructured.RemoveNestedField(u.Object, "metadata", "labels")
				got = append(got, u.Object)
			}
			_, err = fluxkustomize.NewGenerator(dir, *c[rootRef]).WriteFile(filepath.Join(dir, "app"))
			check(t, err)
			built, err := fluxkustomize.SecureBuild(dir, filepath.Join(dir, "app"), false)
			check(t, err)
			for _, resource := range built.Resources() {
				data, err := resource.MarshalJSON()
				check(t, err)
				want = append(want, nil)
				check(t, json.Unmarshal(data, &want[len(want)-1]))
			}
			if diff := cmp.Diff(want, got); diff != "" || len(got) == 0 {
				t.Errorf("%d objects, and -Flux +Keeper:\n%s", len(got), diff)
			}
		})
	}
}

func TestSource(t *testing.T) {
	two := files{"app/a.yaml": cm("a"), "app/sub/b.yaml": cm("b")}
	other := sourceOfKind("GitRepository", "other", "url: 'https://git.invalid/other'")
	const fromOther, elsewhere = "sourceRef: {kind: GitRepository, name: other}", "unknown: GitRepository ns/other fetches another repository or revision than the checkout's"
	playAll(t, map[string]scene{
		"MissingPath": {live: root("", ks("child", "./c", "")), files: files{"app/README": ""}, want: map[string]string{"root": "", "child": "fails: its path ./c does not exist"}},
		"EmptiedPath": {live: root(""), files: files{"app/README": ""}, want: only("")},
		"Defaults":    {live: root(""), files: files{"app/a.yaml": cm("a"), "app/.sops.yaml": "creation_rules: []", "app/.github/ci.yaml": "on: push"}, want: only("a")},
		"RulesEndDefaults": {
			reason: "With any rule, source-controller drops its default exclusions.",
			live:   root(""), files: files{"app/.github/a.yaml": cm("a"), ".sourceignore": "x"}, want: only("a"),
		},
		"IgnoreFiles": {
			live:  root(""),
			files: files{".sourceignore": "b.yaml\r\n", "app/sub/.sourceignore": "!b.yaml\n/c.yaml", "app/b.yaml": cm("x"), "app/sub/b.yaml": cm("b"), "app/sub/c.yaml": cm("y"), "app/c.yaml": cm("c")},
			want:  only("b c"),
		},
		"IgnoreField":    {live: root("", gitRepository("repo", `ignore: "/*\n!/app\n/app/sub"`)), files: two, want: only("a")},
		"SparseCheckout": {live: root("", gitRepository("repo", "sparseCheckout: [app/sub]")), files: two, want: only("b")},
		"NextIgnoreField": {
			live: root(""), files: files{"app/repo.yaml": gitRepository("repo", "ignore: b.yaml"), "app/b.yaml": cm("b")}, want: only("repo"),
		},
		"NextRevision": {
			live: root(""), files: files{"app/repo.yaml": gitRepository("repo", "ref: {tag: v2}")},
			want: only("unknown: GitRepository ns/repo fetches another repository or revision than the checkout's"),
		},
		"Links": {
			reason: "An artifact has no symbolic links.",
			live:   root(""), files: files{"app/a.yaml": "-> ../b.yaml", "b.yaml": cm("b"), "app/up": "-> ../..", "app/c.yaml": cm("c")}, want: only("c"),
		},
		"SubmoduleLeftOut": {live: root(""), files: files{".gitmodules": "\tpath = app/sub\n", "app/sub/b.yaml": cm("b")}, want: only("")},
		"SubmoduleNotCheckedOut": {
			live: root("", gitRepository("repo", "recurseSubmodules: true")), files: files{".gitmodules": "\tpath = app/sub\n", "app/a.yaml": cm("a")},
			want: only("unknown: the submodule app/sub is not checked out"),
		},
		"IncludesItsTwin": {
			live:  root("", gitRepository("twin", ""), gitRepository("repo", "include: [{repository: {name: twin}, fromPath: lib, toPath: app/in}]")),
			files: files{"lib/a.yaml": cm("a"), "app/b.yaml": cm("b")}, want: only("a b"),
		},
		"IncludesAnother": {
			live:  root("", other, gitRepository("repo", "include: [{repository: {name: other}, toPath: app/in}]"), ks("apart", "apart", "")),
			files: files{"app/a.yaml": cm("a"), "apart/b.yaml": cm("b")}, want: map[string]string{"root": elsewhere, "apart": "b"},
		},
		"OtherSources": {
			reason: "One of the same repository is built. One of another counts only if the commit changes it.",
			live: root("", other, sourceOfKind("GitRepository", "twin", "url: 'ssh://git@git.invalid/fleet.git'"),
				ks("same", "lib", "sourceRef: {kind: GitRepository, name: twin}"), ks("idle", "x", fromOther), ks("moved", "x", fromOther)),
			files: files{"app/all.yaml": ks("idle", "./x/", fromOther) + "---\n" + ks("moved", "y", fromOther), "lib/a.yaml": cm("a")},
			want:  map[string]string{"root": "idle moved", "same": "a", "moved": elsewhere},
		},
	})
}

func TestTree(t *testing.T) {
	parent := ks("root", "app", "", "ks:child")
	playAll(t, map[string]scene{
		"New": {
			live: root(""), files: files{"app/c.yaml": ks("child", "c", ""), "c/g.yaml": ks("grandchild", "g", "targetNamespace: there"), "g/a.yaml": cm("a")},
			want: map[string]string{"root": "child", "child": "grandchild", "grandchild": "there/a"},
		},
		"MovedFolder": {
			live: []string{parent, ks("child", "old", "", "a")}, files: files{"app/c.yaml": ks("child", "new", ""), "new/a.yaml": cm("a")},
			want: map[string]string{"root": "child", "child": "a"},
		},
		"OldFolderStays": {
			reason: "The child may build its old path at the new commit, before its parent has changed it.",
			live:   []string{parent, ks("child", "old", "", "a")}, files: files{"app/c.yaml": ks("child", "new", ""), "new/a.yaml": cm("a"), "old/README": ""},
			want: map[string]string{"root": "child", "child": "a racing:a"},
		},
		"WaitsForItsParent": {
			live: []string{parent, ks("child", "old", "dependsOn: [{name: root}]", "a")}, files: files{"app/c.yaml": ks("child", "new", ""), "new/a.yaml": cm("a"), "old/README": ""},
			want: map[string]string{"root": "child", "child": "a"},
		},
		"Removed": {
			reason: "What is left in the folder of a removed Kustomization does not matter. The grandchild has another's labels, and stays.",
			live:   []string{parent, ks("child", "c", "", "ks:grandchild"), ks("grandchild", "g", "")}, files: files{"app/README": "", "c/bad.yaml": "{"},
			want: map[string]string{"root": "", "grandchild": "fails: its path g does not exist"},
		},
		"RemovesItsOwnPath": {
			live: []string{ks("root", "app", "", "ks:root")}, files: files{"app/self.yaml": ks("root", "absent", "")}, wantErr: "has no path absent",
		},
		"Circle": {
			live: root(""), files: files{"app/self.yaml": ks("root", "b", ""), "b/self.yaml": ks("root", "app", "")}, wantErr: "still change each other",
		},
		"NoNamespace": {
			live: root(""), files: files{"app/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"},
			want: only("fails: ConfigMap a names no namespace, and spec.targetNamespace is not set"),
		},
	})
}

func encrypted(name, key string) string {
	return document("v1", "Secret", name, "stringData: {"+key+": 'ENC[AES256_GCM,data:x,type:str]'}\nsops: {mac: 'ENC[AES256_GCM,data:y]'}")
}

func TestVariables(t *testing.T) {
	from := func(kind, name string) string {
		return "decryption: {provider: sops}, postBuild: {substitute: {B: inline}, substituteFrom: [{kind: " + kind + ", name: " + name + "}, {kind: Secret, name: absent, optional: true}]}"
	}
	uses := files{"app/a.yaml": cm("${A}-${B}-${C:=default}")}
	playAll(t, map[string]scene{
		"FromTheCluster": {live: root(from("Secret", "vars"), document("v1", "Secret", "vars", "data: {A: bGl2ZQ==, B: eA==}"), cm("live-inline-default")), files: uses, want: only("live-inline-default")},
		"FromGit": {
			live:  root("", configMap("vars", "A: live"), ks("child", "c", from("ConfigMap", "vars"))),
			files: files{"app/vars.yaml": configMap("vars", "A: next"), "c/a.yaml": cm("${A}")}, want: map[string]string{"root": "vars", "child": "next"},
		},
		"PrunedFromGit": {
			live:  []string{ks("root", "app", "", "vars"), configMap("vars", "A: live"), ks("child", "c", from("ConfigMap", "vars, optional: true"))},
			files: files{"app/README": "", "c/a.yaml": cm("${A:=default}")}, want: map[string]string{"root": "", "child": "default"},
		},
		"Unreadable": {
			live: root(from("Secret", "forbidden")), files: uses,
			want: only("unknown: it takes variables from an object that is out of reach: Secret ns/forbidden cannot be read: access is forbidden"),
		},
		"UnreadableAndUnused": {live: root(from("Secret", "forbidden")), files: files{"app/a.yaml": configMap("${B}", "script: '$${A} $A'")}, want: only("inline")},
		"Disabled": {
			live: root(from("Secret", "forbidden")), want: only("${A}"),
			files: files{"app/a.yaml": document("v1", "ConfigMap", "${A}", "  annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}")},
		},
		"Encrypted": {
			live:  root(from("Secret", "vars"), document("v1", "Secret", "vars", "data: {A: bGl2ZQ==}"), cm("live")),
			files: files{"app/a.yaml": cm("${A}"), "app/vars.yaml": encrypted("vars", "A")}, want: only("live vars"),
		},
		"EncryptedAndNew": {
			live: root(from("Secret", "vars"), document("v1", "Secret", "vars", "")), files: files{"app/a.yaml": cm("x${A}"), "app/vars.yaml": encrypted("vars", "A")},
			want: only("unknown: it uses the variable A of Secret ns/vars, " + whichIsEncrypted),
		},
		"GeneratedFromEncrypted": {
			reason: "The hash in the name is that of the decrypted file.",
			live:   []string{ks("root", "app", "decryption: {provider: sops}, targetNamespace: ns", "secret:db-2f5g7h9k4m")},
			files:  files{"app/kustomization.yaml": "secretGenerator: [{name: db, envs: [db.env]}]", "app/db.env": "A=ENC[AES256_GCM,data:x]"}, want: only("db-2f5g7h9k4m"),
		},
		"NoDecryption": {live: root(""), files: files{"app/a.yaml": encrypted("a", "A")}, want: only("fails: Secret ns/a is encrypted, and spec.decryption is not set")},
		"BreaksTheYAML": {
			live: root("postBuild: {substitute: {A: '[" + secret + "'}}"), files: files{"app/a.yaml": configMap("a", "a: '${A}'")}, wantErr: "ConfigMap a has a malformed variable",
		},
	})
}

func TestASecretHasOnlyItsMetadata(t *testing.T) {
	change := scene{
		live: root("commonMetadata: {annotations: {a: b}}"), want: only("a"),
		files: files{"app/a.yaml": document("v1", "Secret", "a", "  labels: {empty: null}\ntype: Opaque\ndata: {a: eA==}\nstringData: {b: "+secret+"}")},
	}.play(t)
	want := map[string]any{"apiVersion": "v1", "kind": "Secret", "type": "Opaque", "metadata": map[string]any{
		"name": "a", "namespace": "ns", "annotations": map[string]any{"a": "b"},
		"labels": map[string]any{"empty": "", "kustomize.toolkit.fluxcd.io/name": "root", "kustomize.toolkit.fluxcd.io/namespace": "ns"},
	}}
	if diff := cmp.Diff(want, change[rootRef].Objects[0].Object); diff != "" {
		t.Error(diff)
	}
}
