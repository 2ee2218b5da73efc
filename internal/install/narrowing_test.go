package install

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/kapp"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// kept makes a tagged object of a release in the namespace shop.
func kept(kind schema.GroupKind, key, value string, causes ...v1alpha1.Cause) keep {
	meta := &metav1.ObjectMeta{Namespace: "shop", Name: "a", Annotations: map[string]string{
		object.TagAnnotation: kind.Kind + "/a", object.ReleaseNameKey: "db", object.ReleaseNamespaceKey: "shop", key: value,
	}}
	return keep{adapters.All().Digest(kind, meta), v1alpha1.RememberedKeep{Causes: causes}}
}

func TestWhatNewSettingsPutAtStake(t *testing.T) {
	const policy, helmRelease = "KeepPolicy shop/all", "HelmRelease shop/db"
	asking, stopped := v1alpha1.Cause{Reason: app.ReasonPolicy, Source: policy}, v1alpha1.Cause{Reason: app.ReasonPolicy, Source: policy, LapsingSince: &metav1.Time{}}
	parent := v1alpha1.Cause{Reason: app.ReasonParent, Source: helmRelease}
	keeps := map[string]keep{
		"marked":        kept(object.ClaimKind, object.KeepKey, "true"),
		"kapp's":        kept(object.ClaimKind, "kapp.k14s.io/delete-strategy", "orphan"),
		"password":      kept(object.SecretKind, object.KeptForKey, object.KeptForDependents),
		"selected":      kept(object.ClaimKind, object.KeptForKey, policy, asking),
		"stale claim":   kept(object.ClaimKind, object.KeptForKey, policy, stopped),
		"lapsing":       kept(object.SecretKind, object.KeptForKey, policy, stopped),
		"child":         kept(object.ClaimKind, object.KeptForKey, helmRelease, parent),
		"child, policy": kept(object.ClaimKind, object.KeptForKey, helmRelease, parent, asking),
	}
	all := func(flag string) map[string]string {
		ended := map[string]string{}
		for name := range keeps {
			ended[name] = flag
		}
		return ended
	}
	after := func(hours time.Duration) object.Settings {
		return object.Settings{LapseAfter: &metav1.Duration{Duration: hours * time.Hour}}
	}
	narrow := object.Settings{Include: []string{"shop"}, Exclude: []string{"tmp"}, Dialects: []object.Dialect{kapp.Dialect}, Adapters: []string{"flux"}, Dependencies: []object.Dependency{object.DependSecrets}}

	for name, test := range map[string]struct {
		reason        string
		present, next object.Settings
		// want is nil if the change can end no keep at all.
		want map[string]string
	}{
		"Same":         {"An upgrade changes no setting.", narrow, narrow, nil},
		"Wider":        {"Nothing ends when more is covered.", narrow, object.Settings{}, nil},
		"Elsewhere":    {"What is left out has no keep here.", object.Settings{}, narrow, map[string]string{}},
		"Audit":        {"In audit mode nothing is kept.", object.Settings{}, object.Settings{Audit: true}, all("--mode")},
		"Include":      {"Their namespace is not in the list.", object.Settings{}, object.Settings{Include: []string{"web"}}, all("--include-namespaces")},
		"Exclude":      {"Their namespace is left out.", object.Settings{}, object.Settings{Exclude: []string{"shop"}}, all("--exclude-namespaces")},
		"Dialects":     {"The tag goes once the mark no longer counts.", object.Settings{}, object.Settings{Dialects: []object.Dialect{helm.Dialect}}, map[string]string{"kapp's": "--dialects"}},
		"Dependencies": {"Only a dependency rests on that setting.", object.Settings{}, object.Settings{Dependencies: []object.Dependency{object.None}}, map[string]string{"password": "--dependencies"}},
		"Adapters":     {"A policy still asks for the other child.", object.Settings{}, object.Settings{Adapters: []string{"fleet"}}, map[string]string{"child": "--adapters"}},
		"AnyLapse":     {"A claim had no limit, and the Secret gets longer.", object.Settings{}, after(48), map[string]string{"stale claim": "--lapse-after"}},
		"ShorterLapse": {"Each running countdown ends sooner.", after(48), after(1), map[string]string{"stale claim": "--lapse-after", "lapsing": "--lapse-after"}},
		"LongerLapse":  {"Each running countdown ends later.", after(1), after(48), nil},
		"UnsetLapse":   {"The Secret is back at a day.", after(48), object.Settings{}, map[string]string{"lapsing": "--lapse-after"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got map[string]string
			if changes := narrowings(adapters.All(), test.present, test.next); len(changes) > 0 {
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
	covered := map[object.Dependency]bool{}
	for _, dependencies := range broughtAlongBy {
		for _, dependency := range dependencies {
			covered[dependency] = true
		}
	}
	for _, dependency := range object.Dependencies() {
		if !covered[dependency] {
			t.Errorf("leaving out %s would end keeps without a word", dependency)
		}
	}
}
