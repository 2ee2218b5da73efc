package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// Helm is a model of Helm for one release, with no hooks and no limit on its history. Its charts are rendered already.
// It makes Helm's writes in Helm's order. internal/cluster/memory/helm_test.go holds it to the real one.
type Helm struct {
	Name string
	// Major is 3 or 4. ServerSide is how Helm 4 applies objects, by default.
	Major      int
	ServerSide bool
	// Driver is "secret" or "configmap".
	Driver string
	// Meanwhile is called before each write, and before each read that decides one. A test can let Keeper work there.
	Meanwhile func()

	// Statuses has the status that Helm last gave each revision.
	Statuses map[int]string

	s *Sandbox
	// decoded has the records that were read, by their resource version.
	decoded map[string]Revision
}

// Helm returns Helm 4 with its defaults.
func (s *Sandbox) Helm(release string) *Helm {
	return &Helm{Name: release, Major: 4, ServerSide: true, Driver: "secret", Meanwhile: func() {},
		Statuses: map[int]string{}, s: s, decoded: map[string]Revision{}}
}

// Helm's statuses.
const (
	Deployed     = "deployed"
	Superseded   = "superseded"
	Failed       = "failed"
	Uninstalling = "uninstalling"
	Uninstalled  = "uninstalled"
)

// Render gives the manifest that Helm stores for a chart.
func Render(chart string) string {
	var manifest strings.Builder
	for _, text := range split(chart) {
		manifest.WriteString("---\n# Source: model/templates/all.yaml\n" + text + "\n")
	}
	return manifest.String()
}

func (h *Helm) newRevision(number int, chart string) *Revision {
	r := &Revision{Name: h.Name, Namespace: h.s.Namespace, Number: number, Manifest: Render(chart),
		Chart:  json.RawMessage(`{"metadata":{"apiVersion":"v2","name":"model","version":"1.0.0"}}`),
		Config: fmt.Appendf(nil, `{"chart":%d}`, crc32.ChecksumIEEE([]byte(chart)))}
	if h.Major == 4 {
		r.ApplyMethod = map[bool]string{true: "ssa", false: "csa"}[h.ServerSide]
	}
	return r
}

// Install is helm install.
func (h *Helm) Install(chart string) error {
	if len(h.History()) > 0 {
		return errors.New("cannot reuse a name that is still in use")
	}
	next := h.newRevision(1, chart)
	adopted, err := h.adopt(nil, next)
	if err != nil {
		return err
	}
	if err := h.create(next, "pending-install"); err != nil {
		return err
	}
	if err := h.update(adopted, next, h.method()); err != nil {
		return errors.Join(err, h.rewrite(next, Failed))
	}
	return h.rewrite(next, Deployed)
}

// Upgrade is helm upgrade.
func (h *Helm) Upgrade(chart string) error { return h.upgrade(chart, h.method()) }

// Replace is helm upgrade with Helm 3's --force or Helm 4's --force-replace. It wipes what the chart does not render.
func (h *Helm) Replace(chart string) error { return h.upgrade(chart, replace) }

func (h *Helm) upgrade(chart string, how method) error {
	history := h.History()
	if len(history) == 0 {
		return errors.New("the release has no deployed revision")
	}
	current := history[len(history)-1]
	next := h.newRevision(current.Number+1, chart)
	switch i := slices.IndexFunc(history, func(r *Revision) bool { return r.Info.Status == Deployed }); {
	case strings.HasPrefix(current.Info.Status, "pending-"):
		return errors.New("another operation is in progress")
	case i >= 0:
		current = history[i]
	case current.Info.Status != Failed && current.Info.Status != Superseded:
		return errors.New("the release has no deployed revision")
	}
	originals, err := h.adopt(h.s.objectsOf(current.Manifest), next)
	if err != nil {
		return err
	}
	if err := h.create(next, "pending-upgrade"); err != nil {
		return err
	}
	if err := h.update(originals, next, how); err != nil {
		return errors.Join(err, h.rewrite(current, current.Info.Status), h.rewrite(next, Failed))
	}
	return errors.Join(h.rewrite(current, Superseded), h.rewrite(next, Deployed))
}

// Rollback is helm rollback to the revision before the newest, whose manifest it copies as it is stored.
func (h *Helm) Rollback() error {
	history := h.History()
	if len(history) < 2 {
		return errors.New("the release has no earlier revision")
	}
	current, next := history[len(history)-1], *history[len(history)-2]
	next.Number, next.labels = current.Number+1, nil
	if err := h.create(&next, "pending-rollback"); err != nil {
		return err
	}
	if err := h.update(h.s.objectsOf(current.Manifest), &next, h.method()); err != nil {
		return errors.Join(err, h.rewrite(current, Superseded), h.rewrite(&next, Failed))
	}
	for _, r := range h.History() {
		if r.Info.Status != Deployed {
			continue
		}
		if err := h.rewrite(r, Superseded); err != nil {
			return err
		}
	}
	return h.rewrite(&next, Deployed)
}

// Uninstall is helm uninstall. If a deletion is refused, it deletes the rest and leaves the release uninstalling.
func (h *Helm) Uninstall() error {
	history := h.History()
	if len(history) == 0 {
		return errors.New("release not found")
	}
	if head := history[len(history)-1]; head.Info.Status != Uninstalled {
		_ = h.rewrite(head, Uninstalling) // Helm only logs a failure of this
		if err := h.deleteObjects(head); err != nil {
			return fmt.Errorf("failed to delete release: %w", err)
		}
	}
	for _, r := range history {
		h.Meanwhile()
		if err := h.s.Delete(h.Record(r.Number)); err != nil {
			return err
		}
	}
	return nil
}
