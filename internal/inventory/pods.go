package inventory

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

var (
	configMapKind = schema.GroupKind{Kind: "ConfigMap"}
	podKind       = schema.GroupKind{Kind: "Pod"}
	// workloadKinds make pods, also if none runs just now.
	workloadKinds = []schema.GroupKind{
		{Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "DaemonSet"},
		{Group: "batch", Kind: "CronJob"}, {Group: "batch", Kind: "Job"},
	}
)

// workload has the fields of workloadKinds that say what their pods use.
type workload struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Template    corev1.PodTemplateSpec `json:"template"`
		JobTemplate struct {
			Spec struct {
				Template corev1.PodTemplateSpec `json:"template"`
			} `json:"spec"`
		} `json:"jobTemplate"`
		VolumeClaimTemplates []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`
	} `json:"spec"`
}

// podUsers has, for each claim, Secret and ConfigMap that pods use, one Pod or workload that does.
type podUsers struct {
	of map[object.Ref]object.Ref
	// complete is false if a kind could not be listed.
	complete bool
}

func (inv *Inventory) readPodUsers(ctx context.Context) podUsers {
	users := podUsers{of: map[object.Ref]object.Ref{}}
	users.complete = Each(ctx, inv, podKind, inv.Namespace, func(pod *corev1.Pod) {
		users.add(object.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}, pod.Spec)
	})
	claims := map[string][]object.Ref{}
	for _, o := range inv.Objects {
		if o.Ref.GroupKind() == object.ClaimKind {
			claims[o.Ref.Namespace] = append(claims[o.Ref.Namespace], o.Ref)
		}
	}
	for _, kind := range workloadKinds {
		users.complete = Each(ctx, inv, kind, inv.Namespace, func(w *workload) {
			user, made := object.NewRef(kind, w.Namespace, w.Name), object.Pods{Namespace: w.Namespace}
			users.add(user, w.Spec.Template.Spec)
			users.add(user, w.Spec.JobTemplate.Spec.Template.Spec)
			for _, template := range w.Spec.VolumeClaimTemplates {
				made.Templates = append(made.Templates, template.Name+"-"+w.Name)
			}
			for _, claim := range claims[w.Namespace] {
				if made.Makes(claim) {
					users.of[claim] = user
				}
			}
		}) && users.complete
	}
	return users
}

func (u podUsers) add(user object.Ref, spec corev1.PodSpec) {
	uses := func(kind schema.GroupKind, name string) { u.of[object.NewRef(kind, user.Namespace, name)] = user }
	for _, secret := range spec.ImagePullSecrets {
		uses(object.SecretKind, secret.Name)
	}
	for _, volume := range spec.Volumes {
		noteVolume(volume, uses)
	}
	for _, container := range append(spec.InitContainers, spec.Containers...) {
		noteEnvironment(container, uses)
	}
}

func noteVolume(volume corev1.Volume, uses func(schema.GroupKind, string)) {
	switch {
	case volume.PersistentVolumeClaim != nil:
		uses(object.ClaimKind, volume.PersistentVolumeClaim.ClaimName)
	case volume.Secret != nil:
		uses(object.SecretKind, volume.Secret.SecretName)
	case volume.ConfigMap != nil:
		uses(configMapKind, volume.ConfigMap.Name)
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if source.Secret != nil {
				uses(object.SecretKind, source.Secret.Name)
			}
			if source.ConfigMap != nil {
				uses(configMapKind, source.ConfigMap.Name)
			}
		}
	}
}

func noteEnvironment(container corev1.Container, uses func(schema.GroupKind, string)) {
	for _, source := range container.EnvFrom {
		if source.SecretRef != nil {
			uses(object.SecretKind, source.SecretRef.Name)
		}
		if source.ConfigMapRef != nil {
			uses(configMapKind, source.ConfigMapRef.Name)
		}
	}
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
			uses(object.SecretKind, from.SecretKeyRef.Name)
		} else if from != nil && from.ConfigMapKeyRef != nil {
			uses(configMapKind, from.ConfigMapKeyRef.Name)
		}
	}
}
