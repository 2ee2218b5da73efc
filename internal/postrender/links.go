package postrender

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/object"
)

// mostReplicas bounds the claims of one template that are held against a policy's names.
const mostReplicas = 100

var statefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}

// template says how a StatefulSet treats the claims that it makes from one template.
type template struct {
	of *rendered
	// first is the first ordinal.
	first, replicas int64
	// goesWhenDeleted and goesWhenScaled are its persistentVolumeClaimRetentionPolicy.
	goesWhenDeleted, goesWhenScaled bool
}

// readLinks notes what ties the object to others. A field of the wrong type is the API server's to refuse.
func (o *rendered) readLinks(fields map[string]any) {
	spec := func(path ...string) string {
		value, _, _ := unstructured.NestedString(fields, append([]string{"spec"}, path...)...)
		return value
	}
	switch o.groupKind() {
	case object.ClaimKind:
		o.volume = spec("volumeName")
	case object.VolumeKind:
		o.claim = object.NewRef(object.ClaimKind, spec("claimRef", "namespace"), spec("claimRef", "name"))
		reclaim := spec("persistentVolumeReclaimPolicy")
		o.wiped = reclaim != "" && reclaim != string(corev1.PersistentVolumeReclaimRetain)
	case object.CRDKind:
		short, _, _ := unstructured.NestedStringSlice(fields, "spec", "names", "shortNames")
		o.defines = newKind(schema.GroupKind{Group: spec("group"), Kind: spec("names", "kind")},
			append(short, spec("names", "plural"), spec("names", "singular"))...)
		o.defines.clusterScoped = spec("scope") == "Cluster"
	case statefulSetKind:
		const retention = "persistentVolumeClaimRetentionPolicy"
		t := &template{of: o, goesWhenDeleted: spec(retention, "whenDeleted") == "Delete", goesWhenScaled: spec(retention, "whenScaled") == "Delete"}
		t.first, _, _ = unstructured.NestedInt64(fields, "spec", "ordinals", "start")
		t.replicas, _, _ = unstructured.NestedInt64(fields, "spec", "replicas")
		for _, entry := range manifest.ClaimTemplates(fields) {
			o.makes = append(o.makes, &rendered{Entry: entry, template: t})
		}
	}
}

// instances lists what an object is in a cluster: itself, or the claims that are made from it.
func (o *rendered) instances() []*rendered {
	if o.template == nil {
		return []*rendered{o}
	}
	var claims []*rendered
	for i := range min(max(o.template.replicas, 1), mostReplicas) {
		claim := *o
		claim.Name += strconv.FormatInt(o.template.first+i, 10)
		claims = append(claims, &claim)
	}
	return claims
}
