package cascade

import (
	"maps"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// This file follows the validation of updates in Kubernetes 1.34.

// fixedField is one that the API server refuses to change.
type fixedField struct {
	path      string
	byDefault any
	// filledIn is true if the API server adds to the value, and once if it may be set while it is empty.
	filledIn, once bool
	// reduce, if set, leaves out what the API server does not compare.
	reduce func(any) any
}

var (
	fixedSelector = fixedField{path: "spec.selector"}
	fixedRole     = []fixedField{{path: "roleRef", filledIn: true}}

	fixedFields = map[schema.GroupKind][]fixedField{
		object.ClaimKind: {
			{path: "spec.accessModes"}, {path: "spec.storageClassName", once: true}, {path: "spec.volumeName", once: true}, fixedSelector,
			{path: "spec.volumeMode", byDefault: "Filesystem"}, {path: "spec.dataSource"}, {path: "spec.dataSourceRef"},
		},
		object.VolumeKind: {
			{path: "spec.csi", filledIn: true}, {path: "spec.nfs"}, {path: "spec.hostPath"}, {path: "spec.local"}, {path: "spec.iscsi", filledIn: true},
			{path: "spec.volumeMode", byDefault: "Filesystem"}, {path: "spec.nodeAffinity", once: true},
		},
		statefulSetKind: {
			fixedSelector, {path: "spec.serviceName"}, {path: "spec.podManagementPolicy", byDefault: "OrderedReady"},
			{path: "spec.volumeClaimTemplates", reduce: claimTemplates},
		},
		deploymentKind:                      {fixedSelector},
		daemonSetKind:                       {fixedSelector},
		{Group: "apps", Kind: "ReplicaSet"}: {fixedSelector},
		object.JobKind:                      {{path: "spec.template", filledIn: true}},
		serviceKind:                         {{path: "spec.clusterIP", filledIn: true, once: true}},
		classKind: {
			{path: "provisioner"}, {path: "parameters"}, {path: "reclaimPolicy", byDefault: "Delete"}, {path: "volumeBindingMode", byDefault: "Immediate"},
		},
		driverKind:             {{path: "spec.attachRequired", byDefault: true}, {path: "spec.volumeLifecycleModes", filledIn: true}},
		object.CRDKind:         {{path: "spec.scope"}, {path: "spec.names.kind"}},
		roleBindingKind:        fixedRole,
		clusterRoleBindingKind: fixedRole,
	}
)

// unchangeable names a field that the manifest would change although it cannot be changed. It is empty if none is known.
func (w *Walk) unchangeable(m *Manifest, forced bool) string {
	kind := m.Ref.GroupKind()
	fields := fixedFields[kind]
	if kind == object.ConfigMapKind && m.Body["immutable"] == true {
		fields = []fixedField{{path: "data"}, {path: "binaryData"}}
	}
	if len(fields) == 0 {
		return ""
	}
	live := w.whole(m.Ref, forced)
	if live == nil || kind == object.ConfigMapKind && live["immutable"] != true {
		return ""
	}
	for _, f := range fields {
		now, next := at(live, f.path), m.next(live, f.byDefault, f.path)
		if f.reduce != nil {
			now, next = f.reduce(now), f.reduce(next)
		}
		same := Same(next, now) || now == nil && Same(next, f.byDefault) || f.filledIn && (next == "" || within(next, now, ""))
		if !same && (now != nil || !f.once) {
			return f.path
		}
	}
	if kind == object.ClaimKind && !mayResize(m, live) {
		return "its size"
	}
	return ""
}

// mayResize is false for a claim that would shrink, or change its size before it is bound.
func mayResize(m *Manifest, live object.Mapping) bool {
	const request = "spec.resources.requests.storage"
	now, next, capacity := quantity(at(live, request)), quantity(m.next(live, nil, request)), quantity(at(live, "status.capacity.storage"))
	if next.Cmp(now) == 0 {
		return true
	}
	// A request that the disk has not reached may be taken back.
	return at(live, "spec.volumeName") != nil && (next.Cmp(now) > 0 || !capacity.IsZero() && next.Cmp(capacity) > 0)
}

func claimTemplates(value any) any {
	var reduced []any
	for _, template := range (object.Mapping{"all": value}).Children("all") {
		metadata, spec := template.Child("metadata"), maps.Clone(template.Child("spec"))
		if spec.Text("volumeMode") == "Filesystem" {
			delete(spec, "volumeMode")
		}
		reduced = append(reduced, []any{metadata["name"], metadata["labels"], metadata["annotations"], map[string]any(spec)})
	}
	return reduced
}
