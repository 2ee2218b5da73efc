package audit

import (
	"context"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/core/trash"
	"keeper.dev/keeper/internal/inventory"
)

const trashPolicyNotReady Code = "TrashPolicyNotReady"

// checkTrashPolicies goes by their status. What passes by itself, or was chosen, is a note.
func (a *auditor) checkTrashPolicies(ctx context.Context) {
	if !a.installedWithTrash() {
		return
	}
	inventory.Each(ctx, a.Inventory, trash.Policies.Kind, "", func(p *v1alpha1.TrashPolicy) {
		if selector, err := metav1.LabelSelectorAsSelector(p.Spec.NamespaceSelector); err == nil && p.Spec.NamespaceSelector != nil && !a.mayReach(ctx, app.Rule{Namespaces: selector}) {
			return
		}
		ref := object.NewRef(trash.Policies.Kind, "", p.Name)
		remedy := fix{"See that Keeper's controller runs, and what the policy's status says:", a.on(ref, "kubectl", "get")}
		switch ready := apimeta.FindStatusCondition(p.Status.Conditions, meta.ReadyCondition); {
		case ready == nil || p.Status.ObservedGeneration != p.Generation:
			a.report(trashPolicyNotReady, nil, &ref, remedy, "%s may not apply yet: Keeper's controller has not seen it as it is now.", ref)
		case ready.Status == metav1.ConditionTrue:
		case ready.Reason == meta.ProgressingReason || a.Guard.Settings.Audit:
			a.note(trashPolicyNotReady, &ref, remedy, "%s is not Ready. %s", ref, phrase.OneLine(ready.Message))
		default:
			a.report(trashPolicyNotReady, nil, &ref, remedy, "%s is not Ready. %s", ref, phrase.OneLine(ready.Message))
		}
	})
}
