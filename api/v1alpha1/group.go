// Package v1alpha1 holds the custom resources of the keeper.dev API group.
//
// +kubebuilder:object:generate=true
// +groupName=keeper.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of the types in this package.
var GroupVersion = schema.GroupVersion{Group: "keeper.dev", Version: "v1alpha1"}

// AddToScheme registers the types of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Retention{}, &RetentionList{},
		&KeepPolicy{}, &KeepPolicyList{}, &ClusterKeepPolicy{}, &ClusterKeepPolicyList{}, &TrashPolicy{}, &TrashPolicyList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
