// Package record decodes and edits the value that Helm 3 and Helm 4 store for
// one revision of a release. Whatever an edit does not mean to change stays as
// it was, byte for byte. No error quotes the record, which can hold secrets.
package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/manifest"
)

var errNotJSON = errors.New("it is not the JSON of a Helm release")

// Release is one decoded revision.
type Release struct {
	Name, Namespace string
	Revision        int
	Status          string
	// Inputs is a checksum of the chart and the values.
	Inputs string
	// ChartAnnotations are the annotations of the chart's Chart.yaml.
	ChartAnnotations map[string]string
	Hooks            []Hook
	Manifest         *manifest.Manifest

	data []byte
}

// Decode reads the value stored under a record's "release" key.
func Decode(stored []byte) (*Release, error) {
	data, err := inflate(stored)
	if err != nil {
		return nil, err
	}
	var fields struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
		Version   int    `json:"version"`
		Info      struct {
			Status string `json:"status"`
		} `json:"info"`
		Chart struct {
			Metadata struct {
				Annotations map[string]string `json:"annotations"`
				Version     string            `json:"version"`
			} `json:"metadata"`
			Templates checksum `json:"templates"`
			Values    checksum `json:"values"`
		} `json:"chart"`
		Config   checksum `json:"config"`
		Manifest string   `json:"manifest"`
		Hooks    []Hook   `json:"hooks"`
	}
	if json.Unmarshal(data, &fields) != nil || fields.Name == "" || fields.Info.Status == "" {
		return nil, errNotJSON
	}
	parsed, err := manifest.Parse(fields.Manifest)
	if err != nil {
		return nil, err
	}
	chart := fields.Chart
	inputs := fmt.Append(nil, chart.Metadata.Version, chart.Templates, chart.Values, fields.Config)
	return &Release{
		Name: fields.Name, Namespace: fields.Namespace, Revision: fields.Version, Status: fields.Info.Status,
		Inputs:           fmt.Sprintf("%08x", crc32.ChecksumIEEE(inputs)),
		ChartAnnotations: chart.Metadata.Annotations,
		Hooks:            fields.Hooks, Manifest: parsed, data: data,
	}, nil
}

// checksum decodes any JSON value into the checksum of its text.
type checksum uint32

func (c *checksum) UnmarshalJSON(data []byte) error {
	*c = checksum(crc32.ChecksumIEEE(data))
	return nil
}

// Encode returns the value to store, with the given edits and no others: one
// for each of the manifest's entries, and pre-delete hooks disarmed or armed.
func (r *Release) Encode(edits []core.Edit, disarm bool) ([]byte, error) {
	data := r.data
	if len(r.Manifest.Entries()) > 0 {
		text, err := r.Manifest.Render(edits)
		if err != nil {
			return nil, err
		}
		if data, err = splice(data, "manifest", func(json.RawMessage) (any, error) { return text, nil }); err != nil {
			return nil, err
		}
	}
	from, to := disarmedPreDelete, preDelete
	if disarm {
		from, to = to, from
	}
	data, err := renameEvent(data, r.Hooks, from, to)
	if err != nil {
		return nil, err
	}
	return deflate(data)
}
