package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// EnforcedCondition is true of a policy once the API server refuses, by itself, to delete what the policy selects.
const EnforcedCondition = "Enforced"

// KeepPolicy keeps the objects that it selects in its own namespace, whoever
// applied them, also those that are created later.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories=keeper
// +kubebuilder:printcolumn:name="Objects",type=integer,JSONPath=`.status.objects`
// +kubebuilder:printcolumn:name="Storage",type=string,JSONPath=`.status.storage`
// +kubebuilder:printcolumn:name="Releases",type=integer,JSONPath=`.status.releases`
// +kubebuilder:printcolumn:name="Overridden",type=integer,JSONPath=`.status.overridden`,priority=1
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type KeepPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what to keep.
	Spec KeepPolicySpec `json:"spec"`
	// Status says how much the policy keeps.
	// +kubebuilder:default={"observedGeneration":-1,"conditions":{{"type":"Ready","status":"False","reason":"NotObserved","message":"Keeper's controller has not looked at the policy yet.","lastTransitionTime":"1970-01-01T00:00:00Z"}}}
	// +optional
	Status KeepPolicyStatus `json:"status,omitzero"`
}

// ClusterKeepPolicy keeps the objects that it selects in any namespace, and
// cluster-scoped ones, whoever applied them, also those that are created later.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=keeper
// +kubebuilder:printcolumn:name="Objects",type=integer,JSONPath=`.status.objects`
// +kubebuilder:printcolumn:name="Storage",type=string,JSONPath=`.status.storage`
// +kubebuilder:printcolumn:name="Releases",type=integer,JSONPath=`.status.releases`
// +kubebuilder:printcolumn:name="Overridden",type=integer,JSONPath=`.status.overridden`,priority=1
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ClusterKeepPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what to keep, and where.
	Spec ClusterKeepPolicySpec `json:"spec"`
	// Status says how much the policy keeps.
	// +kubebuilder:default={"observedGeneration":-1,"conditions":{{"type":"Ready","status":"False","reason":"NotObserved","message":"Keeper's controller has not looked at the policy yet.","lastTransitionTime":"1970-01-01T00:00:00Z"}}}
	// +optional
	Status KeepPolicyStatus `json:"status,omitzero"`
}

// KeepPolicySpec selects objects.
type KeepPolicySpec struct {
	// Releases narrows the policy to the Helm releases of these names, with * and ? as
	// wildcards. An entry that starts with ! leaves releases out. By default it selects objects of any origin.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=atomic
	// +optional
	Releases []string `json:"releases,omitempty"`
	// Keep selects the objects to keep. Any entry may match. One that names no kind, such as {}, selects only objects of apps.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	Keep []ObjectSelector `json:"keep"`
	// Except selects objects that the policy leaves alone although Keep matches them.
	// An entry that is empty, or whose selector is, excepts nothing and is reported.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Except []ObjectSelector `json:"except,omitempty"`
	// RetainFor is how long after an app's removal the keep is taken back, in
	// weeks, days, hours, minutes and seconds, such as 30d or 1d12h. For an object of no app it
	// counts from when its owner went. Keeper does not delete the object. The default is for ever.
	// +kubebuilder:validation:Pattern=`^([0-9]{1,6}(\.[0-9]{1,3})?(w|d|h|m|s)){1,5}$`
	// +kubebuilder:validation:XValidation:rule="!self.matches('w.*w|d.*d|h.*h|m.*m|s.*s')",message="write each unit once, as in 1d12h"
	// +kubebuilder:validation:XValidation:rule="!self.matches('(^|[a-z])([0-9]{4}[.0-9]*w|([5-9][0-9]{4}|[0-9]{6})[.0-9]*d)')",message="that is too long; to keep for ever, leave retainFor out"
	// +kubebuilder:validation:MaxLength=40
	// +optional
	RetainFor Duration `json:"retainFor,omitempty"`
	// Reason is a note on why, which is shown beside each kept object and in each refusal.
	// +kubebuilder:validation:MaxLength=200
	// +optional
	Reason string `json:"reason,omitempty"`
}

// ClusterKeepPolicySpec selects objects in several namespaces.
type ClusterKeepPolicySpec struct {
	KeepPolicySpec `json:",inline"`
	// NamespaceSelector selects by the labels of an object's Namespace. A Namespace goes by its own,
	// and another cluster-scoped object by those of its app's. The default is every namespace.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// Locked lets nothing be exempted: neither keeper.dev/keep: "false" nor keeper unkeep
	// frees an object that the policy selects, or one that such an object depends on.
	// +optional
	Locked bool `json:"locked,omitempty"`
}

// ObjectSelector matches the objects that pass each of its fields.
type ObjectSelector struct {
	// Kind is a kind as kubectl takes it, such as pvc, persistentvolumeclaims or
	// Certificate.cert-manager.io. The word all stands for every kind.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	// +optional
	Kind string `json:"kind,omitempty"`
	// Name is the object's name, with * and ? as wildcards.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`
	// Selector matches the object's labels.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// KeepPolicyStatus is what a policy keeps.
type KeepPolicyStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions are Enforced (the API server has the policy's rule), Ready (tools also skip
	// what it selects, and what that depends on is kept), Reconciling and Stalled.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Objects is the number of objects that the policy keeps.
	// +optional
	Objects int `json:"objects"`
	// Storage adds up the sizes of the claims and volumes among them.
	// +optional
	Storage resource.Quantity `json:"storage"`

	// Releases is the number of apps that they belong to, removed ones included.
	// +optional
	Releases int `json:"releases"`
	// Overridden is the number of selected objects that say keeper.dev/keep: "false".
	// +optional
	Overridden int `json:"overridden"`
}

// KeepPolicyList is a list of KeepPolicies.
//
// +kubebuilder:object:root=true
type KeepPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []KeepPolicy `json:"items"`
}

// ClusterKeepPolicyList is a list of ClusterKeepPolicies.
//
// +kubebuilder:object:root=true
type ClusterKeepPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterKeepPolicy `json:"items"`
}
