package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/release"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A journal is a storage driver that notes Helm's writes in status.history. As it
// never reads a record back, what anyone else writes there shows as a mismatch.
type journal struct {
	driver.Driver
	status *helmv2.HelmReleaseStatus

	action  helmv2.ReleaseAction
	written bool // since begin
}

func (j *journal) begin(action helmv2.ReleaseAction) { j.action, j.written = action, false }

func (j *journal) Create(key string, stored release.Releaser) error {
	err := j.Driver.Create(key, stored)
	if err == nil {
		j.status.History = slices.Insert(j.status.History, 0, j.snapshot(stored))
		j.written = true
	}
	return err
}

func (j *journal) Update(key string, stored release.Releaser) error {
	err := j.Driver.Update(key, stored)
	if err == nil {
		j.revise(stored)
	}
	return err
}

// Delete notes the record as it last was, so a finished uninstall leaves "uninstalling" in the history.
func (j *journal) Delete(key string) (release.Releaser, error) {
	stored, err := j.Driver.Delete(key)
	if err == nil {
		j.revise(stored)
	}
	return stored, err
}

func (j *journal) revise(stored release.Releaser) {
	now := j.snapshot(stored)
	for i, old := range j.status.History {
		if old.Targets(now.Name, now.Namespace, now.Version) {
			j.status.History[i], j.written = now, true
		}
	}
}

func (j *journal) snapshot(stored release.Releaser) *helmv2.Snapshot {
	r := stored.(*releasev1.Release)
	return &helmv2.Snapshot{
		APIVersion:    helmv2.CurrentSnapshotAPIVersion,
		Digest:        recordDigest(r),
		Name:          r.Name,
		Namespace:     r.Namespace,
		Version:       r.Version,
		Status:        r.Info.Status.String(),
		Action:        j.action,
		ChartName:     r.Chart.Metadata.Name,
		ChartVersion:  r.Chart.Metadata.Version,
		AppVersion:    r.Chart.Metadata.AppVersion,
		ConfigDigest:  valuesDigest(r.Config),
		FirstDeployed: metav1.NewTime(r.Info.FirstDeployed),
		LastDeployed:  metav1.NewTime(r.Info.LastDeployed),
		Deleted:       metav1.NewTime(r.Info.Deleted),
	}
}

// recordDigest covers what Flux's does, though the sum differs: the manifest, hooks, values
// and status, but neither the chart's files nor the labels of the Secret.
func recordDigest(r *releasev1.Release) string {
	covered := *r
	covered.Chart, covered.ApplyMethod = &chart.Chart{Metadata: r.Chart.Metadata}, ""
	return digest(covered)
}

func valuesDigest(values map[string]any) string {
	if len(values) == 0 {
		values = nil // An empty map does not survive storage.
	}
	return digest(values)
}

func digest(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // Every value here has been JSON before.
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(encoded))
}
