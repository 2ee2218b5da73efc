package engine

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/decide"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/cluster"
)

// claimUsers have values of type object.Pods, with the claims of a Pod that has not ended.
var claimUsers = app.Source{Kind: podKind, Digest: func(u *unstructured.Unstructured) (app.Digest, error) {
	var pod corev1.Pod
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &pod)
	uses := object.Pods{Namespace: pod.Namespace}
	if pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
		for _, volume := range pod.Spec.Volumes {
			if claim := volume.PersistentVolumeClaim; claim != nil {
				uses.Claims = append(uses.Claims, claim.ClaimName)
			}
		}
	}
	return app.Digest{Value: uses}, err
}}

// users finds the Pods beside the claims whose retainFor is running. Only then does the controller watch Pods.
func (o *observation) users(ctx context.Context) {
	failures := map[string]error{}
	for _, claim := range decide.TimedClaims(o.Snapshot) {
		err, read := failures[claim.Namespace]
		if !read {
			var pods []app.Found
			pods, err = reader{o}.Read(ctx, claimUsers, cluster.Any(podKind, claim.Namespace))
			for _, pod := range pods {
				o.Pods = append(o.Pods, pod.Value.(object.Pods))
			}
			if failures[claim.Namespace] = err; err != nil {
				o.Notices = append(o.Notices, app.Noticef(app.Waiting, "DependenciesUnknown",
					"The Pods of namespace %s cannot be read: %s. What is kept stays kept.", claim.Namespace, phrase.Cause(err)))
			}
		}
		if err != nil {
			o.noteDependentsUnknown(claim)
		}
	}
}
