package envtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	admission "k8s.io/client-go/applyconfigurations/admissionregistration/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/adapters/argocd"
	"keeper.dev/keeper/adapters/flux"
	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/kpt"
	"keeper.dev/keeper/adapters/werf"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/test/internal/world"
)

// guards is one guard for each of several settings, all in force at once on the
// story's samples alone. They warn, as a denial would name only the first.
type guards struct {
	*world.Story
	deleter  client.Client
	warnings []string
}

func (g *guards) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	if !strings.Contains(text, "is deprecated") {
		g.warnings = append(g.warnings, text)
	}
}

func newGuards(s *world.Story) *guards {
	g := &guards{Story: s}
	config := rest.CopyConfig(s.Config)
	config.WarningHandlerWithContext = g
	var err error
	g.deleter, err = client.New(config, client.Options{})
	s.Check(err)
	return g
}

// bind puts the story's admission policy of that name into force.
func (g *guards) bind(name string) {
	g.Helper()
	binding := guard.Binding(g.NS+"-"+name, object.Settings{Audit: true})
	binding.Spec.WithMatchResources(admission.MatchResources().WithObjectSelector(metav1ac.LabelSelector().WithMatchLabels(map[string]string{sampleLabel: g.NS})))
	g.Check(g.Client.Apply(g.Context(), binding, client.FieldOwner("test")))
}

func installGuards(s *world.Story, all map[string]object.Settings) *guards {
	g := newGuards(s)
	for name, settings := range all {
		s.Check(s.Client.Apply(s.Context(), guard.Policy(adapters.All().Vocabulary, settings).WithName(s.NS+"-"+name), client.FieldOwner("test")))
		g.bind(name)
	}
	return g
}

// objecting deletes the object in a dry run, and names the guards that object.
func (g *guards) objecting(u *unstructured.Unstructured) (names []string) {
	g.Helper()
	g.warnings = nil
	g.Check(g.deleter.Delete(g.Context(), u.DeepCopy(), client.DryRunAll))
	for _, warning := range g.warnings {
		_, after, _ := strings.Cut(warning, "ValidatingAdmissionPolicy '"+g.NS+"-")
		name, _, _ := strings.Cut(after, "'")
		if !strings.Contains(warning, " is kept by ") {
			g.Fatalf("the guard failed on %s: %s", u.GetName(), warning)
		}
		names = append(names, name)
	}
	return names
}

func TestTheGuardAndThePlannerAgree(t *testing.T) {
	t.Parallel()
	count := world.Rounds(400, 800)
	s := worlds.Bare.Story(t)
	samples := newSampler(s, rand.New(rand.NewPCG(1, 2)))
	most, few := append(slices.Clone(samples.namespaces[:9]), s.NS), samples.namespaces[7:10]
	all := map[string]object.Settings{
		"default":  {},
		"include":  {Include: most},
		"exclude":  {Exclude: few},
		"patterns": {Include: []string{"*-?", s.NS}, Exclude: []string{s.NS + "-1*", "*-3"}},
		"helm":     {Dialects: []object.Dialect{helm.Dialect}},
		"keeper":   {Dialects: []object.Dialect{object.DialectKeeper}},
		"together": {Include: most, Exclude: few, Dialects: []object.Dialect{flux.Dialect, argocd.Dialect, kpt.Dialect, werf.Dialect}},
	}
	g := installGuards(s, all)

	probe := samples.blank(configMapKind, s.NS, "probe")
	probe.SetAnnotations(map[string]string{object.KeepKey: "true"})
	s.Check(s.Client.Create(s.Context(), probe))
	s.Eventually(func() error {
		if len(g.objecting(probe)) < len(all) {
			return errors.New("not every guard is in force")
		}
		return nil
	})

	guarded, marks := map[string]int{}, map[string]int{}
	var objects []*unstructured.Unstructured
	for i := range count {
		objects = append(objects, samples.create(i))
	}
	for _, u := range append(objects, samples.withEachMarker()...) {
		o, objecting := adapters.All().Digest(u.GroupVersionKind().GroupKind(), u), g.objecting(u)
		for name, settings := range all {
			want := settings.Guards(o)
			if got := slices.Contains(objecting, name); got != want {
				metadata, err := yaml.Marshal(u.Object["metadata"])
				s.Check(err)
				t.Fatalf("with %+v the guard says %t and the planner %t of %s:\n%s", settings, got, want, o.Ref, metadata)
			}
			if want {
				guarded[name]++
			}
		}
		if found := all["default"].Marks(o); len(found) == 1 && !o.Tagged() && slices.Contains(objecting, "default") {
			marks[fmt.Sprint(found[0].Key, found[0].Label)]++
		}
	}

	t.Logf("of %d objects, these are guarded: %v", count, guarded)
	for name := range all {
		if n := guarded[name]; min(n, count-n) < count/20 {
			t.Errorf("with the settings %q, %d of %d objects are guarded: one outcome is hardly tested", name, n, count)
		}
	}
	for _, m := range adapters.All().Markers() {
		if marks[fmt.Sprint(m.Key, m.Label)] == 0 {
			t.Errorf("no object was guarded for %+v alone", m)
		}
	}
	g.removeClaims(samples)
}

// removeClaims spares the volume binder going through every unbound claim each second, for the rest of the suite.
func (g *guards) removeClaims(samples *sampler) {
	for _, namespace := range samples.namespaces {
		g.Check(g.deleter.DeleteAllOf(g.Context(), &corev1.PersistentVolumeClaim{}, client.InNamespace(namespace)))
	}
}
