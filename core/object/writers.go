package object

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/phrase"
)

// The API server records which field manager wrote each key. That is how the
// guard and the planner tell a user's mark from a chart's, and from Keeper's own writing.
const (
	// TagManager writes tags. Nothing that it alone wrote is a reason to keep.
	TagManager = "keeper"
	// MarkManager writes on a user's behalf: `keeper keep`, and a mark that is put back or respelled.
	MarkManager = "keeper-mark"
	// AdoptManager writes the metadata that says which app an object belongs to.
	AdoptManager = "keeper-adopt"
	// KubernetesManager is that of the controllers that come with Kubernetes.
	KubernetesManager = "kube-controller-manager"
	// serverSideKubectl is that of kubectl apply --server-side. Other verbs add their names to it.
	serverSideKubectl = "kubectl"
)

// HandManagers lists the field managers that mean an edit by hand.
func HandManagers() []string {
	return []string{"kubectl-annotate", "kubectl-edit", "kubectl-label", "kubectl-patch", MarkManager}
}

// writer is one entry of an object's managedFields.
type writer struct {
	name string
	// fields are the request fields and the copy of a mark that it owns, and for Keeper's tag every label too.
	fields []Field
	// installsCharts is true for a known ChartManager, and for any other manager that also wrote the release's
	// name and the managed-by label. kubectl never counts, because people write those two by hand to adopt an object.
	installsCharts bool
	// automatic is true for a program that writes what a chart or Git says, and not what a person has just decided.
	automatic bool
	// restoredBackup is true if it wrote Keeper's tag without being Keeper, as the restore of a backup does.
	restoredBackup bool
	// setOwners is true if it wrote owner references, as an object's creator does.
	setOwners bool
	// serverSide is true if it wrote with a server-side apply.
	serverSide bool
}

func (w writer) byHand() bool { return slices.Contains(HandManagers(), w.name) }

// ownedMetadata is the part of an entry of managedFields that is about metadata.
type ownedMetadata struct {
	Labels      map[string]struct{} `json:"f:labels"`
	Annotations map[string]struct{} `json:"f:annotations"`
	Owners      *struct{}           `json:"f:ownerReferences"`
}

func (m ownedMetadata) has(f Field) bool {
	from := m.Annotations
	if f.Label {
		from = m.Labels
	}
	_, ok := from["f:"+f.Key]
	return ok
}

func (v *Vocabulary) readWriters(entries []metav1.ManagedFieldsEntry) []writer {
	var writers []writer
	for _, entry := range entries {
		var owned struct {
			Metadata ownedMetadata `json:"f:metadata"`
		}
		if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil {
			continue
		}
		if w := v.readWriter(entry, owned.Metadata); len(w.fields) > 0 {
			writers = append(writers, w)
		}
	}
	return writers
}

func (v *Vocabulary) readWriter(entry metav1.ManagedFieldsEntry, owned ownedMetadata) writer {
	w := writer{name: entry.Manager, setOwners: owned.Owners != nil, serverSide: entry.Operation == metav1.ManagedFieldsOperationApply}
	known := v.IsChartManager(w.name)
	w.restoredBackup = !known && w.name != TagManager && owned.has(TagAnnotationField)
	w.installsCharts = known || w.name != TagManager && !w.restoredBackup && !strings.HasPrefix(w.name, "kubectl") &&
		owned.has(Annotation(ReleaseNameKey)) && owned.has(Label(ManagedByKey))
	w.automatic = w.installsCharts || w.serverSide && w.name != serverSideKubectl && w.name != MarkManager ||
		slices.ContainsFunc(v.pruners, func(p Pruner) bool { return w.name == p.Manager || w.name == string(p.Dialect) })

	fields := slices.DeleteFunc(append(slices.Clip(v.requestFields), MarkCopyField), func(f Field) bool { return !owned.has(f) })
	if w.name == TagManager {
		for _, key := range slices.Sorted(maps.Keys(owned.Labels)) {
			if name, isKey := strings.CutPrefix(key, "f:"); isKey {
				fields = append(fields, Label(name))
			}
		}
	}
	w.fields = slices.Clip(slices.Clone(fields)) // a cache holds these, so they get no spare room
	return w
}

// writtenBy reports whether a writer that passes the test owns the field.
func (o *Object) writtenBy(f Field, test func(writer) bool) bool {
	return slices.ContainsFunc(o.writers, func(w writer) bool { return slices.Contains(w.fields, f) && test(w) })
}

// unowned is true for a key that no manager owns, as after some restores. It is taken for a user's.
func (o *Object) unowned(f Field) bool { return !o.writtenBy(f, func(writer) bool { return true }) }

// ByUser reports whether someone other than Keeper's tag and a chart wrote the field.
func (o *Object) ByUser(f Field) bool {
	return o.unowned(f) || o.writtenBy(f, func(w writer) bool { return !w.installsCharts && w.name != TagManager })
}

// ByHand reports whether a person wrote the field, with kubectl or with keeper.
func (o *Object) ByHand(f Field) bool { return o.writtenBy(f, writer.byHand) }

// byKubectl reports whether the field was written with any verb of kubectl, apply too.
func (o *Object) byKubectl(f Field) bool {
	return o.writtenBy(f, func(w writer) bool { return strings.HasPrefix(w.name, "kubectl") && !w.restoredBackup })
}

// ByChart reports whether the field was written by a program that installs charts.
func (o *Object) ByChart(f Field) bool {
	return o.writtenBy(f, func(w writer) bool { return w.installsCharts })
}

// OnlyBySource reports whether a chart or Git wrote the field, and no person did.
func (o *Object) OnlyBySource(f Field) bool {
	return o.writtenBy(f, func(w writer) bool { return w.automatic }) && !o.ByHand(f)
}

// Restored reports whether the field came back with a backup, which hides whether it was a user's or Keeper's.
func (o *Object) Restored(f Field) bool {
	return o.Tagged() && o.writtenBy(f, func(w writer) bool { return w.restoredBackup })
}

// OnlyByKeeper reports whether the field is part of Keeper's tag and nobody else's.
func (o *Object) OnlyByKeeper(f Field) bool { return !o.ByUser(f) && !o.ByChart(f) }

// FieldsOnlyByKeeper lists the fields for which that is so.
func (o *Object) FieldsOnlyByKeeper() []Field {
	var fields []Field
	for _, w := range o.writers {
		if w.name == TagManager {
			fields = append(fields, slices.DeleteFunc(slices.Clone(w.fields), func(f Field) bool { return !o.OnlyByKeeper(f) })...)
		}
	}
	return fields
}

// Askers names who wrote a mark: field managers, "the chart" or "keeper keep".
func (o *Object) Askers(mark Mark) []string {
	byKubectl := o.writtenBy(FieldOf(mark), func(w writer) bool { return strings.HasPrefix(w.name, "kubectl") })
	var names []string
	for _, w := range o.writers {
		switch {
		case w.name == TagManager || !slices.Contains(w.fields, FieldOf(mark)):
		case w.name == MarkManager && w.serverSide && byKubectl: // Keeper only shares what kubectl wrote
		case w.installsCharts:
			names = append(names, "the chart")
		case w.name == MarkManager:
			names = append(names, "keeper keep")
		default:
			names = append(names, phrase.OneLine(w.name))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
