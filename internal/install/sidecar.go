package install

import (
	v1 "k8s.io/api/core/v1"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
)

const tokenName = name + "-token"

// Sidecar is what takes the place of the RBAC and controller parts when Keeper runs in helm-controller's pod.
type Sidecar struct {
	Account Part
	// Patch is a JSON patch of helm-controller's Deployment. A strategic merge would put Keeper's
	// container first, where users' patches expect Flux's.
	Patch []Addition
}

// Addition is one operation of a JSON patch.
type Addition struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

// NewSidecar describes the sidecar. It has no probes, since one that fails would make Flux's pod unready.
func NewSidecar(v *object.Vocabulary, options Options) (Sidecar, error) {
	// A projected token is always that of the pod's own service account, so Keeper's comes from a Secret.
	token := corev1.Secret(tokenName, guard.SidecarNamespace).WithType(v1.SecretTypeServiceAccountToken).
		WithAnnotations(map[string]string{v1.ServiceAccountNameKey: name})
	identity, err := newPart(v, "account", append(rbac(account(guard.SidecarNamespace)), token))

	sidecar := container(options).WithArgs("--metrics-addr=:8089", "--health-addr=0").
		WithPorts(corev1.ContainerPort().WithName(name + "-" + metricsPort).WithContainerPort(8089)).
		// Kubernetes does not mount the pod's token into a container that has something at this path.
		WithVolumeMounts(corev1.VolumeMount().WithName(tokenName).WithReadOnly(true).WithMountPath("/var/run/secrets/kubernetes.io/serviceaccount"))
	// Unless it is optional, a missing Secret keeps helm-controller from starting too.
	volume := corev1.Volume().WithName(tokenName).WithSecret(corev1.SecretVolumeSource().WithSecretName(tokenName).WithOptional(true))
	return Sidecar{Account: identity, Patch: []Addition{
		{"add", "/spec/template/spec/containers/-", sidecar},
		{"add", "/spec/template/spec/volumes/-", volume},
	}}, err
}

// sidecarRefs names the objects that only a sidecar has.
func sidecarRefs() []object.Ref {
	return []object.Ref{accountRef(guard.SidecarNamespace), object.NewRef(object.SecretKind, guard.SidecarNamespace, tokenName)}
}
