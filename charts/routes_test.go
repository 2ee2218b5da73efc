package charts_test

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/install"
)

var deployment = object.Ref{Group: "apps", Kind: "Deployment", Namespace: object.Namespace, Name: "keeper"}

// everySetting gives each setting a value that is not its default, and everyFlag says the same to the command.
const (
	everySetting = `{image: "example.invalid/keeper:1", mode: audit, includeNamespaces: [shop, "2024"], excludeNamespaces: [tmp], dialects: [helm, flux],
  dependencies: [none], adapters: [flux, fleet], lapseAfter: 1h30m0s, trash: false, clearLeaks: true, fleetUpstreamSecret: fleet/agent, sealing: late}`
	everyFlag = `--image example.invalid/keeper:1 --mode audit --include-namespaces shop,2024 --exclude-namespaces tmp --dialects helm,flux
--dependencies none --adapters flux,fleet --lapse-after 90m --trash=false --clear-leaks --fleet-upstream-secret fleet/agent --sealing late`
)

func settingsOf(t *testing.T, all objects) (settings map[string]any) {
	t.Helper()
	check(t, json.Unmarshal([]byte(all[object.GuardPolicy].GetAnnotations()[guard.SettingsKey]), &settings))
	return settings
}

// shared removes what the chart is meant to add or to leave out, and makes the order of the settings no matter.
func shared(t *testing.T, all objects) objects {
	t.Helper()
	// The namespace holds Helm's record, so it has to exist before the release and outlast it.
	delete(all, object.NewRef(object.NamespaceKind, "", object.Namespace))
	unstructured.RemoveNestedField(all[deployment].Object, "spec", "replicas")
	for _, key := range []string{"imagePullSecrets", "nodeSelector", "tolerations"} {
		unstructured.RemoveNestedField(all[deployment].Object, "spec", "template", "spec", key)
	}
	check(t, unstructured.SetNestedField(all[object.GuardPolicy].Object, settingsOf(t, all), "metadata", "annotations", guard.SettingsKey))
	return all
}

func TestTheChartRendersWhatTheCommandInstalls(t *testing.T) {
	eachHelm(t, func(t *testing.T, render renderer) {
		for values, flags := range map[string]string{
			"{}":                    "",
			everySetting:            everyFlag,
			"{lapseAfter: 2w09d1h}": "--lapse-after 23d1h",
			"{lapseAfter: 0s}":      "--lapse-after 0",
			"{excludeNamespaces: ['*-pr-?'], global: {fleet: {}}}": "--exclude-namespaces *-pr-?",
			// As under --reuse-values, after a chart that did not have the value.
			"{keepOnUninstall: null, trash: null}": "",
		} {
			if diff := cmp.Diff(shared(t, exported(t, flags)), shared(t, rendered(t, render, values))); diff != "" {
				t.Errorf("with %s (-command +chart):\n%s", values, diff)
			}
		}
	})
}

func TestEverySettingIsAValue(t *testing.T) {
	settings := settingsOf(t, rendered(t, helm4, everySetting))
	for field := range reflect.TypeFor[object.Settings]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); settings[name] == nil {
			t.Errorf("the setting %s is missing from the chart, or from everySetting", name)
		}
	}
}

func TestKustomizeBuildsWhatTheCommandInstalls(t *testing.T) {
	built := kustomized(t, map[string]string{"kustomization.yaml": `{resources: [keeper/default],
  images: [{name: keeper.invalid/keeper, newName: example.invalid/keeper, newTag: v1}]}`})
	if diff := cmp.Diff(exported(t, "--image example.invalid/keeper:v1"), built); diff != "" {
		t.Errorf("(-command +kustomize):\n%s", diff)
	}
}

// The tests above extend this to the chart and to kustomize.
func TestEveryObjectAsksEachToolToLeaveIt(t *testing.T) {
	all := exported(t, "")
	if all[object.GuardPolicy] == nil || all[deployment] == nil {
		t.Fatal("the guard or the controller is missing")
	}
	for ref, u := range all {
		a := u.GetAnnotations()
		if a["helm.sh/resource-policy"] != "keep" || a["kustomize.toolkit.fluxcd.io/prune"] != "disabled" || a["argocd.argoproj.io/sync-options"] != "Prune=false,Delete=false" {
			t.Errorf("%s has only %v", ref, slices.Sorted(maps.Keys(a)))
		}
	}
}

func TestAKustomizationLeavesAllThatTheSidecarNeeds(t *testing.T) {
	all := kustomized(t, map[string]string{"kustomization.yaml": "{resources: [flux.yaml], components: [keeper/sidecar]}", "flux.yaml": `
{apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: helm-controller, namespace: flux-system}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: helm-controller, namespace: flux-system}, spec: {template: {spec: {containers: [], volumes: []}}}}`})
	if all[object.GuardPolicy] == nil {
		t.Fatal("the guard is missing")
	}
	for ref, u := range all {
		if u.GetAnnotations()["kustomize.toolkit.fluxcd.io/prune"] != "disabled" {
			t.Errorf("the sidecar needs %s, which a Kustomization would prune", ref)
		}
	}
}

func TestEveryRouteSaysThatTheTrashIsOn(t *testing.T) {
	notice := install.TrashNotice(object.Settings{}, "")[0]
	for _, path := range []string{
		"keeper/templates/NOTES.txt", "../config/default/kustomization.yaml", "../config/sidecar/kustomization.yaml",
		"../config/samples/flux/install/keeper.yaml", "../config/samples/fleet/install/fleet.yaml", "../config/samples/argocd/application.yaml",
	} {
		text, err := os.ReadFile(path)
		if check(t, err); !strings.Contains(string(text), notice) || !strings.Contains(string(text), "On a short-lived cluster") {
			t.Errorf("%s does not say that the trash is on, and what a short-lived cluster should set", path)
		}
	}
}
