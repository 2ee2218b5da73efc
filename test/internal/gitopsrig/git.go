package gitopsrig

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// Git is a story's repository. It has one folder for each path, with one file.
type Git struct {
	rig *Rig
	s   *world.Story
	// tools are those that the story has used so far.
	tools map[Name]Tool

	mu       sync.Mutex
	paths    map[string]string
	revision string
}

// Paths has the documents of some folders.
type Paths map[string][]string

// In gives a story its repository.
func (r *Rig) In(s *world.Story) *Git {
	g := &Git{rig: r, s: s, tools: map[Name]Tool{}, paths: map[string]string{}}
	if g.onDisk() {
		s.Check(os.MkdirAll(g.dir(), 0o700))
		g.git("init", "--initial-branch=main")
	}
	return g
}

func (g *Git) onDisk() bool { return g.rig.realFlux || g.rig.realArgo }

func (g *Git) dir() string { return filepath.Join(g.rig.repositories, g.s.NS) }

// URL is where Argo CD finds the repository.
func (g *Git) URL() string { return "file://" + g.dir() }

func (g *Git) git(args ...string) string {
	g.s.Helper()
	identity := []string{"-C", g.dir(), "-c", "user.name=story", "-c", "user.email=story@example.invalid"}
	return strings.TrimSpace(g.s.Exec([]string{"GIT_CONFIG_GLOBAL=" + os.DevNull}, "git", append(identity, args...)...).OK())
}

// Commit replaces those folders, leaves the others, and tells the tools as a webhook would. It does not wait.
func (g *Git) Commit(changes Paths) {
	g.s.Helper()
	texts, revision := map[string]string{}, rand.Text()
	for path, documents := range changes {
		texts[path] = "---\n" + strings.Join(documents, "\n---\n") + "\n"
	}
	if g.onDisk() {
		for path, text := range texts {
			folder := filepath.Join(g.dir(), path)
			// Git has no empty folders.
			g.s.Check(errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o700), os.WriteFile(filepath.Join(folder, "README"), nil, 0o600)))
			if len(changes[path]) > 0 {
				g.s.Check(os.WriteFile(filepath.Join(folder, "all.yaml"), []byte(text), 0o600))
			}
		}
		g.git("add", "--all")
		g.git("commit", "--allow-empty", "--message=change")
		revision = g.git("rev-parse", "HEAD")
	}
	g.mu.Lock()
	maps.Copy(g.paths, texts)
	g.revision = revision
	g.mu.Unlock()
	for _, tool := range g.tools {
		tool.notify()
	}
}

func (g *Git) head() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.revision
}

// read is for the stand-ins. It gives the namespace to each object that needs one, and has none.
func (g *Git) read(path, namespace string) (objects []*unstructured.Unstructured, revision string, err error) {
	g.mu.Lock()
	text, revision := g.paths[path], g.revision
	g.mu.Unlock()
	for decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader("#\n"+text), len(text)); ; {
		u := &unstructured.Unstructured{}
		if err := decoder.Decode(&u.Object); errors.Is(err, io.EOF) {
			return objects, revision, nil
		} else if err != nil {
			return nil, revision, err
		}
		if len(u.Object) == 0 {
			continue
		}
		if namespaced, unknown := g.s.Client.IsObjectNamespaced(u); u.GetNamespace() == "" && (namespaced || unknown != nil) {
			u.SetNamespace(namespace)
		}
		objects = append(objects, u)
	}
}

// imitate runs a stand-in's rounds until the story ends. A round that fails is tried again, as by any controller.
func (g *Git) imitate(round func(context.Context) error) {
	var running sync.WaitGroup
	var last error
	running.Go(func() {
		wait.UntilWithContext(g.s.Context(), func(ctx context.Context) {
			if err := round(ctx); err != nil && ctx.Err() == nil {
				last = err
			}
		}, 150*time.Millisecond)
	})
	g.s.Cleanup(func() {
		if running.Wait(); g.s.Failed() && last != nil {
			g.s.Log("the stand-in's last error:", last)
		}
	})
}

// live is for the stand-ins. It returns nil if there is no such object.
func (g *Git) live(ctx context.Context, ref object.Ref) (*unstructured.Unstructured, error) {
	mapping, err := g.s.Client.RESTMapper().RESTMapping(ref.GroupKind())
	if err != nil {
		return nil, nil //nolint:nilerr // its CRD has gone, or is yet to come
	}
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(mapping.GroupVersionKind)
	if err := g.s.Client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, u); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return u, nil
}

func refOf(u *unstructured.Unstructured) object.Ref {
	return object.NewRef(u.GroupVersionKind().GroupKind(), u.GetNamespace(), u.GetName())
}
