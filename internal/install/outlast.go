package install

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"keeper.dev/keeper/core/object"
)

// The accident that removes an app often removes Keeper too, and first. The guard cannot refuse that, since
// Kubernetes exempts admission policies from admission. So each object asks each tool to leave it.

// FluxPruneKey is the annotation that tells a Flux Kustomization whether to delete an object.
const FluxPruneKey = "kustomize.toolkit.fluxcd.io/prune"

// KeepMarkers are the annotations with which an object outlasts a prune or an uninstall.
// Every route has them all: a chart or an export may be applied by any tool.
func KeepMarkers() map[string]string {
	return map[string]string{
		object.PolicyKey:                  object.PolicyKeep,
		FluxPruneKey:                      "disabled",
		"argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
		// Without this, Argo CD's self-heal syncs without end over an object that it may not prune.
		"argocd.argoproj.io/compare-options":      "IgnoreExtraneous",
		"kapp.k14s.io/delete-strategy":            "orphan",
		"client.lifecycle.config.k8s.io/deletion": "detach",
	}
}

func addKeepMarkers(obj *unstructured.Unstructured) {
	annotations := KeepMarkers()
	annotations[object.OwnKey] = "Run keeper uninstall to remove Keeper."
	maps.Copy(annotations, obj.GetAnnotations())
	obj.SetAnnotations(annotations)
}

// signpost says how to leave in its name. All that a tool prints at an uninstall is the names of what it has left.
func signpost() *corev1.ConfigMapApplyConfiguration {
	return corev1.ConfigMap("to-remove-keeper-run-keeper-uninstall", object.Namespace).WithData(map[string]string{
		"README": `Keeper outlasts a prune or an uninstall, so that one accident cannot take both it and what it keeps.
To remove it, take it out of the tool that installed it, and then run:

  keeper uninstall --restore

Or, with kubectl alone. Whatever is retrying a refused deletion then succeeds:

  kubectl delete validatingadmissionpolicybinding/keeper-guard
  kubectl delete clusterrolebinding/keeper
  kubectl delete deployment/keeper -n keeper-system --ignore-not-found
  kubectl delete validatingadmissionpolicybindings,validatingadmissionpolicies -l app.kubernetes.io/name=keeper
`,
	})
}
