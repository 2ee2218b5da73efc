// Package install follows each way into a cluster and out of it, and tries the packages.
// What can be told from the manifests alone is tested in charts/.
package install

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv"
	"keeper.dev/keeper/internal/testenv/toolbox"
	"keeper.dev/keeper/test/internal/world"
)

var (
	policy       = world.ClusterRef("ValidatingAdmissionPolicy.admissionregistration.k8s.io", object.GuardName)
	home         = world.ClusterRef("Namespace", object.Namespace)
	retentionCRD = object.NewRef(object.CRDKind, "", "retentions.keeper.dev")
	signpost     = object.Ref{Kind: "ConfigMap", Namespace: object.Namespace, Name: "to-remove-keeper-run-keeper-uninstall"}
	deployment   = object.Ref{Group: "apps", Kind: "Deployment", Namespace: object.Namespace, Name: "keeper"}
)

func inRepo(path string) string { return filepath.Join(testenv.RepoRoot(), path) }

const someImage = "registry.invalid/keeper:v1"

// byCommand runs a first keeper install.
func byCommand(s *world.Story, flags ...string) world.Ran {
	s.Helper()
	return s.Keeper(append([]string{"install", "--image", someImage}, flags...)...)
}

func failure(ran world.Ran) error {
	if ran.Code != 0 {
		return errors.New(ran.Stderr)
	}
	return nil
}

// guards waits until the guard refuses to delete the object, and deletable until it does not.
func guards(s *world.Story, ref object.Ref) {
	s.Helper()
	obj := s.Get(ref)
	s.Eventually(func() error {
		if err := s.Client.Delete(s.Context(), obj, client.DryRunAll); err == nil || !strings.Contains(err.Error(), "is kept") {
			return errors.Join(fmt.Errorf("%s is not guarded", ref), err)
		}
		return nil
	})
}

func deletable(s *world.Story, ref object.Ref) {
	s.Helper()
	obj := s.Get(ref)
	s.Eventually(func() error { return s.Client.Delete(s.Context(), obj, client.DryRunAll) })
}

// claimSurvives is Keeper's main job. TestTheClaimIsLostWithoutKeeper is its control.
func claimSurvives(s *world.Story) {
	s.Helper()
	h, claim := s.Helm(4), s.Claim("db-data")
	h.Deploy("db", world.Values{}).OK()
	noted := s.Note(claim)
	s.Mark(claim)
	s.Sealed("db", claim)
	h.Do("uninstall", "db").OK()
	s.Gone(s.Ref("ConfigMap", "db-config"))
	noted.Survive()
	if !s.Bare {
		s.On(claim, "delete", "--dry-run=server").Fails("is kept")
	}
}

// podOf waits for a pod of the Deployment's present template, which shows that Pod Security admits it.
func podOf(s *world.Story, ref object.Ref) (pod corev1.Pod) {
	s.Helper()
	s.Eventually(func() error {
		var d appsv1.Deployment
		var pods corev1.PodList
		if err := s.Client.Get(s.Context(), client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &d); err != nil {
			return err
		}
		s.Check(s.Client.List(s.Context(), &pods, client.InNamespace(ref.Namespace), client.MatchingLabels(d.Spec.Selector.MatchLabels)))
		for _, pod = range pods.Items {
			if fmt.Sprint(pod.Spec.Containers[0].Args) == fmt.Sprint(d.Spec.Template.Spec.Containers[0].Args) {
				return nil
			}
		}
		return fmt.Errorf("%s has no pod: %+v", ref, d.Status.Conditions)
	})
	return pod
}

// runPod does for Keeper's Deployment what a kubelet would.
func runPod(s *world.Story, binary string) *world.Controller {
	s.Helper()
	pod := podOf(s, deployment)
	return run(s, pod.Namespace, pod.Spec.ServiceAccountName, binary, pod.Spec.Containers[0].Args)
}

func run(s *world.Story, namespace, account, binary string, args []string) *world.Controller {
	s.Helper()
	c, err := s.SpawnAs(s.Context(), namespace, account, binary, args...)
	s.Check(err)
	s.Cleanup(func() {
		if s.Failed() {
			s.Log(c.Log())
		}
		c.Kill()
	})
	s.Eventually(func() error { return c.Ready(s.Context()) })
	return c
}

// stop asserts a clean shutdown, which frees the lease for the next pod.
func stop(s *world.Story, c *world.Controller) {
	s.Helper()
	s.Check(c.Stop())
	leaseIsFree(s)
}

func leaseIsFree(s *world.Story) {
	s.Helper()
	var lease coordinationv1.Lease
	s.Check(s.Client.Get(s.Context(), client.ObjectKey{Namespace: object.Namespace, Name: "keeper"}, &lease))
	if holder := lease.Spec.HolderIdentity; holder != nil && *holder != "" {
		s.Fatalf("%s still holds the lease", *holder)
	}
}

// works runs the installed Deployment for as long as it takes to keep a claim.
func works(s *world.Story, binary string) {
	s.Helper()
	c := runPod(s, binary)
	claimSurvives(s)
	stop(s, c)
}

// kubectl runs in no namespace, as manifests of several need.
func kubectl(s *world.Story, args ...string) world.Ran {
	s.Helper()
	return s.Exec(nil, s.Tool(toolbox.Kubectl), args...)
}

// atHome is the same story in Keeper's namespace.
func atHome(s *world.Story) *world.Story {
	return &world.Story{T: s.T, World: s.World, NS: object.Namespace}
}

// optional returns the path of a tool that is not built from source, or skips the test.
func optional(s *world.Story, tool toolbox.Tool) string {
	s.Helper()
	path, err := toolbox.Path(s.Context(), tool)
	if errors.Is(err, toolbox.ErrUnavailable) {
		fmt.Printf("skipped %s: %v\n", s.Name(), err)
		s.SkipNow()
	}
	s.Check(err)
	return path
}
