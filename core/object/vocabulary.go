package object

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Names is how one tool shows on objects. Its adapter fills in those that it has.
type Names struct {
	// Markers tell the tool to keep an object.
	Markers []Marker
	// Pruner is set for a tool that deletes what leaves its source, and skips what has its marker.
	Pruner *Pruner
	// Outlast are the annotations with which Keeper's own objects ask the tool to leave them, at a prune or an uninstall.
	Outlast map[string]string
	// ChartManager is the field manager with which the tool writes what a chart renders. A version may follow it, after VersionSeparator.
	ChartManager string
	// OwnsAll is true if that manager puts an owner reference on all that it installs.
	// Any other manager that writes owner references is taken to copy its marks from the owner.
	OwnsAll bool
	// AnnotationPrefix, such as "example.com", makes an Object hold on to the annotations under it.
	AnnotationPrefix string
	// AppOf names the app that an object says it belongs to.
	AppOf func(*Object) (AppKey, bool)
	// AppliedBy is AppOf for a tool that goes by the live objects. Its sign stays on what it has dropped, so that alone
	// makes no object the app's. The key has no namespace if the sign does not tell it.
	AppliedBy func(*Object) (AppKey, bool)
	// AlertedAs names the object, such as the parent of an object's app, by which the tool's own alerts select the events about that object.
	AlertedAs func(*Object) (Ref, bool)
	// AppLabels are the labels that the tool puts on each object of an app.
	AppLabels []string
	// RecordsLabel is a label whose value is another namespace in which the app's records may be.
	RecordsLabel string
	// Disposables are the objects that the tool makes in order to throw them away.
	Disposables []Disposable
}

// Vocabulary has the Names of all tools in tables. The Go rules and the guard's CEL are both made from these.
type Vocabulary struct {
	markers                       []Marker
	pruners                       []Pruner
	disposables                   []Disposable
	chartManagers, owningManagers []string
	appLabels, recordsLabels      []string
	appsOf, appliers              []func(*Object) (AppKey, bool)
	alertedAs                     []func(*Object) (Ref, bool)
	// annotations has the keys, and the prefixes of keys, that an Object holds on to.
	annotations, annotationPrefixes sets.Set[string]
	outlast                         map[string]string
	// requestFields are the keys with which people tell Keeper something.
	requestFields []Field
}

// NewVocabulary adds the tools' names to Keeper's own. Where several fit an object, the first counts.
func NewVocabulary(tools ...Names) *Vocabulary {
	v := &Vocabulary{
		annotations: sets.New[string](), annotationPrefixes: sets.New(sharedPrefixes...), outlast: map[string]string{},
		requestFields: []Field{Annotation(ReasonKey), Annotation(ChildrenKey), Label(ChildrenKey)},
	}
	for _, names := range append([]Names{keepersNames}, tools...) {
		v.add(names)
	}
	return v
}

func (v *Vocabulary) add(names Names) {
	for _, m := range names.Markers {
		v.markers, v.requestFields = append(v.markers, m), append(v.requestFields, m.Field())
		v.annotations.Insert(m.Key)
	}
	if names.Pruner != nil {
		v.pruners = append(v.pruners, *names.Pruner)
		v.annotations.Insert(names.Pruner.Sign.Key)
		if calm := names.Pruner.Calm; calm.Key != "" {
			v.requestFields = append(v.requestFields, FieldOf(calm))
		}
	}
	if names.ChartManager != "" {
		v.chartManagers = append(v.chartManagers, names.ChartManager)
	}
	if names.OwnsAll {
		v.owningManagers = append(v.owningManagers, names.ChartManager)
	}
	if names.AnnotationPrefix != "" {
		v.annotationPrefixes.Insert(names.AnnotationPrefix)
	}
	if names.AppOf != nil {
		v.appsOf = append(v.appsOf, names.AppOf)
	}
	if names.AppliedBy != nil {
		v.appliers = append(v.appliers, names.AppliedBy)
	}
	if names.AlertedAs != nil {
		v.alertedAs = append(v.alertedAs, names.AlertedAs)
	}
	if names.RecordsLabel != "" {
		v.recordsLabels = append(v.recordsLabels, names.RecordsLabel)
	}
	for _, d := range names.Disposables {
		if d.Has != (Field{}) && !d.Has.Label {
			v.annotations.Insert(d.Has.Key)
		}
	}
	v.disposables = append(v.disposables, names.Disposables...)
	v.appLabels = append(v.appLabels, names.AppLabels...)
	maps.Copy(v.outlast, names.Outlast)
}

