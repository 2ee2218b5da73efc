package install

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"keeper.dev/keeper/core/object"
)

// The accident that removes an app often removes Keeper too, and first. The guard cannot refuse that, since
// Kubernetes exempts admission policies from admission. So each object asks each tool to leave it.
// Every route has all the annotations, since a chart or an export may be applied by any tool.

func addKeepMarkers(v *object.Vocabulary, obj *unstructured.Unstructured) {
	annotations := v.Outlast()
	annotations[object.OwnKey] = object.OwnAdvice
	maps.Copy(annotations, obj.GetAnnotations())
	obj.SetAnnotations(annotations)
}

// signpost says how to leave in its name. All that a tool prints at an uninstall is the names of what it has left.
func signpost() *corev1.ConfigMapApplyConfiguration {
	return corev1.ConfigMap("to-remove-keeper-run-keeper-uninstall", object.Namespace).WithData(map[string]string{
		"README": `Keeper outlasts a prune or an uninstall, so that one accident cannot take both it and what it keeps.
To remove it, take it out of the tool that installed it, and then run:

  keeper uninstall --restore

Or, with kubectl alone. First set Retain on each volume whose claim is gone or going, or its disk is wiped:

  kubectl get pv -o yaml > volumes.yaml
  kubectl get pv -o jsonpath='{range .items[?(@.status.phase=="Bound")]}{.metadata.name} {.spec.persistentVolumeReclaimPolicy} {.spec.claimRef.namespace} {.spec.claimRef.name} {.spec.claimRef.uid}{"\n"}{end}' |
  while read -r volume policy namespace claim uid; do
    [ "$policy" != Delete ] ||
    [ "$uid" = "$(kubectl get "namespace/$namespace" "pvc/$claim" -n "$namespace" --ignore-not-found -o jsonpath='{.items[*].metadata.deletionTimestamp}{.items[-1:].metadata.uid}')" ] ||
    kubectl patch "pv/$volume" -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'
  done

Then turn Keeper off. Whatever is retrying a refused deletion then succeeds:

  kubectl delete validatingadmissionpolicybinding/keeper-guard
  kubectl delete clusterrolebinding/keeper
  kubectl delete deployment/keeper -n keeper-system --ignore-not-found
  kubectl delete validatingadmissionpolicybindings,validatingadmissionpolicies -l app.kubernetes.io/name=keeper
`,
	})
}
