package install

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

func TestKustomizeBase(t *testing.T) {
	world.OnlyInFull(t) // a test in charts/ shows that these are the command's objects
	s := begin(t)
	kubectl(s, "apply", "--server-side", "-k", inRepo("config/default")).OK()
	works(s, s.Binary())
}

// sidecarOverlay lays out the folder flux-system as the manual says.
func sidecarOverlay(s *world.Story) string {
	overlay := s.TempDir()
	s.Check(os.CopyFS(filepath.Join(overlay, "keeper"), os.DirFS(inRepo("config"))))
	s.Check(os.CopyFS(overlay, os.DirFS("testdata/flux-system")))
	return overlay
}

func TestSidecar(t *testing.T) {
	s := begin(t)
	kubectl(s, "apply", "--server-side", "-k", sidecarOverlay(s)).OK()
	if s.Find(deployment) != nil {
		t.Fatal("the sidecar comes with a Deployment of its own")
	}

	pod := podOf(s, object.Ref{Group: "apps", Kind: "Deployment", Namespace: "flux-system", Name: "helm-controller"}).Spec
	flux, keeper := pod.Containers[0], pod.Containers[1]
	if flux.Name != "manager" || pod.ServiceAccountName != "helm-controller" || keeper.Image != "registry.invalid/keeper:v1" {
		t.Fatalf("want Flux's container first, under its own account, and then Keeper's: %+v", pod)
	}
	if keeper.ReadinessProbe != nil || keeper.LivenessProbe != nil || keeper.StartupProbe != nil {
		t.Error("a probe of Keeper's has a say in the pod's readiness")
	}
	for _, port := range flux.Ports {
		if port.ContainerPort == keeper.Ports[0].ContainerPort {
			t.Errorf("both containers listen on %d", port.ContainerPort)
		}
	}
	if !slices.Contains(keeper.Args, "--health-addr=0") || !slices.Contains(keeper.Args, fmt.Sprint("--metrics-addr=:", keeper.Ports[0].ContainerPort)) {
		t.Errorf("Keeper would listen on other ports than it declares: %v", keeper.Args)
	}

	account := accountOf(s, pod, keeper)
	if account != "keeper" || accountOf(s, pod, flux) != "helm-controller" {
		t.Fatalf("each container should have its own token: %+v", pod)
	}
	c := run(s, "flux-system", account, s.Binary(), keeper.Args)
	claimSurvives(s)
	stop(s, c)
	s.Apply("{apiVersion: v1, kind: Secret, metadata: {name: unkept}}")
	s.Kubectl("delete", "secret/unkept", "--as=system:serviceaccount:flux-system:keeper").Fails("may delete only")
	s.Keeper("uninstall").OK()
	s.Gone(object.Ref{Kind: "ServiceAccount", Namespace: "flux-system", Name: "keeper"}, object.NewRef(object.SecretKind, "flux-system", "keeper-token"))
}

// accountOf names the service account whose token a container of an admitted pod finds.
func accountOf(s *world.Story, pod corev1.PodSpec, container corev1.Container) string {
	s.Helper()
	for _, mount := range container.VolumeMounts {
		for _, volume := range pod.Volumes {
			switch {
			case mount.MountPath != "/var/run/secrets/kubernetes.io/serviceaccount" || volume.Name != mount.Name:
			case volume.Secret != nil:
				return s.Get(object.NewRef(object.SecretKind, "flux-system", volume.Secret.SecretName)).GetAnnotations()[corev1.ServiceAccountNameKey]
			}
		}
	}
	return pod.ServiceAccountName
}
