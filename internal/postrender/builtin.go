package postrender

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// builtInKinds has the kinds that Kubernetes stores, by group, each as "Kind" or
// "Kind=short,names". A scenario holds it against a real API server's discovery.
var builtInKinds = map[string]struct{ namespaced, clusterScoped string }{
	"": {
		"ConfigMap=cm Endpoints=ep Event=ev LimitRange=limits PersistentVolumeClaim=pvc Pod=po PodTemplate " +
			"ReplicationController=rc ResourceQuota=quota Secret Service=svc ServiceAccount=sa",
		"Namespace=ns Node=no PersistentVolume=pv",
	},
	"admissionregistration.k8s.io": {
		"", "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration " +
			"ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration",
	},
	"apiextensions.k8s.io":         {"", "CustomResourceDefinition=crd,crds"},
	"apiregistration.k8s.io":       {"", "APIService"},
	"apps":                         {"ControllerRevision DaemonSet=ds Deployment=deploy ReplicaSet=rs StatefulSet=sts", ""},
	"autoscaling":                  {"HorizontalPodAutoscaler=hpa", ""},
	"batch":                        {"CronJob=cj Job", ""},
	"certificates.k8s.io":          {"PodCertificateRequest", "CertificateSigningRequest=csr ClusterTrustBundle"},
	"coordination.k8s.io":          {"Lease", ""},
	"discovery.k8s.io":             {"EndpointSlice", ""},
	"events.k8s.io":                {"Event=ev", ""},
	"flowcontrol.apiserver.k8s.io": {"", "FlowSchema PriorityLevelConfiguration"},
	"networking.k8s.io":            {"Ingress=ing NetworkPolicy=netpol", "IPAddress=ip IngressClass ServiceCIDR"},
	"node.k8s.io":                  {"", "RuntimeClass"},
	"policy":                       {"PodDisruptionBudget=pdb", ""},
	"rbac.authorization.k8s.io":    {"Role RoleBinding", "ClusterRole ClusterRoleBinding"},
	"resource.k8s.io":              {"ResourceClaim ResourceClaimTemplate", "DeviceClass DeviceTaintRule ResourceSlice"},
	"scheduling.k8s.io":            {"", "PriorityClass=pc"},
	"storage.k8s.io":               {"CSIStorageCapacity", "CSIDriver CSINode StorageClass=sc VolumeAttachment VolumeAttributesClass=vac"},
	"storagemigration.k8s.io":      {"", "StorageVersionMigration"},
}

func builtIn() catalog {
	c := catalog{}
	add := func(group, list string, clusterScoped bool) {
		for entry := range strings.FieldsSeq(list) {
			name, short, _ := strings.Cut(entry, "=")
			k := newKind(schema.GroupKind{Group: group, Kind: name}, strings.Split(short, ",")...)
			k.clusterScoped, c[k.GroupKind] = clusterScoped, k
		}
	}
	for group, kinds := range builtInKinds {
		add(group, kinds.namespaced, false)
		add(group, kinds.clusterScoped, true)
	}
	return c
}
