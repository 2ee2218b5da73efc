package install

import (
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	appsv1 "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1 "k8s.io/client-go/applyconfigurations/core/v1"
	metav1 "k8s.io/client-go/applyconfigurations/meta/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// metricsPort names the container's port for /metrics.
const metricsPort = "metrics"

func deployment(options Options) *appsv1.DeploymentApplyConfiguration {
	labels := map[string]string{object.OwnLabel: name}
	probe := func(path string) *corev1.ProbeApplyConfiguration {
		return corev1.Probe().WithHTTPGet(corev1.HTTPGetAction().WithPath(path).WithPort(intstr.FromString("health")))
	}
	pod := corev1.PodSpec().WithServiceAccountName(name).WithContainers(container(options).
		WithPorts(
			corev1.ContainerPort().WithName(metricsPort).WithContainerPort(8080),
			corev1.ContainerPort().WithName("health").WithContainerPort(9440)).
		WithLivenessProbe(probe("/healthz")).
		// The tools that watch the Deployment are to hear of a trouble only after Keeper's health has given its reason, which takes a minute.
		WithReadinessProbe(probe("/readyz").WithFailureThreshold(8)))
	return appsv1.Deployment(name, object.Namespace).WithSpec(appsv1.DeploymentSpec().
		WithSelector(metav1.LabelSelector().WithMatchLabels(labels)).
		WithTemplate(corev1.PodTemplateSpec().WithLabels(labels).WithSpec(pod)))
}

// container meets the restricted Pod Security level by itself, so that it can join another's pod.
// It names no user: the image has one, and OpenShift refuses any but the one that it picks.
func container(options Options) *corev1.ContainerApplyConfiguration {
	return corev1.Container().WithName(name).WithImage(options.Image).
		WithArgs(arguments(options.Settings)...).
		// Go's collector does not see the container's limit by itself.
		WithEnv(corev1.EnvVar().WithName("GOMEMLIMIT").WithValueFrom(corev1.EnvVarSource().
			WithResourceFieldRef(corev1.ResourceFieldSelector().WithResource("limits.memory").WithDivisor(resource.MustParse("1"))))).
		WithResources(corev1.ResourceRequirements().
			WithRequests(v1.ResourceList{v1.ResourceCPU: resource.MustParse("50m"), v1.ResourceMemory: resource.MustParse("96Mi")}).
			WithLimits(v1.ResourceList{v1.ResourceMemory: resource.MustParse("1Gi")})).
		WithSecurityContext(corev1.SecurityContext().
			WithRunAsNonRoot(true).
			WithAllowPrivilegeEscalation(false).WithReadOnlyRootFilesystem(true).
			WithCapabilities(corev1.Capabilities().WithDrop("ALL")).
			WithSeccompProfile(corev1.SeccompProfile().WithType(v1.SeccompProfileTypeRuntimeDefault)))
}

// arguments are the controller's. They repeat what the guard's annotation says, so that a controller which
// starts while the guard is missing does no more than it was meant to.
func arguments(s object.Settings) []string {
	args := []string{"run", "--enable-leader-election"}
	if s.Audit {
		args = append(args, "--mode=audit")
	}
	list := func(flag string, values []string) {
		if len(values) > 0 {
			args = append(args, "--"+flag+"="+strings.Join(values, ","))
		}
	}
	list("include-namespaces", s.Include)
	list("exclude-namespaces", s.Exclude)
	list("dialects", phrase.Names(s.Dialects))
	list("dependencies", phrase.Names(s.Dependencies))
	list("adapters", s.Adapters)
	if s.LapseAfter != nil {
		args = append(args, "--lapse-after="+s.LapseAfter.Duration.String())
	}
	if s.NoTrash {
		args = append(args, "--trash=false")
	}
	if s.ClearLeaks {
		args = append(args, "--clear-leaks")
	}
	if s.Upstream != "" {
		args = append(args, "--fleet-upstream-secret="+s.Upstream)
	}
	if s.Sealing != "" {
		args = append(args, "--sealing="+string(s.Sealing))
	}
	return args
}
