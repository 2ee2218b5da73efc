package sandbox

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// This file stores releases as Helm's drivers do. It shares no code with Keeper, which has to read them.

// Revision is as much of Helm's record as the model has.
type Revision struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Number    int    `json:"version"`
	Info      struct {
		Status      string `json:"status"`
		Description string `json:"description"`
	} `json:"info"`
	Chart       json.RawMessage `json:"chart"`
	Config      json.RawMessage `json:"config"`
	Manifest    string          `json:"manifest"`
	ApplyMethod string          `json:"apply_method,omitempty"`

	// labels are those of the record when it was read.
	labels map[string]string
}

// History returns the revisions, oldest first.
func (h *Helm) History() []*Revision {
	var history []*Revision
	_, err := h.s.API.ListMetadata(h.s.Context(), h.s.Address(h.Driver), metav1.ListOptions{LabelSelector: "owner=helm,name=" + h.Name}, func(record *metav1.PartialObjectMetadata) {
		r, known := h.decoded[record.ResourceVersion]
		if !known {
			r = h.read(h.Driver + "/" + record.Name)
			h.decoded[record.ResourceVersion] = r
		}
		history = append(history, &r)
	})
	h.s.Check(err)
	slices.SortFunc(history, func(a, b *Revision) int { return cmp.Compare(a.Number, b.Number) })
	return history
}

func (h *Helm) read(record string) (r Revision) {
	whole, err := h.s.API.Get(h.s.Context(), h.s.Address(record))
	h.s.Check(err)
	value, _, _ := unstructured.NestedString(whole.Object, "data", "release")
	if err := decode(value, h.encodings(), &r); err != nil {
		h.s.Fatalf("Helm cannot read %s: %v", record, err)
	}
	if r.labels = whole.GetLabels(); r.labels["status"] != r.Info.Status {
		h.s.Fatalf("%s says %s, and its label %s", record, r.Info.Status, r.labels["status"])
	}
	return r
}

// Record names the object that stores a revision.
func (h *Helm) Record(revision int) string {
	return fmt.Sprintf("%s/sh.helm.release.v1.%s.v%d", h.Driver, h.Name, revision)
}

// encodings is how often a record is in base64: Helm's once, and a Secret's once more.
func (h *Helm) encodings() int {
	if h.Driver == "secret" {
		return 2
	}
	return 1
}

// create stores a new revision.
func (h *Helm) create(r *Revision, status string) error {
	h.Meanwhile()
	_, err := h.s.API.Create(h.s.Context(), h.s.Address(h.Record(r.Number)), h.toRecord(r, status, "createdAt"), "helm")
	return err
}

// rewrite stores a revision from memory and names no resource version, so it erases any edit since the revision was read.
func (h *Helm) rewrite(r *Revision, status string) error {
	h.Meanwhile()
	_, err := h.s.API.Update(h.s.Context(), h.s.Address(h.Record(r.Number)), h.toRecord(r, status, "modifiedAt"), "helm")
	return err
}

func (h *Helm) toRecord(r *Revision, status, timeLabel string) *unstructured.Unstructured {
	r.Info.Status, h.Statuses[r.Number] = status, status
	value, err := encode(r, h.encodings())
	h.s.Check(err)
	record := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "data": map[string]any{"release": value}}}
	if h.Driver == "secret" {
		record.Object["kind"], record.Object["type"] = "Secret", "helm.sh/release.v1"
	}
	labels := map[string]string{timeLabel: strconv.FormatInt(time.Now().Unix(), 10)}
	maps.Copy(labels, r.labels)
	maps.Copy(labels, map[string]string{"owner": "helm", "name": h.Name, "status": status, "version": strconv.Itoa(r.Number)})
	record.SetName(h.s.Address(h.Record(r.Number)).Name)
	record.SetLabels(labels)
	return record
}

// A gzip writer or reader costs far more to make than to use on a small record.
var (
	writers = sync.Pool{New: func() any { w, _ := gzip.NewWriterLevel(nil, gzip.NoCompression); return w }}
	readers = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

func encode(r *Revision, encodings int) (string, error) {
	var zipped bytes.Buffer
	w := writers.Get().(*gzip.Writer)
	defer writers.Put(w)
	w.Reset(&zipped)
	err := errors.Join(json.NewEncoder(w).Encode(r), w.Close())
	value := zipped.Bytes()
	for range encodings {
		value = base64.StdEncoding.AppendEncode(nil, value)
	}
	return string(value), err
}

func decode(text string, encodings int, into *Revision) (err error) {
	value := []byte(text)
	for range encodings {
		if value, err = base64.StdEncoding.AppendDecode(nil, value); err != nil {
			return err
		}
	}
	r := readers.Get().(*gzip.Reader)
	defer readers.Put(r)
	if err := r.Reset(bytes.NewReader(value)); err != nil {
		return err
	}
	if value, err = io.ReadAll(r); err != nil {
		return err
	}
	return json.Unmarshal(value, into)
}
