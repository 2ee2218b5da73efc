package audit

import (
	"context"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"keeper.dev/keeper/adapters/argocd"
	"keeper.dev/keeper/adapters/flux"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/inventory"
)

var kustomizationKind = kustomizev1.GroupVersion.WithKind(kustomizev1.KustomizationKind).GroupKind()

func (a *auditor) readKustomizations(ctx context.Context) {
	a.pruning = map[object.Ref]bool{}
	inventory.Each(ctx, a.Inventory, kustomizationKind, "", func(k *kustomizev1.Kustomization) {
		policy := k.GetDeletionPolicy()
		a.pruning[object.NewRef(kustomizationKind, k.Namespace, k.Name)] = k.Spec.Prune ||
			policy == kustomizev1.DeletionPolicyDelete || policy == kustomizev1.DeletionPolicyWaitForTermination
	})
}

// pruners lists the tools, Helm aside, that would delete the object.
func (a *auditor) pruners(o *object.Object) []object.Pruning {
	group := kustomizationKind.Group
	return slices.DeleteFunc(o.Pruners(), func(p object.Pruning) bool {
		switch p.Dialect {
		case flux.Dialect:
			return p.Told || !a.pruning[object.NewRef(kustomizationKind, o.Labels[group+"/namespace"], o.Labels[group+"/name"])]
		case argocd.Dialect:
			// Argo CD takes Helm's keep for Delete=false.
			return p.Told || o.Annotations[object.PolicyKey] == object.PolicyKeep
		}
		return p.Told
	})
}

// deleter returns a release whose uninstall would delete the object, or nil.
func (a *auditor) deleter(o *object.Object) *inventory.App {
	for _, r := range a.Listers(o.Ref) {
		if !r.Entry(o.Ref).Skipped() && !a.Guards(o) && !keepsResources(r) {
			return r
		}
	}
	return nil
}

func (a *auditor) checkMarks(o *object.Object) {
	marks := a.Settings.Asked(o)
	if len(marks) == 0 || a.Guards(o) {
		return
	}
	mark := marks[0]
	if _, hook := o.Annotations[object.HookKey]; hook {
		remedy := fix{text: "Make it an ordinary object: remove " + object.HookKey + " in the chart, or with the chart's value for that."}
		if o.Ref.GroupKind() == object.ClaimKind {
			remedy.text += " Or point the chart at the existing claim before the next install."
		}
		a.report(hookDefeatsKeep, nil, &o.Ref, remedy, "%s says %s, but it is a Helm hook. Helm deletes it by its hook-delete-policy (%s), whatever else it says.",
			o.Ref, mark, hookPolicy(o))
		return
	}
	if r := a.deleter(o); r != nil {
		why := "uninstall reads only " + object.PolicyKey + " in the stored manifest"
		remedy := a.keepFix(r, o)
		if r.Entry(o.Ref).Keep {
			why = "the chart renders it inside a List, where uninstall does not look"
			remedy.text = "Take it out of the List in the chart, or enforce keeps with keeper install."
			remedy.command = ""
		}
		a.report(markIgnored, r, &o.Ref, remedy, "%s says %s, but %s deletes it with release %s: %s.", a.sized(o.Ref), mark, r.Parent.Tool, r.Key, why)
		return
	}
	for _, p := range a.pruners(o) {
		a.report(markIgnored, nil, &o.Ref, fix{text: "In its source, add the annotation " + p.Marker.Key + ": " + p.Marker.Value},
			"%s says %s, which %s ignores when it prunes.", a.sized(o.Ref), mark, p.Name)
	}
	if mark.Key == object.KeepKey && !a.Installed && len(a.Listers(o.Ref))+len(o.Pruners()) == 0 && !o.Tagged() {
		a.report(markIgnored, nil, &o.Ref, fix{"Install Keeper; to see what it would enforce:", "keeper install --dry-run"},
			"%s says %s, but Keeper is not installed, and nothing else reads that.", a.sized(o.Ref), mark)
	}
}

func hookPolicy(o *object.Object) string {
	if policy := o.Annotations[object.HookDeleteKey]; policy != "" {
		return phrase.OneLine(policy)
	}
	return "before-hook-creation, the default"
}

// checkPolicyValue goes by Helm's two rules: uninstall skips a document with any value, and upgrade spares only an exact keep.
func (a *auditor) checkPolicyValue(o *object.Object) {
	value, has := o.Annotations[object.PolicyKey]
	if !has || value == object.PolicyKeep || len(o.Owners) > 0 && len(a.Listers(o.Ref)) == 0 {
		return
	}
	for _, r := range a.Listers(o.Ref) {
		if r.Entry(o.Ref).Spared {
			a.report(policyValue, r, &o.Ref, fix{text: "To keep the object, write exactly keep in the chart or its values. Without the annotation, an uninstall deletes it."},
				"%s is rendered with %s=%q. An uninstall leaves it behind whatever the value, but an upgrade that drops it spares only an exact keep.",
				o.Ref, object.PolicyKey, phrase.OneLine(value))
			return
		}
	}
	a.report(policyValue, nil, &o.Ref, fix{"Remove the annotation or, to keep the object:", a.on(o.Ref, "kubectl", "annotate", "--overwrite", object.PolicyKey+"="+object.PolicyKeep)},
		"%s has %s=%q. On a live object Helm honours only an exact keep.", o.Ref, object.PolicyKey, phrase.OneLine(value))
}
