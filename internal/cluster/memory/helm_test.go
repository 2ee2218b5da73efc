package memory_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv/toolbox"
)

// helm is what the model and the real program have in common.
type helm interface {
	Install(chart string) error
	Upgrade(chart string) error
	Replace(chart string) error
	Rollback() error
	Uninstall() error
}

type realHelm struct {
	story
	major int
}

func (h realHelm) Install(chart string) error { return h.run("install", "db", h.folder(chart)) }
func (h realHelm) Upgrade(chart string) error { return h.run("upgrade", "db", h.folder(chart)) }
func (h realHelm) Rollback() error            { return h.run("rollback", "db") }
func (h realHelm) Uninstall() error           { return h.run("uninstall", "db") }

func (h realHelm) Replace(chart string) error {
	if h.major == 3 {
		return h.run("upgrade", "db", h.folder(chart), "--force")
	}
	return h.run("upgrade", "db", h.folder(chart), "--force-replace", "--server-side=false")
}

func (h realHelm) folder(chart string) string {
	dir := h.TempDir()
	h.Check(errors.Join(os.Mkdir(filepath.Join(dir, "templates"), 0o700),
		os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte("{apiVersion: v2, name: model, version: 1.0.0}"), 0o600),
		os.WriteFile(filepath.Join(dir, "templates", "all.yaml"), []byte(chart), 0o600)))
	return dir
}

func (h realHelm) run(args ...string) error {
	program, err := toolbox.Path(h.Context(), map[int]toolbox.Tool{3: toolbox.Helm3, 4: toolbox.Helm4}[h.major])
	h.Check(err)
	if output, err := controlPlane.Command(h.Context(), program, append(args, "-n", h.Namespace)...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// chartOf renders a ConfigMap for each name. "rendered" has Helm's keep, and "wrapped" is in a List that has it.
func chartOf(step int, names ...string) (chart string) {
	for _, name := range names {
		document := fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, labels: {step%d: x}}\ndata: {some: data}", name, step)
		switch name {
		case "rendered":
			document = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: rendered, annotations: {helm.sh/resource-policy: keep}}"
		case "wrapped":
			document = "apiVersion: v1\nkind: List\nmetadata: {name: list, annotations: {helm.sh/resource-policy: keep}}\n" +
				"items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: wrapped}}]"
		}
		chart += "---\n" + document + "\n"
	}
	return chart
}

func TestTheModelOfHelmDoesWhatHelmDoes(t *testing.T) {
	t.Parallel()
	all := []string{"plain", "spared", "guarded", "rendered", "wrapped"}
	annotate := func(name, change string) func(story, helm) error {
		return func(s story, _ helm) error { s.Annotate("configmap/"+name, change); return nil }
	}
	steps := []struct {
		name string
		do   func(story, helm) error
	}{
		{"install", func(_ story, h helm) error { return h.Install(chartOf(1, all...)) }},
		{"install again", func(_ story, h helm) error { return h.Install(chartOf(1, all...)) }},
		{"mark one", annotate("guarded", object.KeepKey+"=true")},
		{"upgrade", func(_ story, h helm) error { return h.Upgrade(chartOf(2, all...)) }},
		{"roll back", func(_ story, h helm) error { return h.Rollback() }},
		{"give one Helm's keep", annotate("spared", "helm.sh/resource-policy=keep")},
		{"drop three", func(_ story, h helm) error { return h.Upgrade(chartOf(3, all[3:]...)) }},
		{"bring them back", func(_ story, h helm) error { return h.Upgrade(chartOf(1, all...)) }},
		{"replace", func(_ story, h helm) error { return h.Replace(chartOf(4, all...)) }},
		{"mark one again", annotate("guarded", object.KeepKey+"=true")},
		{"uninstall", func(_ story, h helm) error { return h.Uninstall() }},
		{"upgrade meanwhile", func(_ story, h helm) error { return h.Upgrade(chartOf(5, all...)) }},
		{"unmark it", annotate("guarded", object.KeepKey+"-")},
		{"uninstall again", func(_ story, h helm) error { return h.Uninstall() }},
		{"reinstall", func(_ story, h helm) error { return h.Install(chartOf(6, all...)) }},
	}
	for _, major := range []int{3, 4} {
		t.Run(fmt.Sprint("helm", major), func(t *testing.T) {
			t.Parallel()
			modelled, actual := inMemory(t), onRealServer(t)
			model := modelled.Helm("db")
			model.Major = major
			for _, step := range steps {
				modelErr, realErr := step.do(modelled, model), step.do(actual, realHelm{actual, major})
				if (modelErr == nil) != (realErr == nil) {
					t.Fatalf("%s: the model gives %v, and Helm %v", step.name, modelErr, realErr)
				}
				actual.Equal("after "+step.name, actual.release(all), modelled.release(all))
			}
		})
	}
}

// release describes the history and the objects, in words that do not depend on the namespace.
func (s story) release(names []string) (lines []string) {
	h := s.Helm("db")
	for _, r := range h.History() {
		lines = append(lines, fmt.Sprintf("revision %d is %s, and skips wrapped: %t", r.Number, r.Info.Status, h.Skips(r, "wrapped")))
	}
	for _, name := range names {
		if s.Metadata("configmap/"+name) == nil {
			continue
		}
		for _, line := range s.ownership("configmap/" + name) {
			lines = append(lines, name+": "+strings.ReplaceAll(line, s.Namespace, "NAMESPACE"))
		}
	}
	return lines
}
