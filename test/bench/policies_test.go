package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/test/internal/world"
)

// manyPolicies are 100 ClusterKeepPolicies that reach the production Namespaces, each with a pattern for the names of claims.
func manyPolicies(s *world.Story) {
	s.Helper()
	var all []string
	for i := range 100 {
		all = append(all, fmt.Sprintf(`{apiVersion: keeper.dev/v1alpha1, kind: ClusterKeepPolicy, metadata: {name: policy-%d},
  spec: {namespaceSelector: {matchLabels: {environment: production}}, keep: [{kind: pvc, name: "db-%[1]d-*"}], reason: Production data}}`, i))
	}
	s.Apply(strings.Join(all, "\n---\n"))
	s.Kubectl("wait", "--for=condition=Ready", "clusterkeeppolicies", "--all", "--timeout=2m").OK()
}

// claim names a class that does not exist and a volume, so that the volume binder spends little on it.
func claim(namespace, name string) client.Object {
	return &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, StorageClassName: new("none"), VolumeName: "none",
		Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}}
}

func secret(namespace, name string) client.Object {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, StringData: map[string]string{"password": name}}
}

func account(namespace, name string) client.Object {
	return &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: name, Labels: map[string]string{object.ManagedByKey: "Helm"},
		Annotations: map[string]string{object.ReleaseNameKey: "app", object.ReleaseNamespaceKey: namespace},
	}}
}

// create makes so many objects in the story's namespace, named plain-0 and on.
func create(s *world.Story, count int, shape func(namespace, name string) client.Object) {
	s.Helper()
	group, ctx := errgroup.WithContext(s.Context())
	group.SetLimit(8)
	for i := range count {
		group.Go(func() error { return s.Client.Create(ctx, shape(s.NS, fmt.Sprint("plain-", i))) })
	}
	s.Check(group.Wait())
}

// measureDeletes takes turns between two like clusters, of which one has no Keeper, since over seconds a machine's speed
// drifts by more than the guard costs. The claims are in a Namespace that each policy reaches, and no name matches.
func measureDeletes(t *testing.T, r *report) {
	t.Helper()
	const each = 600
	kept, bare := installed(t, 0), world.Fresh(t).Story(t)
	kept.StartKeeper()
	kept.Kubectl("label", "namespace", kept.NS, "environment=production").OK()
	manyPolicies(kept)
	for _, c := range []struct {
		name  string
		shape func(namespace, name string) client.Object
		most  float64
	}{{"a kind that none names", account, 1.1}, {"a claim that none selects", claim, 2}} {
		create(kept, each, c.shape)
		create(bare, each, c.shape)
		kept.Check(kept.Controller.Rest(t.Context()))
		times := map[*world.Story][]time.Duration{}
		for i := range each {
			// The second of two turns meets what the first has set off in the other cluster, so they swap.
			for _, s := range [][]*world.Story{{kept, bare}, {bare, kept}}[i%2] {
				times[s] = append(times[s], timed(func() { s.Check(s.Client.Delete(s.Context(), c.shape(s.NS, fmt.Sprint("plain-", i)))) }))
			}
		}
		r.add(figure{"With 100 policies, DELETE of " + c.name + ", median", "the same with no Keeper", "ms", medianMillis(times[kept]), medianMillis(times[bare]), c.most})
	}
}

// applyAndAwait makes a KeepPolicy on one kind. It returns how long it takes until the API server refuses to delete the last object, and until the policy is Ready.
func applyAndAwait(s *world.Story, kind string, last client.Object) (enforced, ready time.Duration) {
	s.Helper()
	policy := &v1alpha1.KeepPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.NS, Name: "all"}, Spec: v1alpha1.KeepPolicySpec{Keep: []v1alpha1.ObjectSelector{{Kind: kind}}},
	}
	events := follow(s, &v1alpha1.KeepPolicyList{}, client.InNamespace(s.NS))
	defer events.Stop()
	began := time.Now()
	s.Check(s.Client.Create(s.Context(), policy))
	for event := range events.ResultChan() {
		conditions := event.Object.(*v1alpha1.KeepPolicy).Status.Conditions
		if enforced == 0 && apimeta.IsStatusConditionTrue(conditions, v1alpha1.EnforcedCondition) {
			enforced = time.Since(began)
			if err := s.Client.Delete(s.Context(), last, client.DryRunAll); !apierrors.IsForbidden(err) {
				s.Fatalf("the policy says that it is enforced, and a deletion ends in: %v", err)
			}
		}
		if apimeta.IsStatusConditionTrue(conditions, "Ready") {
			return enforced, time.Since(began)
		}
	}
	s.Fatal("the watch of policies has ended")
	return 0, 0
}

// measureEnforcement has all of a policy's objects in one namespace, and so under one Retention.
func measureEnforcement(t *testing.T, r *report, many int) {
	t.Helper()
	few := installed(t, 0)
	few.StartKeeper()
	for count, s := range []*world.Story{few, few.Beside("many")} {
		count = []int{10, many}[count]
		create(s, count, claim)
		s.Check(s.Controller.Rest(t.Context()))
		enforced, ready := applyAndAwait(s, "pvc", claim(s.NS, "plain-9"))
		fmt.Printf("A policy on %d claims is Ready after %.1f s.\n", count, ready.Seconds())
		r.add(figure{fmt.Sprintf("A policy on %d claims, until it says that it is enforced", count), "the target", "s", enforced.Seconds(), 3, 1})
	}
}

func measureSecrets(t *testing.T, r *report, count int) {
	t.Helper()
	s := installed(t, 0)
	create(s, count, secret)
	s.StartKeeper()
	_, ready := applyAndAwait(s, "secret", secret(s.NS, "plain-9"))
	fmt.Printf("A policy on %d Secrets is Ready after %.1f s.\n", count, ready.Seconds())
	s.Check(s.Controller.Rest(t.Context()))
	r.add(figure{fmt.Sprintf("Peak memory with a policy on %d Secrets", count), "the pod's limit", "MiB", peak(s, s.Controller.Process), 1024, 1})
}

// measureMemoryWithPolicies compares two starts on a cluster whose keeps hold already, and then removes the policies.
func measureMemoryWithPolicies(s *world.Story, r *report, releases int) {
	s.Helper()
	restart := func() float64 {
		s.Check(s.Controller.Stop())
		s.StartKeeper()
		s.Check(s.Controller.Rest(s.Context()))
		return peak(s, s.Controller.Process)
	}
	without := restart()
	manyPolicies(s)
	r.add(figure{fmt.Sprintf("Peak memory, %d releases and 100 policies", releases), "the same with no policy", "MiB", restart(), without, 1.1})
	s.Kubectl("delete", "clusterkeeppolicies", "--all").OK()
	s.Gone(guard.PolicyRef(guard.ClusterRulesName))
	restart()
}
