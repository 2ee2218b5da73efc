package checkout

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/core/phrase"
)

// fetch returns the path of a chart's archive or folder, in the temporary folder.
func (h *helm) fetch(c chart) (string, error) {
	return h.charts.get(fingerprint(c), func() (string, error) {
		dir, err := os.MkdirTemp(h.scratch, "")
		if err != nil {
			return "", err
		}
		if c.files == nil {
			return h.fetchRemote(c, dir)
		}
		if c.files.isFile(c.Name) {
			if len(c.ValuesFiles) > 0 {
				return "", unknownf("it has valuesFiles for the packaged chart %s", c.Name)
			}
			archive := filepath.Join(dir, "chart.tgz")
			return archive, (&copier{from: c.files}).file(c.Name, archive)
		}
		if err := (&copier{helm: h, from: c.files}).chart(c.Name, dir, 0); err != nil {
			return "", err
		}
		return dir, replaceValues(c, dir, func(name string) ([]byte, error) {
			if !c.files.isFile(name) {
				return nil, fs.ErrNotExist
			}
			return c.files.read(name)
		})
	})
}

func (h *helm) fetchRemote(c chart, dir string) (string, error) {
	if len(c.ValuesFiles) == 0 {
		return h.pull(c, dir)
	}
	folder, err := h.pull(c, dir, "--untar")
	if err != nil {
		return "", err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return "", err
	}
	defer root.Close() //nolint:errcheck // it is only read
	return folder, replaceValues(c, folder, root.ReadFile)
}

// replaceValues puts the merged valuesFiles, if there are any, in place of the chart's own values.
func replaceValues(c chart, folder string, read func(string) ([]byte, error)) error {
	var values map[string]any
	for _, name := range c.ValuesFiles {
		data, err := read(clean(name))
		var more map[string]any
		switch missing := errors.Is(err, fs.ErrNotExist); {
		case missing && c.IgnoreMissingValuesFiles:
		case missing:
			return failsf("its values file %s does not exist", name)
		case err != nil || admit(data) != nil:
			return unknownf("its values file %s cannot be read, or is too large", name)
		case yaml.Unmarshal(data, &more) != nil:
			_, err := parse(clean(name), data)
			return cmp.Or(err, faultAt(clean(name), 1, "values have to be a mapping"))
		}
		values = merge(values, more)
	}
	if len(values) == 0 {
		return nil
	}
	data, err := yaml.Marshal(values)
	return errors.Join(err, os.WriteFile(filepath.Join(folder, "values.yaml"), data, 0o600))
}

// chartMetadata is a Chart.yaml, or a Chart.lock.
type chartMetadata struct {
	Name, Version string
	Dependencies  []struct{ Name, Version, Repository string }
}

func (a *artifact) chartMetadata(folder string) (chartMetadata, error) {
	if why := a.gapUnder(folder); why != "" {
		return chartMetadata{}, unknownf("its chart is out of reach: %s", why)
	}
	if !a.isFile(path.Join(folder, "Chart.yaml")) {
		return chartMetadata{}, failsf("its chart %s does not exist", folder)
	}
	var metadata chartMetadata
	// Later files have the last word on the dependencies.
	for _, name := range []string{"Chart.yaml", "requirements.yaml", "requirements.lock", "Chart.lock"} {
		if name = path.Join(folder, name); !a.isFile(name) {
			continue
		}
		data, err := a.read(name)
		if err != nil {
			return metadata, err
		}
		if err := admit(data); err != nil {
			return metadata, fmt.Errorf("%s: %w", phrase.OneLine(name), err)
		}
		if yaml.Unmarshal(data, &metadata) != nil {
			_, err := parse(name, data)
			return metadata, cmp.Or(err, faultAt(name, 1, "a field has the wrong type"))
		}
	}
	return metadata, nil
}

// copier copies one chart out of an artifact, so that helm sees no ignored file or symbolic link, and writes nothing into the checkout.
type copier struct {
	helm         *helm
	from         *artifact
	bytes, files int
}

func (c *copier) file(name, to string) error {
	data, err := c.from.read(name)
	if err != nil {
		return err
	}
	if c.bytes, c.files = c.bytes+len(data), c.files+1; c.bytes > maxBuildBytes || c.files > maxChartFiles {
		return fmt.Errorf("its chart has more than %d MiB or %d files", maxBuildBytes>>20, maxChartFiles)
	}
	if path.Base(name) == "values.yaml" {
		if err := admit(data); err != nil {
			return fmt.Errorf("%s: %w", phrase.OneLine(name), err)
		}
		if _, err := parse(name, data); err != nil && yaml.Unmarshal(data, new(any)) != nil {
			return err
		}
	}
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), os.WriteFile(to, data, 0o600))
}

// chart also adds the dependencies that the folder lacks, as source-controller does.
func (c *copier) chart(folder, to string, depth int) error {
	if depth > maxNesting {
		return unknownf("its charts depend on each other more than %d levels deep", maxNesting)
	}
	metadata, err := c.from.chartMetadata(folder)
	if err != nil {
		return err
	}
	for _, name := range c.from.under(folder) {
		if err := c.file(name, filepath.Join(to, strings.TrimPrefix(name, folder+"/"))); err != nil {
			return err
		}
	}
	vendored := c.from.under(path.Join(folder, "charts"))
	for i, dependency := range metadata.Dependencies {
		at, own := filepath.Join(to, "charts", fmt.Sprint("dependency-", i)), path.Join(folder, "charts", dependency.Name)
		local, isLocal := strings.CutPrefix(dependency.Repository, "file://")
		switch {
		case dependency.Repository == "" || slices.ContainsFunc(vendored, func(name string) bool { return within(name, own) || isArchiveOf(name, own) }):
		case isLocal:
			err = c.chart(clean(path.Join(folder, local)), at, depth+1)
		default:
			err = c.pull(chart{Repository: dependency.Repository, Name: dependency.Name, Version: dependency.Version}, at+".tgz")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isArchiveOf reports whether the file is NAME-VERSION.tgz.
func isArchiveOf(file, name string) bool {
	version, ok := strings.CutPrefix(file, name+"-")
	return ok && strings.HasSuffix(version, ".tgz") && strings.ContainsAny(strings.TrimPrefix(version, "v")[:1], "0123456789")
}

func (c *copier) pull(dependency chart, to string) error {
	archive, err := c.helm.fetch(dependency)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(archive)
	if c.bytes += len(data); c.bytes > maxBuildBytes {
		return errTooLarge
	}
	return errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o700), os.WriteFile(to, data, 0o600))
}
