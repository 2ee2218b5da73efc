package fleetapi

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// rawFolder is where a chart made of raw YAML holds it, out of the template engine's sight.
const rawFolder = "raw-yaml/"

// Files are text files by their path.
type Files map[string]string

// File is an entry of a Bundle's or a Content's resources.
type File struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

type content struct {
	Resources []File `json:"resources"`
}

// Sorted lists the files by name.
func (f Files) Sorted() []File {
	var list []File
	for _, name := range slices.Sorted(maps.Keys(f)) {
		list = append(list, File{name, f[name]})
	}
	return list
}

// Content returns the Content that holds the files, named after their digest.
func (f Files) Content() (*unstructured.Unstructured, error) {
	text, err := json.Marshal(content{f.Sorted()})
	if err != nil {
		return nil, err
	}
	packed, err := Pack(text)
	digest := fmt.Sprintf("%x", sha256.Sum256(text))
	u := Object(ContentKind, "", ("s-" + digest)[:63])
	u.Object["sha256sum"], u.Object["content"] = digest, packed
	return u, err
}

// Pack returns base64 of gzip, the encoding of both a Content and a release record.
func Pack(data []byte) (string, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	_, err := zipper.Write(data)
	err = errors.Join(err, zipper.Close())
	return base64.StdEncoding.EncodeToString(packed.Bytes()), err
}

// Unpack decodes JSON that went through Pack.
func Unpack(packed string, into any) error {
	zipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	if err != nil {
		return err
	}
	return json.NewDecoder(zipped).Decode(into)
}

// ReadContent returns the files of a Content.
func ReadContent(u *unstructured.Unstructured) (Files, error) {
	packed, _ := u.Object["content"].(string)
	var c content
	if err := Unpack(packed, &c); err != nil {
		return nil, fmt.Errorf("decode Content %s: %w", u.GetName(), err)
	}
	files := Files{}
	for _, file := range c.Resources {
		files[file.Name] = file.Content
	}
	return files, nil
}

// Chart returns the files as a chart. Raw YAML gets one made up around it.
func (f Files) Chart(d *Deployment) Files {
	if _, ok := f["Chart.yaml"]; ok {
		return f
	}
	build := d.ContentName()
	if commit := d.Labels[commitKey]; len(commit) > 12 {
		build = "git-" + commit[:12]
	}
	chart := Files{"Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: %s\nversion: v0.0.0+%s\n", d.Name, build)}
	for name, text := range f {
		switch {
		case name == "fleet.yaml" || !slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)):
		case strings.HasPrefix(name, "templates/"):
			chart[name] = text
		default:
			chart[rawFolder+name] = text
		}
	}
	return chart
}
