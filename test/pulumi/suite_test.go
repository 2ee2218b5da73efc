//go:build pulumi

// Package pulumi tells users' stories under the real Pulumi engine and Kubernetes
// provider. Run them with `make test-pulumi`, which builds tools/pulumi first.
package pulumi

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/internal/testenv/toolbox"
	"keeper.dev/keeper/test/internal/world"
)

var worlds world.Pair

func TestMain(m *testing.M) {
	worlds.Main(m, func(context.Context, *world.World) error { return nil })
}

// stack is a Pulumi stack that installs the app chart as "app", with its state in a folder.
type stack struct {
	*world.Story
	env []string
	// control is true if the story is told without Keeper's part in it.
	control bool
}

func program(name string) string { return filepath.Join(testenv.RepoRoot(), "bin", "pulumi", name) }

func newStack(s *world.Story, control bool) stack {
	s.Helper()
	path := []string{program(""), filepath.Dir(s.Tool(toolbox.Pulumi)), filepath.Dir(s.Binary()), os.Getenv("PATH")}
	return stack{Story: s, control: control, env: []string{
		"PATH=" + strings.Join(path, string(filepath.ListSeparator)),
		"TMPDIR=" + s.TempDir(),
		"PULUMI_HOME=" + s.TempDir(),
		"PULUMI_BACKEND_URL=file://" + s.TempDir(),
		"PULUMI_CONFIG_PASSPHRASE=test",
		"PULUMI_SKIP_UPDATE_CHECK=true",
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
	}}
}

// withFilter tells a story on the cluster without Keeper, with the filter and without.
func withFilter(t *testing.T, tell func(stack)) {
	t.Helper()
	t.Parallel()
	for name, control := range map[string]bool{"filter": false, "control": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tell(newStack(worlds.Bare.Story(t), control))
		})
	}
}

// filter is the post-renderer with these flags, or none in the control.
func (s stack) filter(flags ...string) []string {
	if s.control {
		return nil
	}
	return postRender(flags...)
}

func postRender(flags ...string) []string { return append([]string{"keeper", "post-render"}, flags...) }

// up takes the arguments of `stack up` that follow the chart and its values.
func (s stack) up(values world.Values, args ...string) world.Ran {
	s.Helper()
	text, err := yaml.Marshal(values)
	s.Check(err)
	return s.Exec(s.env, program("stack"),
		append([]string{"up", "-namespace", s.NS, "-chart", world.Chart("app"), "-values", s.File(string(text))}, args...)...)
}

func (s stack) destroy() world.Ran {
	s.Helper()
	return s.Exec(s.env, program("stack"), "destroy", "-namespace", s.NS)
}

// destroyKeeps asserts that a destroy leaves the chosen objects, but not in the control, and takes the others.
func (s stack) destroyKeeps(chosen []object.Ref, others ...object.Ref) {
	s.Helper()
	kept, rest := s.Note(chosen...), s.Note(others...)
	s.destroy().OK()
	rest.Lost()
	kept.RemainUnless(s.control)
}

// The app chart's three objects.
func (s stack) claim() object.Ref  { return s.Claim("app-data") }
func (s stack) secret() object.Ref { return s.Ref("Secret", "app-auth") }
func (s stack) config() object.Ref { return s.Ref("ConfigMap", "app-config") }
