// Package record decodes and edits the value that Helm 3 and Helm 4 store for
// one revision of a release. Whatever an edit does not mean to change stays as
// it was, byte for byte. No error quotes the record, which can hold secrets.
package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/object"
)

var errNotJSON = errors.New("it is not the JSON of a Helm release")

// Release is one decoded revision.
type Release struct {
	Name, Namespace string
	Revision        int
	Status          string
	// FirstDeployed is the time of the release's install. It is zero if the record does not say.
	FirstDeployed time.Time
	// Inputs is a checksum of the chart and the values.
	Inputs string
	// ChartAnnotations are the annotations of the chart's Chart.yaml.
	ChartAnnotations map[string]string
	// CRDFiles are the chart's files under crds/.
	CRDFiles []string
	// Hooks are the chart's.
	Hooks    []Hook
	Manifest *manifest.Manifest

	// stored is the value as it was read, data its JSON, and text the manifest in that.
	stored, data []byte
	text         string
	// applyMethod is written by Helm 4 only.
	applyMethod string
	signs       writerSigns
	// hookedLeftovers are the Secrets for which the record has a hook of Keeper's.
	hookedLeftovers []object.Ref
	// deleteHooks are the manifests of the hooks that an uninstall runs.
	deleteHooks []string
}

// Name is that of the Secret or ConfigMap in which Helm stores a revision.
func Name(release string, revision int) string {
	return fmt.Sprintf("sh.helm.release.v1.%s.v%d", release, revision)
}

// Decode reads the value stored under a record's "release" key. The Release keeps that, so it must not be changed.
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
			Status        string `json:"status"`
			FirstDeployed any    `json:"first_deployed"`
			writerSigns
		} `json:"info"`
		Chart struct {
			Metadata struct {
				Annotations map[string]string `json:"annotations"`
				Version     string            `json:"version"`
			} `json:"metadata"`
			Templates templatesChecksum `json:"templates"`
			Files     crdFiles          `json:"files"`
			Values    checksum          `json:"values"`
		} `json:"chart"`
		Config      checksum `json:"config"`
		Manifest    string   `json:"manifest"`
		Hooks       hookList `json:"hooks"`
		ApplyMethod string   `json:"apply_method"`
	}
	err = json.Unmarshal(data, &fields)
	if errors.Is(err, ErrTooManyHooks) || errors.Is(err, ErrTooManyFiles) {
		return nil, err
	}
	if err != nil || fields.Name == "" || fields.Info.Status == "" {
		return nil, errNotJSON
	}
	parsed, err := manifest.Parse(fields.Manifest)
	if err != nil {
		return nil, err
	}
	chart := fields.Chart
	firstDeployed, _ := time.Parse(time.RFC3339, fmt.Sprint(fields.Info.FirstDeployed)) // Helm writes "" for none
	return &Release{
		Name: fields.Name, Namespace: fields.Namespace, Revision: fields.Version, Status: fields.Info.Status, FirstDeployed: firstDeployed,
		Inputs:           inputs(chart.Metadata.Version, chart.Templates, chart.Values, fields.Config),
		ChartAnnotations: chart.Metadata.Annotations, CRDFiles: chart.Files,
		Hooks: fields.Hooks.chart, hookedLeftovers: fields.Hooks.leftovers, Manifest: parsed,
		stored: stored, data: data, text: fields.Manifest, applyMethod: fields.ApplyMethod, deleteHooks: fields.Hooks.onDelete,
		signs: fields.Info.writerSigns,
	}, nil
}

// Encode returns the value to store, with the given edits and no others: one
// for each of the manifest's entries, delete hooks disarmed or armed, and a stub and a hook for each leftover.
// If that changes nothing, it returns the value that was decoded.
func (r *Release) Encode(edits []manifest.Edit, disarm Disarm, leftovers ...object.Ref) ([]byte, error) {
	text, err := r.Manifest.Render(edits, leftovers...)
	if err != nil {
		return nil, err
	}
	data := r.data
	if text != r.text {
		if data, err = spliceMember(data, "manifest", func([]byte) ([]byte, error) { return json.Marshal(text) }); err != nil {
			return nil, err
		}
	}
	if len(r.hookedLeftovers) > 0 {
		if data, err = cutLeftoverHooks(data, len(r.Hooks)); err != nil {
			return nil, err
		}
	}
	if data, err = setArmed(data, r.Hooks, preDelete, !disarm.Pre); err != nil {
		return nil, err
	}
	if data, err = setArmed(data, r.Hooks, postDelete, !disarm.Post); err != nil {
		return nil, err
	}
	if data, err = addLeftoverHooks(data, len(r.Hooks), leftovers); err != nil {
		return nil, err
	}
	if bytes.Equal(data, r.data) {
		return bytes.Clone(r.stored), nil
	}
	return deflate(data)
}

// Description is what `helm history` shows. For a revision that has failed it quotes the error.
func (r *Release) Description() string { return r.signs.Description }
