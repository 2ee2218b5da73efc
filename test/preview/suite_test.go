// Package preview holds `keeper preview` against golden files, and against real deletions.
// Flux's and Fleet's kinds are served, but no controller acts on them.
package preview

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/fleetrig"
	"keeper.dev/keeper/test/internal/fluxrig"
	"keeper.dev/keeper/test/internal/world"
)

var (
	worlds world.Pair
	update = flag.Bool("update", false, "write the golden files")

	errUnsettled = errors.New("the cluster has not settled")
)

// group has the kind Widget, which both clusters serve from the start, so that the garbage collector knows it.
const group = "preview.example.com"

func TestMain(m *testing.M) {
	worlds.Main(m, func(ctx context.Context, w *world.World) error {
		var errs []error
		for _, crd := range []string{world.CRD(group, "Widget"), world.CRD("fleet.cattle.io", "GitRepo"), world.CRD("fleet.cattle.io", "HelmOp")} {
			u := &unstructured.Unstructured{}
			errs = append(errs, yaml.Unmarshal([]byte(crd), u), w.Client.Create(ctx, u))
		}
		return errors.Join(append(errs, fluxrig.InstallCRDs(ctx, w), fleetrig.InstallCRDs(ctx, w))...)
	})
}

// scene is a story whose namespace has a fixed name, so that the output can be pinned.
type scene struct{ *world.Story }

func stage(t *testing.T, w *world.World, namespace string) scene {
	t.Helper()
	t.Parallel()
	return scene{w.StoryIn(t, namespace)}
}

// writeChart makes a chart that renders the manifest. Its Chart.yaml ends with the given lines.
func writeChart(dir, manifest string, metadata ...string) error {
	return errors.Join(os.Mkdir(filepath.Join(dir, "templates"), 0o700),
		os.WriteFile(filepath.Join(dir, "templates", "all.yaml"), []byte(manifest), 0o600),
		os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte("apiVersion: v2\nname: app\nversion: 1.0.0\n"+strings.Join(metadata, "\n")), 0o600))
}

func (s scene) chart(manifest string, metadata ...string) string {
	s.Helper()
	dir := s.TempDir()
	s.Check(writeChart(dir, manifest, metadata...))
	return dir
}

func (s scene) install(release string, documents ...string) {
	s.Helper()
	s.Helm(3).Do("install", release, s.chart(join(documents...))).OK()
}

// create makes objects, with any status that their documents have. Those without a namespace get the scene's.
func (s scene) create(documents ...string) {
	s.Helper()
	for _, document := range documents {
		u := &unstructured.Unstructured{}
		s.Check(yaml.Unmarshal([]byte(document), u))
		if u.GetNamespace() == "" {
			u.SetNamespace(s.NS) // the client drops it for a cluster-scoped kind
		}
		status := u.Object["status"]
		s.Eventually(func() error { return s.Client.Create(s.Context(), u, client.FieldOwner("test")) }) // its kind may be new
		if status != nil {
			u.Object["status"] = status
			s.Check(s.Client.Status().Update(s.Context(), u))
		}
	}
}

// patch changes an object's metadata as the field manager would.
func (s scene) patch(ref object.Ref, manager string, metadata map[string]any) {
	s.Helper()
	data, err := json.Marshal(map[string]any{"metadata": metadata})
	s.Check(err)
	s.Check(s.Client.Patch(s.Context(), s.Get(ref), client.RawPatch(types.MergePatchType, data), client.FieldOwner(manager)))
}

func (s scene) annotate(ref object.Ref, key, value string) {
	s.Helper()
	s.patch(ref, "kubectl-annotate", map[string]any{"annotations": map[string]string{key: value}})
}

func (s scene) own(ref object.Ref, owners ...object.Ref) {
	s.Helper()
	var references []map[string]any
	for _, owner := range owners {
		u := s.Get(owner)
		references = append(references, map[string]any{"apiVersion": u.GetAPIVersion(), "kind": u.GetKind(), "name": u.GetName(), "uid": u.GetUID()})
	}
	s.patch(ref, "test", map[string]any{"ownerReferences": references})
}

// bound waits until the claims are.
func (s scene) bound(claims ...string) {
	s.Helper()
	for _, claim := range claims {
		s.Eventually(func() error {
			if phase, _, _ := unstructured.NestedString(s.Get(s.Claim(claim)).Object, "status", "phase"); phase != "Bound" {
				return fmt.Errorf("claim %s is %s", claim, phase)
			}
			return nil
		})
	}
}

func (s scene) preview(args ...string) world.Ran {
	s.Helper()
	return s.Keeper(append([]string{"preview"}, args...)...)
}

func (s scene) result(args ...string) *cascade.Result {
	s.Helper()
	var result cascade.Result
	s.Check(json.Unmarshal([]byte(s.preview(append(args, "-o", "json")...).OK()), &result))
	return &result
}

// exits asserts the exit code of a check.
func (s scene) exits(code int, check string, args ...string) {
	s.Helper()
	if ran := s.preview(append(args, "--fail-on", check)...); ran.Code != code {
		s.Errorf("preview %v --fail-on %s exits %d, want %d:\n%s%s", args, check, ran.Code, code, ran.Stdout, ran.Stderr)
	}
}

// generated matches the names that controllers make up.
var generated = regexp.MustCompile(`(ControllerRevision|ReplicaSet) (\w+)-\w+`)

// pin holds text against a file under testdata.
func (s scene) pin(file, text string) {
	s.Helper()
	path, text := filepath.Join("testdata", file), generated.ReplaceAllString(text, "$1 $2-HASH")
	if *update {
		s.Check(os.WriteFile(path, []byte(text), 0o600))
	}
	want, err := os.ReadFile(path)
	s.Check(err)
	if diff := cmp.Diff(string(want), text); diff != "" {
		s.Errorf("%s differs; go test -update writes it:\n%s", path, diff)
	}
}

// golden pins the previews of the targets, in one file that has the namespace's name.
func (s scene) golden(targets ...string) {
	s.Helper()
	var all []string
	for _, target := range targets {
		all = append(all, "$ keeper preview "+target+"\n"+s.preview(strings.Fields(target)...).OK())
	}
	s.pin(s.NS+".txt", strings.Join(all, "\n"))
}
