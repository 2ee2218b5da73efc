// Command dist fills a folder with all that a release of Keeper consists of, apart from its image.
// It runs at the top of the repository, through `make dist`.
package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/install"
)

// release is the packages of one version.
type release struct {
	version, image, url string
	// files has each package by its name.
	files map[string][]byte
}

func main() {
	log.SetFlags(0)
	r := release{files: map[string][]byte{}}
	flag.StringVar(&r.version, "version", "", "such as v1.2.3")
	flag.StringVar(&r.image, "image", "", "the image that the chart and install.yaml name (default: a placeholder)")
	flag.StringVar(&r.url, "url", "", "the folder from which krew will download the archives")
	platforms := flag.String("platforms", "", "such as linux/amd64,windows/amd64")
	out := flag.String("out", "dist", "the folder to fill")
	flag.Parse()
	r.image = cmp.Or(r.image, install.PlaceholderImage)
	if err := r.assemble(strings.Fields(strings.ReplaceAll(*platforms, ",", " "))); err != nil {
		log.Fatal(err)
	}
	if err := r.write(*out); err != nil {
		log.Fatal(err)
	}
}

// number is the version as charts and file names have it.
func (r *release) number() string { return strings.TrimPrefix(r.version, "v") }

func (r *release) assemble(platforms []string) error {
	if _, err := version.ParseSemantic(r.version); err != nil || !strings.HasPrefix(r.version, "v") {
		return fmt.Errorf("the version is %q; write it as v1.2.3 or v1.2.3-rc.1", r.version)
	}
	var targets []target
	for _, platform := range platforms {
		t, err := r.addBinary(platform)
		if err != nil {
			return err
		}
		targets = append(targets, t)
	}
	for _, add := range []func() error{r.addChart, r.addPlugin, r.addManifests} {
		if err := add(); err != nil {
			return err
		}
	}
	r.files["krew-keeper.yaml"] = r.krewManifest(targets)
	return nil
}

// addChart packs charts/keeper, with the release's version and image.
func (r *release) addChart() error {
	var entries []entry
	charts := os.DirFS("charts")
	err := fs.WalkDir(charts, "keeper", func(path string, found fs.DirEntry, err error) error {
		if err != nil || found.IsDir() {
			return err
		}
		text, err := fs.ReadFile(charts, path)
		switch path {
		case "keeper/Chart.yaml":
			text = withKey(withKey(text, "version", r.number()), "appVersion", r.version)
		case "keeper/values.yaml":
			text = withKey(text, "image", r.image)
		}
		entries = append(entries, entry{path, 0o644, text})
		return err
	})
	if err != nil {
		return err
	}
	r.files["keeper-"+r.number()+".tgz"], err = tarball(entries)
	return err
}

// withKey sets a key at the top of a YAML file, and leaves the comments.
func withKey(text []byte, key, value string) []byte {
	return regexp.MustCompile(`(?m)^`+key+`: .*$`).ReplaceAllLiteral(text, []byte(key+": "+value))
}

// addPlugin names the folder as the archive, less its version, which is where Helm 4 looks.
func (r *release) addPlugin() error {
	text, err := os.ReadFile("plugins/helm/plugin.yaml")
	if err != nil {
		return err
	}
	text = withKey(text, "version", r.number())
	r.files["helm-keeper-"+r.number()+".tgz"], err = tarball([]entry{{"helm-keeper/plugin.yaml", 0o644, text}})
	return err
}

func (r *release) addManifests() error {
	parts, err := install.Parts(adapters.All().Vocabulary, install.Options{Image: r.image})
	if err != nil {
		return err
	}
	var text bytes.Buffer
	text.WriteString(install.TrashComment(object.Settings{}, install.OffByPolicy))
	err = install.Export(&text, parts...)
	r.files["install.yaml"] = text.Bytes()
	return err
}

func (r *release) write(folder string) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(r.files)) {
		if err := os.WriteFile(filepath.Join(folder, name), r.files[name], 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(r.files[name]), name)
	}
	return os.WriteFile(filepath.Join(folder, "checksums.txt"), sums, 0o644)
}
