package trash

import (
	"unique"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Volumes have values of type *Volume, and concern their claims.
func Volumes(vocabulary *object.Vocabulary) app.Source {
	return source(object.VolumeKind, func(pv *corev1.PersistentVolume) app.Digest {
		v := ReadVolume(vocabulary, pv)
		v.Class, v.Policy, v.Phase, v.Claim.Namespace = shared(v.Class), shared(v.Policy), shared(v.Phase), shared(v.Claim.Namespace)
		if v.Claim.Name == "" {
			return app.Digest{Value: v}
		}
		return app.Digest{Value: v, Concerns: []object.Ref{v.Claim}}
	})
}

var (
	// Claims have values of type *Claim.
	Claims = source(object.ClaimKind, func(pvc *corev1.PersistentVolumeClaim) app.Digest { return app.Digest{Value: ReadClaim(pvc)} })
	// Classes have a bool for a value, which is true for a fixed pool of disks.
	Classes = source(schema.GroupKind{Group: storagev1.GroupName, Kind: "StorageClass"}, func(class *storagev1.StorageClass) app.Digest {
		return app.Digest{Value: class.Provisioner == "kubernetes.io/no-provisioner"}
	})
	// Policies have values of type *v1alpha1.TrashPolicy.
	Policies = source(v1alpha1.GroupVersion.WithKind("TrashPolicy").GroupKind(), func(p *v1alpha1.TrashPolicy) app.Digest {
		p.ManagedFields, p.Annotations = nil, nil
		return app.Digest{Value: p}
	})
)

// shared gives one copy to the words that most volumes have.
func shared[T ~string](text T) T { return unique.Make(text).Value() }

func source[T any](kind schema.GroupKind, digest func(*T) app.Digest) app.Source {
	return app.Source{Kind: kind, Bare: true, Digest: func(u *unstructured.Unstructured) (app.Digest, error) {
		var typed T
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &typed)
		return digest(&typed), err
	}}
}
