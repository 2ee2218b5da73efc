package envtest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/test/internal/world"
)

// noBindingToEveryone does what a cluster of GKE can be set to do.
const noBindingToEveryone = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: platform}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [clusterrolebindings]}]
  validations: [{expression: "!object.subjects.exists(s, s.name == 'system:authenticated')"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: platform}
spec: {policyName: platform, validationActions: [Deny]}`

// oneOfEachKind has an object of each kind for which Keeper has the right to delete, and that a new cluster may lack.
var oneOfEachKind = strings.NewReplacer("META", "metadata: {name: one}", "SELECTOR", "selector: {matchLabels: {a: b}}",
	"POD", "template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a.invalid/a}]}}",
	"JOB", "template: {spec: {restartPolicy: Never, containers: [{name: a, image: a.invalid/a}]}}",
).Replace(`apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Secret, META}
- {apiVersion: v1, kind: PersistentVolumeClaim, META, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
- {apiVersion: v1, kind: PersistentVolume, META, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, storageClassName: none, hostPath: {path: /unused}}}
- {apiVersion: v1, kind: Service, META, spec: {ports: [{port: 80}]}}
- {apiVersion: apps/v1, kind: DaemonSet, META, spec: {SELECTOR, POD}}
- {apiVersion: apps/v1, kind: Deployment, META, spec: {replicas: 0, SELECTOR, POD}}
- {apiVersion: apps/v1, kind: StatefulSet, META, spec: {replicas: 0, serviceName: one, SELECTOR, POD}}
- {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, META, spec: {maxReplicas: 1, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: none}}}
- {apiVersion: batch/v1, kind: Job, META, spec: {JOB}}
- {apiVersion: batch/v1, kind: CronJob, META, spec: {schedule: "@yearly", jobTemplate: {spec: {JOB}}}}
- {apiVersion: networking.k8s.io/v1, kind: Ingress, META, spec: {defaultBackend: {service: {name: one, port: {number: 80}}}}}
- {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, META, spec: {podSelector: {}}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, META, spec: {SELECTOR}}`)

// The cluster has OpenShift's admission plugin, and GKE's rule about bindings.
func TestAStrictCluster(t *testing.T) {
	t.Parallel()
	w := world.Fresh(t, "OwnerReferencesPermissionEnforcement")
	s := w.Story(t)
	s.Apply(noBindingToEveryone)
	s.Eventually(func() error {
		if s.Kubectl("create", "clusterrolebinding", "all", "--clusterrole=view", "--group=system:authenticated", "--dry-run=server").Code == 0 {
			return errors.New("the cluster takes a binding to everyone")
		}
		return nil
	})
	out, err := w.Install(t.Context())
	s.Check(err)
	s.Contains(out, "only service accounts may read Keeper's settings")
	if before, _, _ := strings.Cut(out, "applied ClusterRole"); !strings.Contains(before, guard.BindingRef(guard.ConfinementName).String()) {
		t.Errorf("the rights came before their confinement:\n%s", out)
	}
	s.StartKeeper()

	s.Serve(s.Group(), "Widget")
	owner, claim, widget := s.Ref("ConfigMap", "owner"), s.Claim("data"), s.Ref("Widget."+s.Group(), "custom")
	s.Apply(bareObject(owner) + "---\n" + plainClaim(claim.Name) + "---\n" + bareObject(widget))
	for _, ref := range []object.Ref{claim, widget} {
		s.Own(owner, ref)
		s.On(ref, "annotate", object.KeepKey+"=true").OK()
	}
	s.Holds(object.Unmanaged, v1alpha1.StateGuarded, claim, widget)
	noted := s.Note(claim, widget)
	s.BeginDeletion(owner, metav1.DeletePropagationForeground)
	s.OwnedBy(claim)

	// The custom kind shows what the plugin does without the right, and that the manual's remedy works.
	s.Contains(s.NotReady(object.Unmanaged, "ObjectNotWritable"), widget.String()+" cannot be detached", "docs/install.md#openshift")
	s.Kubectl("create", "clusterrole", "keeper-detach", "--verb=delete", "--resource=widgets."+s.Group()).OK()
	s.Kubectl("create", "clusterrolebinding", "keeper-detach", "--clusterrole=keeper-detach", "--serviceaccount=keeper-system:keeper").OK()
	s.Gone(owner)
	noted.SurviveDetached()

	s.Apply(oneOfEachKind)
	s.Apply(bareObject(s.Ref("Widget."+s.Group(), "one")))
	keeperDeletesNothing(s)
}

// keeperDeletesNothing tries, with Keeper's token, each right to delete that the API server says it has.
func keeperDeletesNothing(s *world.Story) {
	s.Helper()
	kubeconfig, err := s.ServiceAccountKubeconfig(s.Context(), object.Namespace, "keeper")
	s.Check(err)
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	s.Check(err)
	config.QPS = -1
	keeper, err := client.New(config, client.Options{})
	s.Check(err)
	may := func(verb, group, resource, name string) bool {
		resource, subresource, _ := strings.Cut(resource, "/")
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Group: group, Resource: resource, Subresource: subresource, Name: name, Namespace: s.NS},
		}}
		s.Check(keeper.Create(s.Context(), review))
		return review.Status.Allowed
	}
	// Admission cannot refuse these deletions, so RBAC has to.
	for _, name := range []string{object.GuardName, guard.ConfinementName} {
		for _, resource := range []string{"validatingadmissionpolicies", "validatingadmissionpolicybindings"} {
			if may("delete", object.GuardPolicy.Group, resource, name) {
				s.Errorf("Keeper may delete %s/%s", resource, name)
			}
		}
	}
	_, lists, err := discovery.NewDiscoveryClientForConfigOrDie(s.Config).ServerGroupsAndResources()
	s.Check(err)
	var tried []string
	for _, list := range lists {
		for _, resource := range list.APIResources {
			kind := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)
			if may("deletecollection", kind.Group, resource.Name, "") {
				s.Errorf("Keeper may delete all %s at once", resource.Name)
			}
			if resource.Name == "retentions" || !may("delete", kind.Group, resource.Name, "") {
				continue
			}
			all := &unstructured.UnstructuredList{}
			all.SetGroupVersionKind(kind)
			s.Check(s.Client.List(s.Context(), all))
			unkept := slices.IndexFunc(all.Items, func(u unstructured.Unstructured) bool { return u.GetAnnotations()[object.KeepKey] == "" })
			if unkept < 0 {
				s.Fatalf("Keeper may delete %s, and the story has none to try that on", resource.Name)
			}
			s.Contains(fmt.Sprint(keeper.Delete(s.Context(), &all.Items[unkept])), "Keeper may delete only Helm's release records")
			tried = append(tried, resource.Name)
		}
	}
	s.Contains(strings.Join(tried, " "), "persistentvolumeclaims", "widgets")
}
