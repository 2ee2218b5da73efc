package install

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
)

// kept makes a tagged object of a release in the namespace shop.
func kept(kind schema.GroupKind, key, value string, causes ...v1alpha1.Cause) keep {
	meta := &metav1.ObjectMeta{Namespace: "shop", Name: "a", Annotations: map[string]string{
		core.TagAnnotation: kind.Kind + "/a", core.ReleaseNameKey: "db", core.ReleaseNamespaceKey: "shop", key: value,
	}}
	return keep{core.NewObject(kind, meta), v1alpha1.Wish{Causes: causes}}
}

func TestWhatNewSettingsPutAtStake(t *testing.T) {
	const policy, helmRelease = "KeepPolicy shop/all", "HelmRelease shop/db"
	asking, stopped := v1alpha1.Cause{Reason: core.ReasonPolicy, Source: policy}, v1alpha1.Cause{Reason: core.ReasonPolicy, Source: policy, LapsingSince: &metav1.Time{}}
	parent := v1alpha1.Cause{Reason: core.ReasonParent, Source: helmRelease}
	keeps := map[string]keep{
		"marked":        kept(core.ClaimKind, core.KeepKey, "true"),
		"kapp's":        kept(core.ClaimKind, "kapp.k14s.io/delete-strategy", "orphan"),
		"password":      kept(core.SecretKind, core.KeptForKey, core.KeptForDependents),
		"selected":      kept(core.ClaimKind, core.KeptForKey, policy, asking),
		"stale claim":   kept(core.ClaimKind, core.KeptForKey, policy, stopped),
		"lapsing":       kept(core.SecretKind, core.KeptForKey, policy, stopped),
		"child":         kept(core.ClaimKind, core.KeptForKey, helmRelease, parent),
		"child, policy": kept(core.ClaimKind, core.KeptForKey, helmRelease, parent, asking),
	}
	all := func(flag string) map[string]string {
		ended := map[string]string{}
		for name := range keeps {
			ended[name] = flag
		}
		return ended
	}
	after := func(hours time.Duration) core.Settings {
		return core.Settings{LapseAfter: &metav1.Duration{Duration: hours * time.Hour}}
	}
	narrow := core.Settings{Include: []string{"shop"}, Exclude: []string{"tmp"}, Dialects: []core.Dialect{core.DialectKapp}, Adapters: []string{"flux"}, Dependencies: []core.Dependency{core.DependSecrets}}

	for name, test := range map[string]struct {
		reason        string
		present, next core.Settings
		// want is nil if the change can end no keep at all.
		want map[string]string
	}{
		"Same":         {"An upgrade changes no setting.", narrow, narrow, nil},
		"Wider":        {"Nothing ends when more is covered.", narrow, core.Settings{}, nil},
		"Elsewhere":    {"What is left out has no keep here.", core.Settings{}, narrow, map[string]string{}},
		"Audit":        {"In audit mode nothing is kept.", core.Settings{}, core.Settings{Audit: true}, all("--mode")},
		"Include":      {"Their namespace is not in the list.", core.Settings{}, core.Settings{Include: []string{"web"}}, all("--include-namespaces")},
		"Exclude":      {"Their namespace is left out.", core.Settings{}, core.Settings{Exclude: []string{"shop"}}, all("--exclude-namespaces")},
		"Dialects":     {"The tag goes once the mark no longer counts.", core.Settings{}, core.Settings{Dialects: []core.Dialect{core.DialectHelm}}, map[string]string{"kapp's": "--dialects"}},
		"Dependencies": {"Only a dependency rests on that setting.", core.Settings{}, core.Settings{Dependencies: []core.Dependency{core.None}}, map[string]string{"password": "--dependencies"}},
		"Adapters":     {"A policy still asks for the other child.", core.Settings{}, core.Settings{Adapters: []string{"fleet"}}, map[string]string{"child": "--adapters"}},
		"AnyLapse":     {"A claim had no limit, and the Secret gets longer.", core.Settings{}, after(48), map[string]string{"stale claim": "--lapse-after"}},
		"ShorterLapse": {"Each running countdown ends sooner.", after(48), after(1), map[string]string{"stale claim": "--lapse-after", "lapsing": "--lapse-after"}},
		"LongerLapse":  {"Each running countdown ends later.", after(1), after(48), nil},
		"UnsetLapse":   {"The Secret is back at a day.", after(48), core.Settings{}, map[string]string{"lapsing": "--lapse-after"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got map[string]string
			if changes := narrowings(test.present, test.next); len(changes) > 0 {
				got = map[string]string{}
				for name, k := range keeps {
					if flag := endedBy(changes, k); flag != "" {
						got[name] = flag
					}
				}
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("%s (-want +got):\n%s", test.reason, diff)
			}
		})
	}
}

func TestEachDependencyHasItsKinds(t *testing.T) {
	covered := map[core.Dependency]bool{}
	for _, dependencies := range broughtAlongBy {
		for _, dependency := range dependencies {
			covered[dependency] = true
		}
	}
	for _, dependency := range core.Dependencies() {
		if !covered[dependency] {
			t.Errorf("leaving out %s would end keeps without a word", dependency)
		}
	}
}
