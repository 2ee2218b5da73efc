package checkout

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
)

// A chart is rendered without the cluster, so its lookup finds nothing. Edited copies of it tell whether that matters.

var (
	// lookupCall and failCall match a function of a template, with what stands before it.
	lookupCall = regexp.MustCompile(`([\s({|=])lookup(\s+"v1"\s+"(?:Secret|ConfigMap)")?\s`)
	failCall   = regexp.MustCompile(`([\s({|=])fail([\s)}])`)
	dataKind   = regexp.MustCompile(`kind:\s*"?(PersistentVolume|Namespace|CustomResourceDefinition)`)
)

// withoutFailures has each call of fail print nothing. Charts such as Bitnami's refuse an upgrade in which they cannot look up their passwords.
func withoutFailures(template []byte) []byte {
	return failCall.ReplaceAll(template, []byte("${1}trunc 0${2}"))
}

// withFindings has lookups find an empty object: dict takes their four arguments for two more keys with values.
// It leaves alone those of passwords and settings, unless the template makes something that holds data.
func withFindings(template []byte) []byte {
	holdsData := dataKind.Match(template)
	return lookupCall.ReplaceAllFunc(template, func(call []byte) []byte {
		if bytes.Contains(call, []byte(`"v1"`)) && !holdsData {
			return call
		}
		return bytes.Replace(call, []byte("lookup"), []byte(`dict "metadata" (dict "labels" (dict) "annotations" (dict)) "spec" (dict) "status" (dict) "data" (dict) "items" (list)`), 1)
	})
}

// chartFiles are those of a chart and of its dependencies, by path.
type chartFiles map[string][]byte

// readChart takes an archive or a folder.
func readChart(location string) (chartFiles, error) {
	files := chartFiles{}
	return files, filepath.WalkDir(location, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if name == location {
			return files.unpack(".", data, 0)
		}
		return files.add(filepath.ToSlash(name[len(location)+1:]), data, 0)
	})
}

func (files chartFiles) add(name string, data []byte, depth int) error {
	if path.Base(path.Dir(name)) == "charts" && path.Ext(name) == ".tgz" {
		return files.unpack(name+".d", data, depth+1)
	}
	files[name] = data
	return nil
}

func (files chartFiles) unpack(folder string, data []byte, depth int) error {
	packed, err := archive.LoadArchiveFiles(bytes.NewReader(data))
	if err != nil || depth > maxNesting {
		return unknownf("an archive of its chart cannot be read")
	}
	for _, file := range packed {
		if err := files.add(path.Join(folder, file.Name), file.Data, depth); err != nil {
			return err
		}
	}
	if len(files) > maxChartFiles || files.size() > maxBuildBytes {
		return errTooLarge
	}
	return nil
}

func (files chartFiles) size() (bytes int) {
	for _, data := range files {
		bytes += len(data)
	}
	return bytes
}

func isTemplate(name string) bool { return strings.Contains("/"+name, "/templates/") }

// anyTemplate reports whether one of the templates passes the test.
func (files chartFiles) anyTemplate(test func([]byte) bool) bool {
	for name, data := range files {
		if isTemplate(name) && test(data) {
			return true
		}
	}
	return false
}

// edited writes a copy whose templates have been through the edits, and returns its folder.
func (h *helm) edited(files chartFiles, edits ...func([]byte) []byte) (string, error) {
	dir, err := os.MkdirTemp(h.scratch, "")
	if err != nil {
		return "", err
	}
	for name, data := range files {
		for _, edit := range edits {
			if isTemplate(name) {
				data = edit(data)
			}
		}
		to := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), os.WriteFile(to, data, 0o600)); err != nil {
			return "", err
		}
	}
	return dir, nil
}
