package record

import (
	"bytes"
	"encoding/json"
	"strings"
)

// maxCRDFiles bounds what is remembered of a chart's crds/ folder.
const maxCRDFiles = 200

const policyWord = "resource-policy"

// crdFiles decodes a chart's files into the names of those under crds/.
type crdFiles []string

func (f *crdFiles) UnmarshalJSON(data []byte) error {
	return eachElement(data, func(element []byte, _ int) error {
		var file struct {
			Name string `json:"name"`
		}
		err := json.Unmarshal(element, &file)
		if strings.HasPrefix(file.Name, "crds/") && len(*f) < maxCRDFiles {
			*f = append(*f, file.Name)
		}
		return err
	})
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
	return eachElement(data, func(element []byte, _ int) error {
		var file struct {
			Data []byte `json:"data"`
		}
		err := json.Unmarshal(element, &file)
		*m = *m || fileMention(bytes.Contains(file.Data, []byte(policyWord)))
		return err
	})
}
