package gitopsrig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// Checkout is a repository with any files, and its work tree. In the story's namespace
// it is a GitRepository, and its folder "chart", if it has one, is the HelmChart "chart".
type Checkout struct {
	git *Git
	// source is the name of that GitRepository.
	source string
	// written is what the work tree has, and pushed what Flux sees.
	written, pushed Files
}

// Files has the text of each path.
type Files map[string]string

const sourceGroup = "source.toolkit.fluxcd.io"

// Checkout makes the GitRepository "repo" of the files. The stand-in for kustomize-controller builds it with Flux's library, and reads no .sourceignore.
func (r *Rig) Checkout(s *world.Story, files Files) *Checkout {
	s.Helper()
	return r.checkout(s, "repo", files)
}

// Bootstrap leaves the story's namespace as `flux bootstrap --path clusters/production` would. The story may use git in the work tree.
func (r *Rig) Bootstrap(s *world.Story) *Checkout {
	s.Helper()
	c := r.checkout(s, "flux-system", Files{"clusters/production/README": ""})
	origin := s.TempDir()
	c.git.git("init", "--bare", origin)
	c.git.git("remote", "add", "origin", origin)
	c.git.git("push", "--set-upstream", "origin", "main")
	c.git.git("config", "user.name", "story")
	c.git.git("config", "user.email", "story@example.invalid")
	s.Apply(`---
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: flux-system},
  spec: {interval: 1h, path: ./clusters/production, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}}`)
	return c
}

func (r *Rig) checkout(s *world.Story, source string, files Files) *Checkout {
	s.Helper()
	c := &Checkout{git: &Git{rig: r, s: s}, source: source}
	s.Check(os.MkdirAll(c.Dir(), 0o700))
	c.git.git("init", "--initial-branch=main")
	c.Write(files)
	c.commit()
	if !r.realFlux {
		c.git.imitate((&kustomizer{flux: flux{c.git, s}, build: c.build}).round)
	}
	s.Apply(fmt.Sprintf(`---
{apiVersion: %[1]s/v1, kind: GitRepository, metadata: {name: %[5]s, labels: {%[2]s: "true"}}, spec: {interval: 1h, url: "%[3]s/%[4]s/.git", ref: {branch: main}}}
---
{apiVersion: %[1]s/v1, kind: HelmChart, metadata: {name: chart, labels: {%[2]s: "true"}}, spec: {interval: 1h, chart: ./chart, sourceRef: {kind: GitRepository, name: %[5]s}}}`,
		sourceGroup, RealSources, r.gitURL, s.NS, source))
	c.publishChart()
	return c
}

// Real is true if Flux's own source- and kustomize-controller run.
func (r *Rig) Real() bool { return r.realFlux }

// Dir is the root of the work tree.
func (c *Checkout) Dir() string { return c.git.dir() }

// Revision ends the revision that Flux reports for the newest commit.
func (c *Checkout) Revision() string { return c.git.head() }

// Write makes the files all that the work tree has. As after rm, the folders stay.
func (c *Checkout) Write(files Files) {
	c.git.s.Helper()
	for name := range c.written {
		c.git.s.Check(os.Remove(filepath.Join(c.Dir(), name)))
	}
	c.git.s.Check(files.write(c.Dir()))
	c.written = files
}

func (f Files) write(dir string) (err error) {
	for name, text := range f {
		name = filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600))
	}
	return err
}

// Push commits the work tree and tells Flux. It does not wait.
func (c *Checkout) Push() {
	c.git.s.Helper()
	c.commit()
	c.tellFlux()
}

// Announce is Push for a commit that the story has made itself.
func (c *Checkout) Announce() {
	c.git.s.Helper()
	c.written = Files{}
	for _, name := range strings.Fields(c.git.git("ls-files")) {
		c.written[name] = c.git.git("show", "HEAD:"+name)
	}
	c.noteHead()
	c.tellFlux()
}

func (c *Checkout) tellFlux() {
	c.git.s.Helper()
	c.Request(c.git.s.Ref("GitRepository."+sourceGroup, c.source))
	c.publishChart()
}

func (c *Checkout) commit() {
	c.git.s.Helper()
	c.git.git("add", "--all")
	c.git.git("-c", "maintenance.auto=false", "commit", "--allow-empty", "--message=change")
	c.noteHead()
}

func (c *Checkout) noteHead() {
	c.git.s.Helper()
	revision := c.git.git("rev-parse", "HEAD")
	c.git.mu.Lock()
	defer c.git.mu.Unlock()
	c.pushed, c.git.revision = c.written, revision
}

// Request asks Flux to reconcile an object, if that exists.
func (c *Checkout) Request(ref object.Ref) {
	s := c.git.s
	s.Helper()
	if u := s.Find(ref); u != nil {
		patch := fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, meta.ReconcileRequestAnnotation, u.GetResourceVersion())
		s.Check(client.IgnoreNotFound(s.Client.Patch(s.Context(), u, client.RawPatch(types.MergePatchType, []byte(patch)))))
	}
}

func (c *Checkout) publishChart() {
	c.git.s.Helper()
	if _, err := os.Stat(filepath.Join(c.Dir(), "chart")); err == nil && !c.git.rig.realFlux {
		c.git.rig.Flux.In(c.git.s).Publish("chart", filepath.Join(c.Dir(), "chart"), "", "")
	}
}

// build is for the stand-in.
func (c *Checkout) build(ctx context.Context, ks *kustomizev1.Kustomization) (objects []*unstructured.Unstructured, revision string, err error) {
	c.git.mu.Lock()
	files, revision := c.pushed, c.git.revision
	c.git.mu.Unlock()
	root, err := os.MkdirTemp(c.git.s.Dir, "artifact-")
	if err != nil {
		return nil, "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(ks)
	if err := errors.Join(err, files.write(root)); err != nil {
		return nil, "", err
	}
	folder := filepath.Join(root, strings.TrimPrefix(ks.Spec.Path, "./"))
	if _, err := os.Stat(folder); err != nil {
		return nil, "", errNoPath
	}
	if _, err := fluxkustomize.NewGenerator(root, unstructured.Unstructured{Object: spec}).WriteFile(folder); err != nil {
		return nil, "", err
	}
	built, err := fluxkustomize.SecureBuild(root, folder, false)
	if err != nil {
		return nil, "", err
	}
	for _, resource := range built.Resources() {
		_, failed := fluxkustomize.SubstituteVariables(ctx, c.git.s.Client, unstructured.Unstructured{Object: spec}, resource)
		data, unwritten := resource.MarshalJSON()
		u := &unstructured.Unstructured{}
		objects, err = append(objects, u), errors.Join(err, failed, unwritten, u.UnmarshalJSON(data))
	}
	return objects, revision, err
}
