package envtest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/postrender"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/world"
)

// filtered is a Helm on the cluster without Keeper, which installs through the filter unless it is the control.
type filtered struct {
	world.Helm
	control bool
}

func withFilter(t *testing.T, tell func(filtered)) {
	t.Helper()
	t.Parallel()
	world.EachHelm(t, func(t *testing.T, major int) {
		for name, control := range map[string]bool{"filter": false, "control": true} {
			t.Run(name, func(t *testing.T) {
				if control {
					world.SkipRepeat(t)
				}
				t.Parallel()
				tell(newFiltered(t, major, control))
			})
		}
	})
}

func newFiltered(t *testing.T, major int, control bool) filtered {
	t.Helper()
	f := filtered{Helm: worlds.Bare.Story(t).Helm(major), control: control}
	f.Env = []string{
		// Helm 4.2 installs a local plugin here, whatever HELM_PLUGINS says.
		"HELM_DATA_HOME=" + t.TempDir(),
		"PATH=" + filepath.Dir(f.Binary()) + string(filepath.ListSeparator) + os.Getenv("PATH"),
	}
	if major == 4 && !control {
		f.Do("plugin", "install", pluginFolder()).OK()
	}
	return f
}

func pluginFolder() string { return filepath.Join(testenv.RepoRoot(), "plugins", "helm") }

// deploy installs or upgrades the release "app", with the filter's flags.
func (f filtered) deploy(values world.Values, args ...string) world.Ran {
	f.Helper()
	if f.control {
		return f.Deploy("app", values)
	}
	flags := []string{"--post-renderer", "keeper"}
	for _, arg := range append(f.Pick([]string{"post-render"}, nil), args...) {
		flags = append(flags, "--post-renderer-args", arg)
	}
	return f.Deploy("app", values, flags...)
}

// uninstall asserts that the chosen objects remain, but not in the control, and that the others go.
func (f filtered) uninstall(chosen []object.Ref, others ...object.Ref) {
	f.Helper()
	kept, rest := f.Note(chosen...), f.Note(others...)
	f.Do("uninstall", "app").OK()
	f.NoRecords("app")
	rest.Lost()
	kept.RemainUnless(f.control)
}

func (f filtered) maps(names ...string) (refs []object.Ref) {
	for _, name := range names {
		refs = append(refs, f.Ref("ConfigMap", name))
	}
	return refs
}

func annotatedMap(name, annotation string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\n  annotations:\n    %s\n", name, annotation)
}

func TestPostRenderKeepsAClaimItsSecretsAndMarkedObjects(t *testing.T) {
	world.AlwaysRepeat(t) // each Helm calls the filter in another way
	withFilter(t, func(f filtered) {
		f.deploy(world.Values{Extra: []string{annotatedMap("argo", "argocd.argoproj.io/sync-options: Delete=false")}}, "--kind=PVC").OK()
		f.uninstall(append(f.maps("argo"), f.Claim("app-data"), f.Ref("Secret", "app-auth")), f.maps("app-config")...)
	})
}

func TestPostRenderKeepsEverythingButHooksAndRefusals(t *testing.T) {
	withFilter(t, func(f filtered) {
		f.deploy(world.Values{Extra: []string{annotatedMap("scratch", `keeper.dev/keep: "false"`), world.HookMap("hook", "post-install")}}).OK()
		if _, has := f.Get(f.Ref("ConfigMap", "hook")).GetAnnotations()[object.PolicyKey]; has {
			f.Error("the hook has a policy")
		}
		f.uninstall(append(f.maps("app-config"), f.Claim("app-data"), f.Ref("Secret", "app-auth")), f.maps("scratch")...)
	})
}

func TestPostRenderKeepsItemsOfListsByPolicy(t *testing.T) {
	withFilter(t, func(f filtered) {
		policy := f.File("apiVersion: keeper.dev/v1alpha1\nkind: KeepPolicy\nmetadata: {name: state, namespace: " + f.NS + "}\n" +
			"spec:\n  releases: [app]\n  keep: [{kind: cm, name: '*-state'}]\n")
		list := func(kind, prefix string) string {
			text := "apiVersion: v1\nkind: " + kind + "\nitems:\n"
			for _, name := range []string{"first", "state", "last"} {
				text += fmt.Sprintf("- {apiVersion: v1, kind: ConfigMap, metadata: {name: %s-%s}}\n", prefix, name)
			}
			return text
		}
		// Helm 4 takes a plain List apart before the filter sees it, but not a typed one.
		values := world.Values{Extra: []string{list("List", "plain"), list("ConfigMapList", "typed")}}
		f.deploy(values, "--policy="+policy, "--release=app", "--namespace="+f.NS).OK()
		f.uninstall(f.maps("plain-state", "typed-state"), f.maps("plain-first", "plain-last", "typed-first", "typed-last", "app-config")...)
	})
}

func TestPostRenderLeaksNothingThroughAnAnchor(t *testing.T) {
	withFilter(t, func(f filtered) {
		f.deploy(world.Values{Extra: []string{
			"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: anchored\n  annotations: &shared\n    team: shop\ndata: *shared\n",
		}}, "--kind=cm").OK()
		if data, _, _ := unstructured.NestedStringMap(f.Get(f.Ref("ConfigMap", "anchored")).Object, "data"); len(data) != 1 || data["team"] != "shop" {
			f.Errorf("the data is %v", data)
		}
		f.uninstall(f.maps("anchored"), f.Claim("app-data"))
	})
}

