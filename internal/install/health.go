package install

import (
	"k8s.io/apimachinery/pkg/util/intstr"
	metav1 "k8s.io/client-go/applyconfigurations/meta/v1"
	policyv1 "k8s.io/client-go/applyconfigurations/policy/v1"

	"keeper.dev/keeper/core/object"
)

// health is the object in whose conditions the controller says whether the cluster is protected. It selects no pod, and so holds up no drain.
//
// A tool judges only what it has applied, and Helm cannot install a custom resource beside its CRD, so the kind has to be built in.
// Of those, this one has conditions that Kubernetes leaves alone and that Fleet, Flux and Argo CD all read unasked.
func health() *policyv1.PodDisruptionBudgetApplyConfiguration {
	return policyv1.PodDisruptionBudget(object.Health.Name, object.Health.Namespace).WithSpec(policyv1.PodDisruptionBudgetSpec().
		WithMaxUnavailable(intstr.FromInt32(1)).
		WithSelector(metav1.LabelSelector().WithMatchLabels(map[string]string{object.OwnLabel: object.Health.Name})))
}
