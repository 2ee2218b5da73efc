package audit

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/core/cascade"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/inventory"
)

// addLaterLosses adds the steps that take a claim by no rule of the cascade: an install, an upgrade, a change of scale, or an operator's clean-up.
func (a *auditor) addLaterLosses(ctx context.Context) {
	shrinking := a.readUsers(ctx)
	for _, claim := range a.claims {
		add := func(when string) {
			if !a.Guard.Keeps(claim) {
				a.chains[claim.Ref] = append(a.chains[claim.Ref], Threat{When: when, Chain: []object.Ref{}, Disk: a.prospectOf(claim).disk})
			}
		}
		if resource, threat, found := a.operatorOf(claim); found {
			add(threat.When() + ", if the operator of " + resource.String() + " deletes what it has made")
		}
		if claim.IsLastingHook() {
			add(nextRun(claim) + ", as it is a Helm hook")
		}
		for _, user := range a.users.Of(claim.Ref) {
			if set, shrinks := shrinking[user]; shrinks && user.Makes(claim.Ref) {
				add("when " + set.String() + " is scaled down, by whenScaled: Delete")
			}
		}
	}
}

// operatorOf finds the custom resource that a claim was made for, and a removal that takes the resource but not, by any owner, the claim.
func (a *auditor) operatorOf(claim *object.Object) (object.Ref, cascade.Threat, bool) {
	if r := a.Owner(claim.Ref); r != nil && len(a.threats[claim.Ref]) == 0 {
		if origin := r.Objects[claim.Ref].MadeFor; origin != nil && origin.Ref.Group != appsv1.GroupName {
			threat, found := a.nearestThreat(origin.Ref)
			return origin.Ref, threat, found
		}
	}
	return object.Ref{}, cascade.Threat{}, false
}

// nextRun says when Helm deletes a hook to make it anew.
func nextRun(hook *object.Object) string {
	var steps []string
	for _, event := range hook.HookEvents() {
		step := strings.Replace(strings.TrimPrefix(strings.TrimPrefix(event, "pre-"), "post-"), "delete", "uninstall", 1)
		if !slices.Contains(steps, step) {
			steps = append(steps, step)
		}
	}
	return "at the next " + phrase.OneLine(strings.Join(steps, " or "))
}

// readUsers finds out who mounts the claims. It returns the StatefulSets that delete a claim with its replica.
func (a *auditor) readUsers(ctx context.Context) (shrinking map[*object.User]object.Ref) {
	if len(a.claims) == 0 {
		return nil
	}
	for _, r := range a.Apps {
		for _, pods := range r.Content().Pods() {
			a.users.Add(&object.User{Pods: pods})
		}
	}
	shrinking = map[*object.User]object.Ref{}
	for _, name := range []string{"StatefulSet", "Deployment"} {
		kind := appsv1.SchemeGroupVersion.WithKind(name).GroupKind()
		inventory.Each(ctx, a.Inventory, kind, a.Namespace, func(workload *map[string]any) {
			pods := object.ReadPods(*workload)
			if pods == nil {
				return
			}
			user := &object.User{Pods: *pods}
			a.users.Add(user)
			whenScaled, _, _ := unstructured.NestedString(*workload, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled")
			if whenScaled == string(appsv1.DeletePersistentVolumeClaimRetentionPolicyType) {
				shrinking[user] = object.NewRef(kind, pods.Namespace, object.Mapping(*workload).Child("metadata").Text("name"))
			}
		})
	}
	return shrinking
}
