// Package fleetapi holds what the rig and the stand-in must agree on with Fleet
// v0.16.1: the fields that they use, how names derive, and how a bundle becomes
// a chart. Keeper's own adapter must not use it, or a mistake would pass its tests.
package fleetapi

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is that of Fleet's kinds.
var GroupVersion = schema.GroupVersion{Group: "fleet.cattle.io", Version: "v1alpha1"}

// Fleet's kinds.
const (
	BundleKind     = "Bundle"
	DeploymentKind = "BundleDeployment"
	ContentKind    = "Content"
)

// Object returns an object of one of Fleet's kinds, with nothing but its name.
func Object(kind, namespace, name string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(GroupVersion.WithKind(kind))
	u.SetNamespace(namespace)
	u.SetName(name)
	return u
}

// Deployment is a BundleDeployment.
type Deployment struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status"`
}

// ReadDeployment picks the known fields out of a BundleDeployment.
func ReadDeployment(u *unstructured.Unstructured) (*Deployment, error) {
	d := &Deployment{}
	return d, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, d)
}

// Applied tells whether the agent has acted on the current spec, be it in vain.
func (d *Deployment) Applied() bool { return d.Spec.DeploymentID == d.Status.AppliedDeploymentID }

// Spec is what Fleet's controller asks of the agent.
type Spec struct {
	DeploymentID       string       `json:"deploymentID,omitempty"`
	Options            Options      `json:"options"`
	StagedDeploymentID string       `json:"stagedDeploymentID,omitempty"`
	StagedOptions      Options      `json:"stagedOptions"`
	CorrectDrift       CorrectDrift `json:"correctDrift,omitzero"`
	Paused             bool         `json:"paused,omitempty"`
}

// Options are those of fleet.yaml.
type Options struct {
	DefaultNamespace string `json:"defaultNamespace,omitempty"`
	// Namespace wins over DefaultNamespace, and forbids cluster-scoped objects.
	Namespace            string            `json:"namespace,omitempty"`
	NamespaceLabels      map[string]string `json:"namespaceLabels,omitempty"`
	NamespaceAnnotations map[string]string `json:"namespaceAnnotations,omitempty"`
	DeleteCRDResources   bool              `json:"deleteCRDResources,omitempty"`
	DeleteNamespace      bool              `json:"deleteNamespace,omitempty"`
	KeepResources        bool              `json:"keepResources,omitempty"`
	// ForceSyncGeneration redeploys when it changes.
	ForceSyncGeneration int64        `json:"forceSyncGeneration,omitempty"`
	CorrectDrift        CorrectDrift `json:"correctDrift,omitzero"`
	// Helm is never omitted: without it, the real agent panics in a rollback.
	Helm Helm `json:"helm"`
}

// Helm is the helm section of the options.
type Helm struct {
	ReleaseName   string `json:"releaseName,omitempty"`
	Force         bool   `json:"force,omitempty"`
	Atomic        bool   `json:"atomic,omitempty"`
	TakeOwnership bool   `json:"takeOwnership,omitempty"`
	// TimeoutSeconds above zero makes Helm wait for the objects to be ready.
	TimeoutSeconds int64          `json:"timeoutSeconds,omitempty"`
	Values         map[string]any `json:"values,omitempty"`
}

// CorrectDrift asks for a rollback when the bundle is Modified.
type CorrectDrift struct {
	Enabled bool `json:"enabled,omitempty"`
	// Force replaces objects, in upgrades as well as in rollbacks.
	Force bool `json:"force,omitempty"`
}

// Status is what the agent reports.
type Status struct {
	AppliedDeploymentID string `json:"appliedDeploymentID,omitempty"`
	// Release is NAMESPACE/NAME:REVISION.
	Release        string         `json:"release,omitempty"`
	Ready          bool           `json:"ready,omitempty"`
	NonModified    bool           `json:"nonModified,omitempty"`
	ModifiedStatus []Modification `json:"modifiedStatus,omitempty"`
	NonReadyStatus []Resource     `json:"nonReadyStatus,omitempty"`
	Resources      []Resource     `json:"resources,omitempty"`
	Conditions     []Condition    `json:"conditions,omitempty"`
	SyncGeneration *int64         `json:"syncGeneration,omitempty"`
}

// Resource names an object in the status.
type Resource struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name,omitempty"`
}

// Modification is one reason why a bundle is Modified.
type Modification struct {
	Resource `json:",inline"`
	Missing  bool `json:"missing,omitempty"`
	Extra    bool `json:"delete,omitempty"`
	// Patch would undo a change.
	Patch string `json:"patch,omitempty"`
}

// Condition is of the type Deployed, Installed, Monitored or Ready.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Message string `json:"message,omitempty"`
}

// Failure returns the message of a condition that is false, or else nothing.
func (s Status) Failure(conditionType string) string {
	for _, c := range s.Conditions {
		if c.Type == conditionType && c.Status == string(metav1.ConditionFalse) {
			return c.Message
		}
	}
	return ""
}
