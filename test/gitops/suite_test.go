// Package gitops tells users' stories under Flux's Kustomizations and Argo CD's Applications, on a real control plane.
// The same stories run on the stand-ins and on the real programs; see gitopsrig.
package gitops

import (
	"context"
	"fmt"
	"testing"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/gitopsrig"
	"keeper.dev/keeper/test/internal/world"
)

var (
	worlds world.Pair
	rigs   = map[*world.World]*gitopsrig.Rig{}
	tools  = []gitopsrig.Name{gitopsrig.Flux, gitopsrig.Argo}
)

func TestMain(m *testing.M) {
	worlds.Main(m, func(ctx context.Context, w *world.World) (err error) {
		rigs[w], err = gitopsrig.Start(ctx, w)
		return err
	})
}

type (
	paths   = gitopsrig.Paths
	options = gitopsrig.Options
)

// story is a story with a repository, and the tool that it is about.
type story struct {
	*world.Story
	*gitopsrig.Git
	tool gitopsrig.Name
}

func begin(s *world.Story, tool gitopsrig.Name) story { return story{s, rigs[s.World].In(s), tool} }

// eachTool runs the tools side by side, unless the story stops the shared controller.
func eachTool(t *testing.T, parallel bool, test func(*testing.T, gitopsrig.Name)) {
	t.Helper()
	if parallel {
		t.Parallel()
	}
	for _, tool := range tools {
		t.Run(string(tool), func(t *testing.T) {
			if parallel {
				t.Parallel()
			}
			test(t, tool)
		})
	}
}

// withControls tells a story under each tool, with Keeper and without.
func withControls(t *testing.T, tell func(story)) {
	t.Helper()
	eachTool(t, true, func(t *testing.T, tool gitopsrig.Name) { under(t, tool, tell) })
}

// alone is withControls for a story that runs beside no other.
func alone(t *testing.T, tell func(story)) {
	t.Helper()
	eachTool(t, false, func(t *testing.T, tool gitopsrig.Name) { under(t, tool, tell) })
}

func under(t *testing.T, tool gitopsrig.Name, tell func(story)) {
	t.Helper()
	worlds.Both(t, func(s *world.Story) { tell(begin(s, tool)) })
}

// withKeeper tells a story that is not about survival.
func withKeeper(t *testing.T, tell func(story)) {
	t.Helper()
	eachTool(t, true, func(t *testing.T, tool gitopsrig.Name) { tell(begin(worlds.Kept.Story(t), tool)) })
}

// deploy commits the documents to a folder of the app's name, and waits until a new app has applied them.
func (s story) deploy(name string, o options, documents ...string) gitopsrig.App {
	s.Helper()
	s.Commit(paths{name: documents})
	return s.Create(s.tool, name, o).Green()
}

func holds(a gitopsrig.App, state v1alpha1.State, refs ...object.Ref) {
	a.Home.Helper()
	a.Home.Holds(a.Key.Name, state, refs...)
}

const (
	guarded, orphaned = v1alpha1.StateGuarded, v1alpha1.StateOrphaned
	// marked is a line of metadata.
	marked = `annotations: {keeper.dev/keep: "true"}`
)

// mark has a field manager of its own. An apply of Flux's that came before Keeper's pass would remove what only kubectl has written.
func (s story) mark(ref object.Ref) {
	s.Helper()
	s.On(ref, "annotate", object.KeepKey+"=true", "--field-manager=someone").OK()
}

// document is a manifest with more fields of metadata, and more after that.
func (s story) document(apiVersion, kind, name, metadata, rest string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n  namespace: %s\n  %s\n%s", apiVersion, kind, name, s.NS, metadata, rest)
}

func (s story) claim(name, metadata string) string {
	return s.document("v1", "PersistentVolumeClaim", name, metadata, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
}

func (s story) configMap(name, metadata string) string {
	return s.document("v1", "ConfigMap", name, metadata, "data: {some: data}")
}

func (s story) secret(name string) string {
	return s.document("v1", "Secret", name, "", "data: {password: c2VjcmV0}")
}

// statefulSet is db, whose pod has those labels, reads the Secret, and makes the claim data-db-0.
func (s story) statefulSet(labels, secret string) string {
	return s.document("apps/v1", "StatefulSet", "db", "", fmt.Sprintf(`spec:
  selector: {matchLabels: {%[1]s}}
  podManagementPolicy: Parallel
  template:
    metadata: {labels: {%[1]s}}
    spec: {containers: [{name: db, image: db.invalid/db, envFrom: [{secretRef: {name: %[2]s}}]}]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`, labels, secret))
}

func (s story) cm(name string) object.Ref { return s.Ref("ConfigMap", name) }
