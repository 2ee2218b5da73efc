//go:build capture

package compat

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

var (
	releaseName = flag.String("release", "", "the name of the release to capture")
	releaseTree = flag.String("tree", "", "a checkout of that release, with its program in bin/keeper")
)

const storedKinds = "namespaces,crds,pv,pvc,secrets,configmaps,statefulsets,apps." + operatorGroup + ",keeppolicies,clusterkeeppolicies,retentions"

// TestCapture tells the stories to a release, and writes its folder.
func TestCapture(t *testing.T) {
	s, folder := begin(t), filepath.Join("testdata", *releaseName)
	commands, rendered := tell(s, stories)

	files := map[string]string{"guard.yaml": encode(s, unversioned(s.Get(object.GuardPolicy)))}
	for _, story := range stories {
		s := in(s, story.name)
		text := encode(s, fixture{Namespace: s.NS, Rendered: rendered[s.NS], Objects: objectsOf(s)})
		for _, phrase := range story.stores {
			if !strings.Contains(text+fmt.Sprint(revisions(s)), phrase) {
				t.Errorf("story %s has not stored %q", story.name, phrase)
			}
		}
		files[filepath.Join("stored", s.NS+".yaml")] = text
	}
	surface := slices.Concat(commands, declared(t, *releaseTree), observed(s))
	slices.Sort(surface)
	files["surface.txt"] = strings.Join(slices.Compact(surface), "\n") + "\n"

	s.Check(os.RemoveAll(folder))
	s.Check(os.MkdirAll(filepath.Join(folder, "stored"), 0o755))
	for name, text := range files {
		s.Check(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
	}
}

// tell installs the release and tells it the stories. It returns the release's commands, and each story's records as Helm wrote them.
func tell(s *world.Story, stories []story, controllerFlags ...string) (commands []string, rendered map[string]map[string]revision) {
	s.Helper()
	s.UseBinary(filepath.Join(*releaseTree, "bin", "keeper"))
	commands = documentedCommands(read(s.T, *releaseTree, "docs", "commands.md"))
	install(s, "--lapse-after="+century, "--exclude-namespaces=legacy", "--dependencies="+everyDependency(commands))

	rendered = map[string]map[string]revision{}
	for _, story := range stories {
		story.deploy(s.StoryIn(s.T, story.name))
		rendered[story.name] = revisions(in(s, story.name))
	}
	s.StartKeeper(controllerFlags...)
	for _, story := range stories {
		story.keep(in(s, story.name))
	}
	s.Check(s.Controller.Rest(s.Context()))
	return commands, rendered
}

func everyDependency(commands []string) string {
	var all []string
	for _, entry := range commands {
		if value, ok := strings.CutPrefix(entry, "command install --dependencies "); ok && value != "none" {
			all = append(all, value)
		}
	}
	return strings.Join(all, ",")
}

func objectsOf(s *world.Story) (objects []*unstructured.Unstructured) {
	s.Helper()
	var list struct{ Items []*unstructured.Unstructured }
	s.Check(json.Unmarshal([]byte(s.Kubectl("get", storedKinds, "-o=json", "--show-managed-fields").OK()), &list))
	for _, o := range list.Items {
		ours := o.GetNamespace() == s.NS || strings.Contains(o.GetName(), s.NS) && !strings.HasSuffix(o.GetName(), ".keeper.dev")
		if ours && o.GetName() != "kube-root-ca.crt" {
			objects = append(objects, unversioned(o))
		}
	}
	return objects
}

// unversioned takes out the one field that etcd does not store.
func unversioned(o *unstructured.Unstructured) *unstructured.Unstructured {
	o.SetResourceVersion("")
	return o
}

func encode(s *world.Story, value any) string {
	s.Helper()
	text, err := yaml.Marshal(value)
	s.Check(err)
	return "# Written by \"make compat\". Do not edit.\n" + string(text)
}
