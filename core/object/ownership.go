package object

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Ownership is the metadata by which tools and workloads would take a copy of the object for their own. It has nothing about keeping.
func (o *Object) Ownership() (labels, annotations map[string]string) {
	v := o.vocabulary()
	labels, annotations = maps.Clone(o.Labels), maps.Clone(o.Annotations)
	maps.DeleteFunc(labels, func(key, _ string) bool {
		return strings.HasPrefix(key, keepersNames.AnnotationPrefix+"/") || slices.ContainsFunc(v.markers, func(m Marker) bool { return m.Key == key })
	})
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return key != ReleaseNameKey && key != ReleaseNamespaceKey && !slices.ContainsFunc(v.pruners, func(p Pruner) bool { return p.Sign == Annotation(key) })
	})
	return labels, annotations
}

// AppliedByATool reports whether a program that installs charts, or that prunes, has written the object.
func (v *Vocabulary) AppliedByATool(meta metav1.Object) bool {
	return slices.ContainsFunc(meta.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return v.IsChartManager(entry.Manager) ||
			entry.Manager != "" && slices.ContainsFunc(v.pruners, func(p Pruner) bool { return p.Manager == entry.Manager })
	})
}