func TestPostRenderKeepsTheNamespaceOfAKeptObject(t *testing.T) {
	withFilter(t, func(f filtered) {
		own := f.NS + "-own"
		f.deploy(world.Values{Extra: []string{
			"apiVersion: v1\nkind: Namespace\nmetadata: {name: " + own + "}\n",
			"apiVersion: v1\nkind: Secret\nmetadata: {name: inside, namespace: " + own + "}\n",
		}}, "--kind=secret", "--namespace="+f.NS).OK()
		f.uninstall([]object.Ref{object.NewRef(schema.GroupKind{Kind: "Secret"}, own, "inside"), world.ClusterRef("Namespace", own)}, f.maps("app-config")...)
	})
}

func TestPostRenderKeepHoldsThroughAnUpgradeThatDropsTheObject(t *testing.T) {
	withFilter(t, func(f filtered) {
		f.deploy(world.Values{}, "--kind=pvc").OK()
		claim := f.Note(f.Claim("app-data"))
		f.deploy(world.NoClaim(), "--kind=pvc").OK()
		claim.RemainUnless(f.control)
	})
}

func TestPostRenderKeepsAfterAnUpgradeThroughItAndNotAfterOneWithout(t *testing.T) {
	world.AlwaysRepeat(t) // the control is the second half
	withFilter(t, func(f filtered) {
		first, second := f, f
		first.control = !f.control
		if f.Major == 4 && f.control {
			f.Do("plugin", "install", pluginFolder()).OK()
		}
		first.deploy(world.Values{}, "--kind=pvc").OK()
		second.deploy(world.Values{}, "--kind=pvc").OK()
		f.uninstall([]object.Ref{f.Claim("app-data")}, f.maps("app-config")...)
	})
}

func TestPostRenderErrorInstallsNothing(t *testing.T) {
	t.Parallel()
	world.EachHelm(t, func(t *testing.T, major int) {
		f := newFiltered(t, major, false)
		// Helm 4 does not show what a plugin writes to standard error.
		f.deploy(world.Values{}, "--kind=secert").Fails(f.Pick([]string{"did you mean Secret?"}, []string{"exited with error"})...)
		if f.Revision("app") != 0 || f.Find(f.Claim("app-data")) != nil {
			t.Error("something was installed")
		}
	})
}

func TestPostRenderPluginPrefersTheKeeperBesideIt(t *testing.T) {
	t.Parallel()
	f := filtered{Helm: worlds.Bare.Story(t).Helm(4)}
	folder, decoys := filepath.Join(t.TempDir(), "with space"), t.TempDir()
	f.Check(os.CopyFS(folder, os.DirFS(pluginFolder())))
	f.Check(os.Symlink(f.Binary(), filepath.Join(folder, "keeper")))
	f.Check(os.WriteFile(filepath.Join(decoys, "keeper"), []byte("#!/bin/sh\nexit 1\n"), 0o700))
	f.Env = []string{"HELM_DATA_HOME=" + filepath.Join(t.TempDir(), "more space"), "PATH=" + decoys + string(filepath.ListSeparator) + os.Getenv("PATH")}
	f.Do("plugin", "install", folder).OK()
	f.deploy(world.Values{}, "--kind=pvc").OK()
	f.uninstall([]object.Ref{f.Claim("app-data")}, f.maps("app-config")...)
}

func TestPostRenderKnowsEveryBuiltInKindByEveryName(t *testing.T) {
	t.Parallel()
	s := worlds.Bare.Story(t)
	client, err := discovery.NewDiscoveryClientForConfig(s.Config)
	s.Check(err)
	lists, err := client.ServerPreferredResources()
	s.Check(err)
	checked := 0
	for _, list := range lists {
		for _, r := range list.APIResources {
			// Other stories define kinds under example.com.
			if slices.Contains(r.Verbs, "delete") && !strings.Contains(list.GroupVersion, "example.com") {
				checkBuiltIn(s, list.GroupVersion, r)
				checked++
			}
		}
	}
	if checked < 50 {
		t.Errorf("the cluster lists only %d kinds", checked)
	}
}

// checkBuiltIn learns a kind's scope from whether its Namespace is kept with it.
func checkBuiltIn(s *world.Story, apiVersion string, r metav1.APIResource) {
	input := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: a}\n---\napiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n", apiVersion, r.Kind)
	want := 1
	if r.Namespaced || r.Kind == object.NamespaceKind.Kind {
		want = 2
	}
	for _, name := range append([]string{r.Kind, r.Name, r.SingularName}, r.ShortNames...) {
		options := postrender.Options{Kinds: []string{name}, Namespace: "shop"}
		result, err := postrender.Filter(adapters.All().Vocabulary, strings.NewReader(input), options)
		s.Check(err)
		_, err = postrender.Filter(adapters.All().Vocabulary, strings.NewReader(""), options)
		if got := strings.Count(result.Manifest, object.PolicyKey); got != want || err != nil {
			s.Errorf("%s of %s: %d objects are kept, want %d; with no input: %v", name, apiVersion, got, want, err)
		}
	}
}
