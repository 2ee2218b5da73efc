package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// TrashPolicy says how long the volumes of deleted claims stay in the trash. It takes the place of the default in the
// namespaces and storage classes that it selects. Where several select a volume, the longest time wins.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,categories=keeper
// +kubebuilder:printcolumn:name="Retain For",type=string,JSONPath=`.spec.retainFor`
// +kubebuilder:printcolumn:name="Covered",type=integer,JSONPath=`.status.covered`
// +kubebuilder:printcolumn:name="Trashed",type=integer,JSONPath=`.status.trashed`
// +kubebuilder:printcolumn:name="Storage",type=string,JSONPath=`.status.storage`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type TrashPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which volumes wait, and for how long.
	Spec TrashPolicySpec `json:"spec"`
	// Status says how much the policy covers, and how much it has put in the trash.
	// +kubebuilder:default={"observedGeneration":-1,"conditions":{{"type":"Ready","status":"False","reason":"NotObserved","message":"Keeper's controller has not looked at the policy yet.","lastTransitionTime":"1970-01-01T00:00:00Z"}}}
	// +optional
	Status TrashPolicyStatus `json:"status,omitzero"`
}

// TrashPolicySpec selects volumes by their claims and their classes.
type TrashPolicySpec struct {
	// RetainFor is how long a volume waits after its claim's deletion, in weeks, days,
	// hours, minutes and seconds, such as 30d or 1d12h. With 0 there is no trash.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self == 0 : self.matches('^(0|([0-9]{1,6}([.][0-9]{1,3})?(w|d|h|m|s)){1,5})$')",message="write a time with its unit, such as 12h, 30d or 2w, or 0 for no trash"
	RetainFor intstr.IntOrString `json:"retainFor"`
	// NamespaceSelector selects by the labels of the claim's Namespace. The default is every namespace.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// StorageClasses are the names of classes, with * and ? as wildcards. The default is every class.
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=atomic
	// +optional
	StorageClasses []string `json:"storageClasses,omitempty"`
	// Except selects claims that get no trash from this policy, nor the default's.
	// An entry that is empty, or whose selector is, excepts nothing and is reported.
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	// +optional
	Except []ClaimSelector `json:"except,omitempty"`
}

// ClaimSelector matches the claims that pass each of its fields.
type ClaimSelector struct {
	// Name is the claim's name, with * and ? as wildcards.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`
	// Selector matches the claim's labels.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// TrashPolicyStatus is what a TrashPolicy covers and holds.
type TrashPolicyStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions are Ready (the API server keeps the disks of deleted claims from being wiped, and each has its time noted on it), Reconciling and Stalled.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Covered is the number of volumes in use to which the policy gives time in the trash.
	// +optional
	Covered int `json:"covered"`
	// Trashed is the number of volumes in the trash that have their time from this policy.
	// +optional
	Trashed int `json:"trashed"`
	// Storage adds up the sizes of those.
	// +optional
	Storage resource.Quantity `json:"storage"`
}

// TrashPolicyList is a list of TrashPolicies.
//
// +kubebuilder:object:root=true
type TrashPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []TrashPolicy `json:"items"`
}
