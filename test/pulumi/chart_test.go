//go:build pulumi

// Package pulumi checks which objects Pulumi's Chart v4 registers with retainOnDelete.
// Run it with `make test-pulumi`, which builds tools/pulumi first.
package pulumi

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/test/internal/world"
)

// retained says of each object, as "Kind/name", whether it has retainOnDelete.
type retained map[string]bool

func construct(s *world.Story, extra []string, postRenderer ...string) world.Ran {
	s.Helper()
	values, err := yaml.Marshal(world.Values{Extra: extra})
	s.Check(err)
	args := []string{"-chart", world.Chart("app"), "-namespace", s.NS, "-values", s.File(string(values))}
	return s.Exec(nil, filepath.Join(testenv.RepoRoot(), "bin", "pulumi-chart"), append(args, postRenderer...)...)
}

func wantRegistered(s *world.Story, ran world.Ran, want retained) {
	s.Helper()
	var objects []struct {
		Kind, Name     string
		RetainOnDelete bool
	}
	s.Check(json.Unmarshal([]byte(ran.OK()), &objects))
	got := retained{}
	for _, o := range objects {
		got[o.Kind+"/"+o.Name] = o.RetainOnDelete
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("retainOnDelete (-want +got):\n%s", diff)
	}
}

func annotatedMap(annotation string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: extra\n  annotations:\n    " + annotation + "\n"
}

func TestChart(t *testing.T) {
	const claim, secret, config, extra = "PersistentVolumeClaim/app-data", "Secret/app-auth", "ConfigMap/app-config", "ConfigMap/extra"
	w := world.Fresh(t)
	for name, c := range map[string]struct {
		flags, extra []string
		want         retained
	}{
		"ChosenKinds": {
			flags: []string{"--kind=pvc,secret", "--strict"},
			want:  retained{claim: true, secret: true, config: false},
		},
		"EverythingButARefusal": {
			extra: []string{annotatedMap(`keeper.dev/keep: "false"`)},
			want:  retained{claim: true, secret: true, config: true, extra: false},
		},
		"AnotherToolsMarker": {
			flags: []string{"--markers-only"},
			extra: []string{annotatedMap("argocd.argoproj.io/sync-options: Delete=false")},
			want:  retained{claim: false, secret: false, config: false, extra: true},
		},
		"AnItemOfAListWithItsNamespace": {
			flags: []string{"--kind=secret", "--namespace=shop"},
			extra: []string{
				"apiVersion: v1\nkind: Namespace\nmetadata: {name: own}\n",
				"apiVersion: v1\nkind: List\nitems:\n" +
					"- {apiVersion: v1, kind: ConfigMap, metadata: {name: extra, namespace: own}}\n" +
					"- {apiVersion: v1, kind: Secret, metadata: {name: inside, namespace: own}}\n",
			},
			want: retained{claim: false, secret: true, config: false, extra: false, "Secret/inside": true, "Namespace/own": true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := w.Story(t)
			wantRegistered(s, construct(s, c.extra, append([]string{s.Binary(), "post-render"}, c.flags...)...), c.want)

			control := retained{}
			for object := range c.want {
				control[object] = false
			}
			wantRegistered(s, construct(s, c.extra), control)
		})
	}
	t.Run("AnErrorOfTheFilterIsShown", func(t *testing.T) {
		s := w.Story(t)
		construct(s, nil, s.Binary(), "post-render", "--kind=secert", "--strict").Fails("did you mean Secret?")
	})
}
