package fleet

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// This file has all that Keeper knows of Fleet's API, whose Go module cannot be
// had from the module proxy. A test holds the fields against Fleet's CRDs.

// Group is Fleet's API group.
const Group = "fleet.cattle.io"

// Fleet's kinds.
var (
	DeploymentKind = schema.GroupKind{Group: Group, Kind: "BundleDeployment"}
	BundleKind     = schema.GroupKind{Group: Group, Kind: "Bundle"}
	RepoKind       = schema.GroupKind{Group: Group, Kind: "GitRepo"}
	HelmOpKind     = schema.GroupKind{Group: Group, Kind: "HelmOp"}

	deploymentResource = schema.GroupVersionResource{Group: Group, Version: "v1alpha1", Resource: "bundledeployments"}
)

// Annotations of the chart in a record, and labels of a BundleDeployment.
const (
	BundleIDKey          = Group + "/bundle-id"
	KeepResourcesKey     = Group + "/keep-resources"
	agentNamespaceKey    = Group + "/agent-namespace"
	BundleNameLabel      = Group + "/bundle-name"
	BundleNamespaceLabel = Group + "/bundle-namespace"
)

// Labels of a Bundle that name its source, of a BundleDeployment that name its cluster,
// and of a Secret or ConfigMap that the agent has copied for a BundleDeployment.
const (
	RepoLabel             = Group + "/repo-name"
	HelmOpLabel           = Group + "/fleet-helm-name"
	ClusterLabel          = Group + "/cluster"
	ClusterNamespaceLabel = Group + "/cluster-namespace"
	CopiedForLabel        = Group + "/bundledeployment"
)

// HashLabel is how the agent finds the live objects of a bundle.
const HashLabel = "objectset.rio.cattle.io/hash"

const (
	// agentName is that of the agent's service account, and of the Secret with its credential for the upstream cluster.
	agentName = "fleet-agent"
	// pruneLabel, set to false, makes the agent overlook an object that its release no longer lists.
	pruneLabel = "objectset.rio.cattle.io/prune"
)

// Deployment is the part of a BundleDeployment that Keeper reads.
type Deployment struct {
	Spec struct {
		DeploymentID string  `json:"deploymentID"`
		Options      Options `json:"options"`
	} `json:"spec"`
	Status struct {
		AppliedDeploymentID string `json:"appliedDeploymentID"`
		// Release is "NAMESPACE/NAME:REVISION". It lags behind failed revisions, and is empty after some errors.
		Release string `json:"release"`
	} `json:"status"`
}

// Options are a BundleDeployment's options.
type Options struct {
	Namespace          string `json:"namespace"`
	DefaultNamespace   string `json:"defaultNamespace"`
	DeleteCRDResources bool   `json:"deleteCRDResources"`
	DeleteNamespace    bool   `json:"deleteNamespace"`
	KeepResources      bool   `json:"keepResources"`
	Helm               struct {
		ReleaseName string `json:"releaseName"`
	} `json:"helm"`
}

// bundleFields is the part of a Bundle that Keeper reads.
type bundleFields struct {
	Spec Options `json:"spec"`
}

// repoFields is the part of a GitRepo that Keeper reads.
type repoFields struct {
	Spec struct {
		TargetNamespace string `json:"targetNamespace"`
		DeleteNamespace bool   `json:"deleteNamespace"`
		KeepResources   bool   `json:"keepResources"`
	} `json:"spec"`
}

func (b bundleFields) namespaceToDelete() string {
	if b.Spec.DeleteNamespace && !b.Spec.KeepResources {
		return b.Spec.Namespace
	}
	return ""
}

func (r repoFields) namespaceToDelete() string {
	if r.Spec.DeleteNamespace && !r.Spec.KeepResources {
		return r.Spec.TargetNamespace
	}
	return ""
}

// exempt reports whether Fleet 0.16 spares a namespace despite deleteNamespace.
func exempt(namespace string) bool {
	return strings.HasPrefix(namespace, "kube-") ||
		slices.Contains([]string{"default", "fleet-default", "fleet-local", "cattle-fleet-system", "cattle-fleet-clusters-system"}, namespace)
}

// ReadDeployment picks the fields out of a BundleDeployment.
func ReadDeployment(u *unstructured.Unstructured) (Deployment, error) {
	var d Deployment
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &d)
	return d, err
}

// Namespace is the one that the BundleDeployment installs into.
func (d Deployment) Namespace() string {
	return cmp.Or(d.Spec.Options.Namespace, d.Spec.Options.DefaultNamespace, "default")
}

// Applied names the record that the agent wrote last. The key is empty if the status does not say.
func (d Deployment) Applied() (key object.AppKey, revision int) {
	name, number, _ := strings.Cut(d.Status.Release, ":")
	key.Namespace, key.Name, _ = strings.Cut(name, "/")
	revision, _ = strconv.Atoi(number) // zero matches no record
	return key, revision
}

var deployments = app.Source{Kind: DeploymentKind, Digest: func(u *unstructured.Unstructured) (app.Digest, error) {
	d, err := ReadDeployment(u)
	return app.Digest{Value: d}, err
}}
