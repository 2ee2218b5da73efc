package checkout_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"keeper.dev/keeper/adapters/flux"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// secret is in the values, variables and faulty files of the tests, and must be in no message.
const secret = "hunter2"

// files has the content of each path. One that starts with "-> " is a symbolic link.
type files map[string]string

func (f files) write(t *testing.T, dir string) string {
	t.Helper()
	for name, content := range f {
		name = filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(name), 0o700))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			check(t, os.Symlink(target, name))
		} else {
			check(t, os.WriteFile(name, []byte(content), 0o600))
		}
	}
	return dir
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// cluster implements app.BuildReader. It forbids the reading of objects named "forbidden".
type cluster map[object.Ref]*unstructured.Unstructured

func newCluster(t *testing.T, documents ...string) cluster {
	t.Helper()
	c := cluster{}
	for _, document := range append([]string{gitRepository("repo", "")}, documents...) {
		u := &unstructured.Unstructured{}
		check(t, yaml.Unmarshal([]byte(document), &u.Object))
		c[object.NewRef(u.GroupVersionKind().GroupKind(), u.GetNamespace(), u.GetName())] = u
	}
	return c
}

func (c cluster) Fetch(_ context.Context, ref object.Ref) (*unstructured.Unstructured, error) {
	if ref.Name == "forbidden" {
		return nil, apierrors.NewForbidden(schema.GroupResource{}, ref.Name, errors.New("no"))
	}
	return c[ref], nil
}

func (c cluster) All(_ context.Context, source app.Source) (all []app.Found, err error) {
	for ref, u := range c {
		if ref.GroupKind() == source.Kind {
			digest, failed := source.Digest(u)
			all, err = append(all, app.Found{Object: &object.Object{Ref: ref}, Value: digest.Value}), errors.Join(err, failed)
		}
	}
	return all, err
}

func (cluster) Served(kind schema.GroupKind) (*app.ServedKind, error) {
	return &app.ServedKind{GroupKind: kind, Namespaced: kind.Kind != "Namespace"}, nil
}

func (cluster) Capabilities(context.Context) (app.Capabilities, error) {
	return app.Capabilities{Version: "v1.31.7", APIs: []string{"example.com/v1", "example.com/v1/Disk"}}, nil
}

// build builds for the Kustomization root.
func (c cluster) build(ctx context.Context, dir string) (app.Change, error) {
	return flux.Kustomizations{}.Build(ctx, c, rootRef, dir)
}

var rootRef = object.NewRef(schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}, "ns", "root")

// scene is a cluster, a checkout and what should come of them.
type scene struct {
	reason string
	live   []string
	files  files
	// want has, for each parent's name, the names of its objects or else why it has none. wantErr is a part of the error.
	want    map[string]string
	wantErr string
}

func (s scene) play(t *testing.T) app.Change {
	t.Helper()
	dir := s.files.write(t, files{".git/HEAD": ""}.write(t, t.TempDir()))
	change, err := newCluster(t, s.live...).build(t.Context(), dir)
	got := summary(change)
	if strings.Contains(fmt.Sprint(got, err), secret) {
		t.Errorf("the result has a secret: %v, %v", got, err)
	}
	if (err != nil) != (s.wantErr != "") || err != nil && !strings.Contains(err.Error(), s.wantErr) {
		t.Fatalf("%s\ngot %v and the error %v, want the error %q", s.reason, got, err, s.wantErr)
	}
	if diff := cmp.Diff(s.want, got); err == nil && diff != "" {
		t.Errorf("%s\n-want +got:\n%s", s.reason, diff)
	}
	return change
}

func playAll(t *testing.T, scenes map[string]scene) {
	t.Helper()
	for name, s := range scenes {
		t.Run(name, func(t *testing.T) { s.play(t) })
	}
}

func summary(change app.Change) map[string]string {
	all := map[string]string{}
	for ref, m := range change {
		var words []string
		for _, u := range m.Objects {
			words = append(words, strings.TrimPrefix(u.GetNamespace()+"/"+u.GetName(), "ns/"))
		}
		slices.Sort(words)
		for _, ref := range m.Racing {
			words = append(words, "racing:"+ref.Name)
		}
		if m.Unknown != "" {
			words = append(words, "unknown:", m.Unknown)
		}
		if m.Fails != "" {
			words = append(words, "fails:", m.Fails)
		}
		all[ref.Name] = strings.Join(words, " ")
	}
	return all
}

func document(apiVersion, kind, name, rest string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n  namespace: ns\n%s\n", apiVersion, kind, name, rest)
}

func configMap(name, data string) string {
	return document("v1", "ConfigMap", name, "data: {"+data+"}")
}

func cm(name string) string { return configMap(name, "") }

func sourceOfKind(kind, name, spec string) string {
	return document("source.toolkit.fluxcd.io/v1", kind, name, "spec: {"+spec+"}")
}

func gitRepository(name, spec string) string {
	return sourceOfKind("GitRepository", name, "url: 'https://git.invalid/fleet', "+spec)
}

// ks is a Kustomization. Its inventory has ConfigMaps, and Kustomizations for the names that start with "ks:".
func ks(name, path, spec string, inventory ...string) string {
	if !strings.Contains(spec, "sourceRef") {
		spec = "sourceRef: {kind: GitRepository, name: repo}, " + spec
	}
	var entries []string
	for _, entry := range inventory {
		id := entry + "__ConfigMap"
		if child, ok := strings.CutPrefix(entry, "ks:"); ok {
			id = child + "_kustomize.toolkit.fluxcd.io_Kustomization"
		} else if child, ok := strings.CutPrefix(entry, "secret:"); ok {
			id = child + "__Secret"
		}
		entries = append(entries, "{v: v1, id: ns_"+id+"}")
	}
	labels := "  labels: {kustomize.toolkit.fluxcd.io/name: root, kustomize.toolkit.fluxcd.io/namespace: ns}\n"
	return document("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name,
		fmt.Sprintf("%sspec: {path: %q, prune: true, %s}\nstatus: {inventory: {entries: [%s]}}", labels, path, spec, strings.Join(entries, ", ")))
}

// root is a cluster with the one Kustomization, of the folder app.
func root(spec string, more ...string) []string {
	return append([]string{ks("root", "./app", spec)}, more...)
}

func only(summary string) map[string]string { return map[string]string{"root": summary} }
