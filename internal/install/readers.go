package install

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/object"
)

// settingsBinding says who may read Keeper's settings.
var settingsBinding = object.Ref{Group: rbacGroup, Kind: "ClusterRoleBinding", Name: name + "-settings"}

// Some clusters refuse a binding to everyone, as those of GKE can, where that group holds any Google account.
// The controller and most pipelines are service accounts.
const (
	everyone        = "system:authenticated"
	serviceAccounts = "system:serviceaccounts"
)

const narrowedReaders = "the cluster refuses a binding to " + everyone + ", so only service accounts may read Keeper's settings. " +
	"For the people who run its commands: kubectl create clusterrolebinding keeper-settings-people --clusterrole=" + name + "-settings --group=GROUP"

// withFewerReaders returns what to apply in place of an object that the cluster has refused, or nil if there is nothing.
func withFewerReaders(obj *unstructured.Unstructured, err error) *unstructured.Unstructured {
	refused := apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)
	if !refused || RefOf(obj) != settingsBinding {
		return nil
	}
	narrower := obj.DeepCopy()
	narrower.Object["subjects"] = []any{map[string]any{"apiGroup": rbacGroup, "kind": "Group", "name": serviceAccounts}}
	return narrower
}
