package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// maxCRDFiles bounds what is remembered of a chart's crds/ folder.
const maxCRDFiles = 200

// MaxChartFiles bounds the templates of a chart, and its other files.
const MaxChartFiles = 100_000

// ErrTooManyFiles is returned for a record past MaxChartFiles.
var ErrTooManyFiles = fmt.Errorf("its chart has more than %d files", MaxChartFiles)

const policyWord, crdFolder = "resource-policy", "crds/"

// crdFiles decodes a chart's files into the names of those under crds/.
type crdFiles []string

func (f *crdFiles) UnmarshalJSON(data []byte) error {
	if !bytes.Contains(data, []byte(`"`+crdFolder)) {
		return nil
	}
	files, err := decodeFiles[struct {
		Name string `json:"name"`
	}](data)
	for _, file := range files {
		if strings.HasPrefix(file.Name, crdFolder) && len(*f) < maxCRDFiles {
			*f = append(*f, file.Name)
		}
	}
	return err
}

// decodeFiles decodes a list of a chart's files. Counting commas first bounds its length; Helm writes three for each file.
func decodeFiles[File any](data []byte) (files []File, err error) {
	if bytes.Count(data, []byte(",")) > 3*MaxChartFiles {
		return nil, ErrTooManyFiles
	}
	err = json.Unmarshal(data, &files)
	return files, err
}

// Bare reports whether Helm 3 wrote the record, its manifest has lost its comments
// and has a resource policy, and neither the chart nor the values mention one.
func (r *Release) Bare() bool {
	if r.applyMethod != "" || strings.Contains(r.text, "# Source:") || !strings.Contains(r.text, policyWord) {
		return false
	}
	var sources struct {
		Chart struct {
			Templates fileMention  `json:"templates"`
			Files     fileMention  `json:"files"`
			Values    valueMention `json:"values"`
		} `json:"chart"`
		Config valueMention `json:"config"`
	}
	return json.Unmarshal(r.data, &sources) == nil &&
		!bool(sources.Chart.Templates || sources.Chart.Files) && !bool(sources.Chart.Values || sources.Config)
}

// valueMention and fileMention decode values and a list of files into whether they mention a resource policy.
type (
	valueMention bool
	fileMention  bool
)

func (m *valueMention) UnmarshalJSON(data []byte) error {
	*m = valueMention(bytes.Contains(data, []byte(policyWord)))
	return nil
}

func (m *fileMention) UnmarshalJSON(data []byte) error {
	files, err := decodeFiles[struct {
		Data []byte `json:"data"`
	}](data)
	for _, file := range files {
		*m = *m || fileMention(bytes.Contains(file.Data, []byte(policyWord)))
	}
	return err
}

// Templates is what a chart renders from, less its dependencies.
type Templates struct {
	// Files has the content of each, by its path.
	Files    map[string][]byte
	Defaults map[string]any
}

// Templates returns those of the revision's chart.
func (r *Release) Templates() (Templates, error) {
	var fields struct {
		Chart struct {
			Templates []struct {
				Name string `json:"name"`
				Data []byte `json:"data"`
			} `json:"templates"`
			Values map[string]any `json:"values"`
		} `json:"chart"`
	}
	if json.Unmarshal(r.data, &fields) != nil {
		return Templates{}, errNotJSON
	}
	found := Templates{Files: map[string][]byte{}, Defaults: fields.Chart.Values}
	for _, file := range fields.Chart.Templates {
		found.Files[file.Name] = file.Data
	}
	return found, nil
}
