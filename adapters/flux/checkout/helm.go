package checkout

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/phrase"
)

// helm runs the helm on PATH, with no plugins and no cluster. It has the user's logins to registries, and never those of the cluster.
// A name from the checkout is only ever the value of a flag, or comes after "--".
type helm struct {
	ctx          context.Context
	scratch      string
	capabilities func() (app.Capabilities, error)
	charts       memo[string, string]
}

func newHelm(ctx context.Context, from app.BuildReader, scratch string) *helm {
	return &helm{ctx: ctx, scratch: scratch, capabilities: sync.OnceValues(func() (app.Capabilities, error) { return from.Capabilities(ctx) })}
}

// errHelmFailed stands for all that helm may have printed.
var errHelmFailed = errors.New("helm has failed")

func (h *helm) run(input []byte, args ...string) ([]byte, error) {
	program, err := exec.LookPath("helm")
	if err != nil {
		return nil, unknownf("there is no helm on PATH to render its chart with")
	}
	ctx, cancel := context.WithTimeout(h.ctx, maxTime)
	defer cancel()
	output := &limitedBuffer{full: cancel}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.WaitDelay = h.scratch, bytes.NewReader(input), output, time.Second
	cmd.Env = append(os.Environ(), "KUBECONFIG="+os.DevNull, "HELM_PLUGINS="+filepath.Join(h.scratch, "no-plugins"), "HELM_DEBUG=false")
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return nil, unknownf("helm takes more than %s, or renders more than %d MiB", maxTime, maxBuildBytes>>20)
	case err != nil:
		return nil, errHelmFailed
	}
	return output.data, nil
}

type limitedBuffer struct {
	data []byte
	full func()
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > maxBuildBytes {
		b.full()
		return 0, errTooLarge
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// pull downloads a chart into an empty folder, and returns the path of what it has put there.
func (h *helm) pull(c chart, dir string, flags ...string) (string, error) {
	address, err := url.Parse(c.Repository)
	if err != nil || !slices.Contains([]string{"http", "https", "oci"}, address.Scheme) {
		return "", unknownf("its chart %s is in a repository that has no HTTP or OCI address", c.Name)
	}
	if c.Filter != "" {
		return "", unknownf("helm cannot choose the version of its chart %s by a semverFilter", c.Name)
	}
	name := c.Name
	if address.Scheme == "oci" {
		name = strings.TrimRight(c.Repository, "/") + "/" + c.Name
		if c.PlainHTTP {
			flags = append(flags, "--plain-http")
		}
	} else {
		flags = append(flags, "--repo="+c.Repository)
	}
	_, err = h.run(nil, slices.Concat([]string{"pull", "--destination=" + dir, "--version=" + c.Version}, flags, []string{"--", name})...)
	if err != nil && !errors.Is(err, errHelmFailed) {
		return "", err
	}
	pulled, _ := os.ReadDir(dir) // there is nothing then
	// With --untar, some versions leave an empty folder beside the chart's.
	for _, entry := range pulled {
		at := filepath.Join(dir, entry.Name())
		if _, missing := os.Stat(filepath.Join(at, "Chart.yaml")); err == nil && (!entry.IsDir() || missing == nil) {
			return at, nil
		}
	}
	return "", unknownf("helm cannot fetch its chart %s from %s", strings.TrimSpace(c.Name+" "+c.Version), address.Host)
}

// template renders a chart. A schema can name URLs and files, so none is checked.
func (h *helm) template(release, namespace, chart string, values map[string]any, upgrade bool) ([]byte, error) {
	cluster, err := h.capabilities()
	if err != nil {
		return nil, unknownf("the cluster's versions, which its chart may ask for, cannot be read: %s", phrase.Cause(err))
	}
	input, err := json.Marshal(values)
	if err != nil {
		return nil, err
	}
	args := []string{"template", "--namespace=" + namespace, "--values=-", "--skip-schema-validation", "--kube-version=" + cluster.Version}
	for _, api := range cluster.APIs {
		args = append(args, "--api-versions="+api)
	}
	if upgrade {
		args = append(args, "--is-upgrade")
	}
	return h.run(input, append(args, "--", release, chart)...)
}