// Outlast has the annotations with which one of Keeper's own objects outlasts a prune or an uninstall by any tool.
func (v *Vocabulary) Outlast() map[string]string { return maps.Clone(v.outlast) }

// Markers lists the markers of all tools, Keeper's first.
func (v *Vocabulary) Markers() []Marker { return slices.Clone(v.markers) }

// Disposables lists the shapes of the objects that are made to be thrown away.
func (v *Vocabulary) Disposables() []Disposable { return slices.Clone(v.disposables) }

// Dialects lists the dialects of those markers.
func (v *Vocabulary) Dialects() []Dialect {
	var all []Dialect
	for _, m := range v.markers {
		all = append(all, m.Dialect)
	}
	return slices.Compact(all)
}

// ChartManagers lists the field managers of the programs that are known to install charts.
func (v *Vocabulary) ChartManagers() []string { return slices.Clone(v.chartManagers) }

// VersionSeparator ends the part of a field manager's name that is the same in all versions of its program.
const VersionSeparator = "_"

// IsChartManager reports whether a field manager is one of those, in any version.
func (v *Vocabulary) IsChartManager(manager string) bool {
	program, _, _ := strings.Cut(manager, VersionSeparator)
	return slices.Contains(v.chartManagers, program)
}

// OwningManagers lists those of them that put an owner reference on all that they install.
func (v *Vocabulary) OwningManagers() []string { return append([]string{}, v.owningManagers...) }

// AppLabels lists the labels that tools put on each object of an app.
func (v *Vocabulary) AppLabels() []string { return slices.Clone(v.appLabels) }

// Digest reads an object's metadata. It drops the annotations that no tool has named, which can
// be large and, as with kubectl's last applied configuration, hold Secret data.
func (v *Vocabulary) Digest(kind schema.GroupKind, meta metav1.Object) *Object {
	o := &Object{
		Ref: NewRef(kind, meta.GetNamespace(), meta.GetName()), Vocabulary: v,
		UID: meta.GetUID(), ResourceVersion: meta.GetResourceVersion(), Created: meta.GetCreationTimestamp(),
		Deleting: meta.GetDeletionTimestamp() != nil,
		Labels:   meta.GetLabels(), Owners: meta.GetOwnerReferences(), Finalizers: meta.GetFinalizers(),
	}
	for key, value := range meta.GetAnnotations() {
		if prefix, _, _ := strings.Cut(key, "/"); v.annotationPrefixes.Has(prefix) && key != TrashNoteKey || v.annotations.Has(key) {
			if o.Annotations == nil {
				o.Annotations = map[string]string{}
			}
			o.Annotations[key] = value
		}
	}
	if o.Tagged() || slices.ContainsFunc(v.requestFields, o.Has) {
		o.writers = v.readWriters(meta.GetManagedFields())
	}
	for _, entry := range meta.GetManagedFields() {
		if entry.Manager != "" && slices.ContainsFunc(v.pruners, func(p Pruner) bool { return p.Manager == entry.Manager }) {
			o.prunerManager = entry.Manager
		}
		o.controlledButInChart = o.controlledButInChart || o.Controlled() && v.IsChartManager(entry.Manager)
	}
	return o
}

var keepersVocabulary = NewVocabulary()

func (o *Object) vocabulary() *Vocabulary { return cmp.Or(o.Vocabulary, keepersVocabulary) }
