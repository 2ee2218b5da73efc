package restore

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/trashcan"
)

// podsOn lists the pods that keep a deleted claim from going: those with a node, even if they have finished.
func (s *Session) podsOn(ctx context.Context, claim object.Ref) ([]*corev1.Pod, error) {
	pods, err := trashcan.List[corev1.Pod](ctx, s.Client, object.NewRef(object.PodKind, claim.Namespace, ""))
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName == "" || !slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name || v.Ephemeral != nil && pod.Name+"-"+v.Name == claim.Name
		})
	}), err
}

func podNames(pods []*corev1.Pod) string {
	var names []string
	for _, pod := range pods {
		name := "pod/" + pod.Name
		if owner := metav1.GetControllerOf(pod); owner != nil {
			name += " (of " + phrase.OneLine(owner.Kind+" "+owner.Name) + ")"
		}
		names = append(names, name)
	}
	return phrase.Some(names, 10)
}

// awaitPods waits until each pod that uses a namesake has been told to stop, and reports whether there were any.
//
// A deletion cannot be taken back, so none is made before the person has acted. It does not wait for a moment with no pod,
// which may never come: once the namesake is terminating, no new pod can start on it.
func (s *Session) awaitPods(ctx context.Context, jobs []*job) (waited bool) {
	running := func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil }
	eachOpen(jobs, func(j *job) error {
		if slices.ContainsFunc(j.pods, running) {
			s.Say(fmt.Sprintf("To replace %s, these pods have to stop: %s. Scale their workloads to 0, or delete them. Waiting.", j.Ref(), podNames(j.pods)))
		}
		return nil
	})
	eachOpen(jobs, func(j *job) error {
		for first := j.pods; slices.ContainsFunc(j.pods, running); waited = true {
			var now []*corev1.Pod
			var err error
			if trashcan.Pause(ctx, 2*poll) {
				now, err = s.podsOn(ctx, j.Ref())
			}
			if ctx.Err() != nil {
				return fmt.Errorf("nothing has changed, because these pods still use the claim of that name: %s. Stop them, and run this again", podNames(j.pods))
			} else if err != nil {
				return err
			}
			j.pods = slices.DeleteFunc(now, func(pod *corev1.Pod) bool {
				return !slices.ContainsFunc(first, func(old *corev1.Pod) bool { return old.UID == pod.UID })
			})
		}
		return nil
	})
	return waited && ctx.Err() == nil
}
