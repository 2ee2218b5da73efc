package charts_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/engine"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cli"
	"keeper.dev/keeper/internal/install"
	"keeper.dev/keeper/internal/testenv/toolbox"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// renderer gives the chart's manifest for a release in that namespace.
type renderer func(t *testing.T, namespace, values string) (string, error)

// eachHelm runs a test with Helm 4's library and, unless -short is given, with the real Helm 3.
func eachHelm(t *testing.T, test func(*testing.T, renderer)) {
	t.Run("helm4", func(t *testing.T) { test(t, helm4) })
	t.Run("helm3", func(t *testing.T) { test(t, helm3) })
}

func helm4(t *testing.T, namespace, values string) (string, error) {
	t.Helper()
	chart, err := loader.Load("keeper")
	check(t, err)
	given, err := common.ReadValues([]byte(values))
	check(t, err)
	all, err := util.ToRenderValues(chart, given, common.ReleaseOptions{Name: "keeper", Namespace: namespace}, nil)
	if err != nil {
		return "", err
	}
	files, err := engine.Render(chart, all)
	var manifest strings.Builder
	for name, text := range files {
		if strings.HasSuffix(name, ".yaml") {
			fmt.Fprintf(&manifest, "\n---\n%s", text)
		}
	}
	return manifest.String(), err
}

func helm3(t *testing.T, namespace, values string) (string, error) {
	t.Helper()
	return runHelm(t, toolbox.Helm3, values, "template", "keeper", "keeper", "-n", namespace, "-f", "-")
}

func runHelm(t *testing.T, tool toolbox.Tool, stdin string, args ...string) (string, error) {
	t.Helper()
	if testing.Short() {
		t.Skip("the real Helm may have to be built, and -short was given")
	}
	program, err := toolbox.Path(t.Context(), tool)
	check(t, err)
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin, cmd.Stderr, cmd.Env = strings.NewReader(stdin), &stderr, []string{"HOME=" + t.TempDir()}
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w: %s%s", err, out, &stderr)
	}
	return string(out), err
}

type objects map[object.Ref]*unstructured.Unstructured

func parse(t *testing.T, manifest string) objects {
	t.Helper()
	all := objects{}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest)); ; {
		u := &unstructured.Unstructured{}
		err := decoder.Decode(&u.Object)
		if errors.Is(err, io.EOF) {
			return all
		}
		if check(t, err); len(u.Object) > 0 {
			all[install.RefOf(u)] = u
		}
	}
}

func rendered(t *testing.T, render renderer, values string) objects {
	t.Helper()
	manifest, err := render(t, object.Namespace, values)
	check(t, err)
	return parse(t, manifest)
}

func exported(t *testing.T, flags string) objects {
	t.Helper()
	streams, _, stdout, stderr := genericiooptions.NewTestIOStreams()
	if code := cli.Main(t.Context(), adapters.All(), strings.Fields("keeper install --export "+flags), streams); code != 0 {
		t.Fatalf("keeper install --export %s: exit %d\n%s", flags, code, stderr)
	}
	return parse(t, stdout.String())
}

// kustomized builds a user's folder that has those files, and a copy of config/ as keeper/.
func kustomized(t *testing.T, files map[string]string) objects {
	t.Helper()
	folder := t.TempDir()
	check(t, os.CopyFS(filepath.Join(folder, "keeper"), os.DirFS("../config")))
	for name, text := range files {
		check(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), folder)
	check(t, err)
	manifest, err := built.AsYaml()
	check(t, err)
	return parse(t, string(manifest))
}
