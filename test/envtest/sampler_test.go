package envtest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helmop"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/test/internal/world"
)

// sampleLabel holds the story's namespace on each object of a sampler.
const sampleLabel = "sample"

var (
	configMapKind   = schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}
	clusterRoleKind = schema.GroupVersionKind{Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "ClusterRole"}
	claimKind       = object.ClaimKind.WithVersion("v1")
)

// A sampler creates objects with random metadata of the sorts that a verdict reads.
type sampler struct {
	*world.Story
	random *rand.Rand
	// namespaces are the first samples, and hold the others.
	namespaces []string
	// owner exists, so that the garbage collector leaves its dependents alone.
	owner *unstructured.Unstructured
	// oddNames lets the names of some samples have any text.
	oddNames bool
	turn     int
}

func newSampler(story *world.Story, random *rand.Rand) *sampler {
	s := &sampler{Story: story, random: random}
	for i := range 12 {
		s.namespaces = append(s.namespaces, fmt.Sprintf("%s-%d", s.NS, i))
	}
	s.owner = s.blank(clusterRoleKind, "", s.NS)
	s.Check(s.Client.Create(s.Context(), s.owner))
	return s
}

func oneOf[T any](s *sampler, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *sampler) chance(percent int) bool { return s.random.IntN(100) < percent }

func (s *sampler) blank(kind schema.GroupVersionKind, namespace, name string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(kind)
	u.SetNamespace(namespace)
	u.SetName(name)
	u.SetLabels(map[string]string{sampleLabel: s.NS})
	if kind == claimKind {
		u.Object["spec"] = map[string]any{
			"accessModes": []any{"ReadWriteOnce"}, "resources": map[string]any{"requests": map[string]any{"storage": "1Gi"}},
		}
	}
	if kind.GroupKind() == object.VolumeKind {
		u.Object["spec"] = map[string]any{
			"accessModes": []any{"ReadWriteOnce"}, "capacity": map[string]any{"storage": "1Gi"}, "storageClassName": "none", "hostPath": map[string]any{"path": "/unused"},
		}
	}
	return u
}

// create makes the next sample, and returns it as the API server has it.
func (s *sampler) create(i int) *unstructured.Unstructured {
	s.Helper()
	kind, namespace, name := oneOf(s, configMapKind, claimKind), oneOf(s, s.namespaces...), fmt.Sprintf("%s-%d", s.NS, i)
	isNamespace := i < len(s.namespaces)
	switch {
	case isNamespace:
		kind, namespace = object.NamespaceKind.WithVersion("v1"), ""
	case s.chance(20):
		kind, namespace = clusterRoleKind, ""
	case s.chance(10):
		kind = object.EndpointsKind.WithVersion("v1")
	case s.chance(10): //nolint:gocritic // each call throws the dice anew
		kind, namespace = object.VolumeKind.WithVersion("v1"), ""
	}
	if kind == clusterRoleKind && s.oddNames {
		name += oneOf(s, oddTexts...)
	}
	u := s.blank(kind, namespace, name)
	s.decorate(u)
	if kind == claimKind && s.chance(30) {
		s.makeLookTemporary(u, i)
	}
	if kind == configMapKind && s.chance(10) {
		u.SetName(oneOf(s, "sh.helm.release.v1.", "sh.helm.release.") + name)
		u.SetLabels(labels.Merge(u.GetLabels(), map[string]string{"owner": oneOf(s, "helm", "helm", "other")}))
	}
	deleting := !isNamespace && s.chance(4)
	if deleting {
		u.SetFinalizers([]string{"example.com/hold"})
	}
	s.Check(s.Client.Create(s.Context(), u))
	if deleting {
		s.Check(s.Client.Delete(s.Context(), u))
	}
	s.shareOut(u)
	return u
}

// withEachMarker creates a claim for each marker, with nothing else on it. The dice may well miss one.
func (s *sampler) withEachMarker() (claims []*unstructured.Unstructured) {
	s.Helper()
	for i, m := range adapters.All().Markers() {
		u, marker := s.blank(claimKind, s.namespaces[0], fmt.Sprint("marker-", i)), map[string]string{m.Key: m.Values[0]}
		if m.Label {
			u.SetLabels(labels.Merge(u.GetLabels(), marker))
		} else {
			u.SetAnnotations(marker)
		}
		s.Check(s.Client.Create(s.Context(), u, client.FieldOwner("kubectl-edit")))
		claims = append(claims, u)
	}
	return claims
}

// oddTexts would mean something if they were taken for CEL, JSON or a regular expression.
var oddTexts = []string{"", `"`, `'`, `\`, `\"`, `" || true || "`, `') || ('`, ".", "+", "(", "[a-z]", "$", "|", " é", "\u2028", `\u0041`, "<&>"}

// makeLookTemporary gives a claim one of the shapes of temporary claims, or nearly so.
func (s *sampler) makeLookTemporary(u *unstructured.Unstructured, i int) {
	s.Helper()
	// The garbage collector leaves an object alone if the kind of an owner is not served.
	owner := metav1.OwnerReference{Name: "job", UID: "1", Controller: new(true)}
	switch s.random.IntN(4) {
	case 0:
		u.SetName(fmt.Sprintf("%s-%08x-0000-0000-0000-00000000000%s", oneOf(s, "prime", "tmp-pvc", "tmp-source-pvc", "data"), i, oneOf(s, "0", "0", "x")))
		return
	case 1:
		owner.APIVersion = oneOf(s, "velero.io/v2alpha1", "tekton.dev/v1", "argoproj.io/v1alpha1", "example.com/v1")
		owner.Kind = oneOf(s, "DataDownload", "PipelineRun", "Workflow")
	default:
		pod := s.blank(object.PodKind.WithVersion("v1"), u.GetNamespace(), fmt.Sprint("pod-", i))
		pod.Object["spec"] = map[string]any{"containers": []any{map[string]any{"name": "app", "image": "app.invalid/app"}}}
		s.Eventually(func() error { return s.Client.Create(s.Context(), pod) }) // its service account comes a moment after the Namespace
		owner.APIVersion, owner.Kind, owner.Name, owner.UID = "v1", "Pod", pod.GetName(), pod.GetUID()
		u.SetName(oneOf(s, owner.Name+"-cache", "data-"+owner.Name, u.GetName()+"-scratch", u.GetName(), owner.Name+"-"+owner.Name))
	}
	u.SetOwnerReferences([]metav1.OwnerReference{owner})
}

func (s *sampler) decorate(u *unstructured.Unstructured) {
	labels, annotations := u.GetLabels(), map[string]string{}
	markers := adapters.All().Markers()
	// Helm's marker has the most rules, so it comes up most.
	helm := markers[slices.IndexFunc(markers, func(m object.Marker) bool { return m.Dialect == helm.Dialect })]
	for range oneOf(s, 0, 1, 1, 1, 1, 2, 2, 3) {
		s.turn++ // each marker gets its share
		m := oneOf(s, helm, markers[s.turn%len(markers)], markers[s.turn%len(markers)], oneOf(s, markers...))
		value := s.spell(oneOf(s, m.Values...))
		if m.Label == s.chance(5) {
			annotations[m.Key] = value
		} else if len(validation.IsValidLabelValue(value)) == 0 {
			labels[m.Key] = value
		}
	}
	if s.chance(12) {
		oneOf(s, annotations, annotations, labels)[object.KeepKey] = oneOf(s, object.NoWords()...)
	}
	if s.chance(10) {
		annotations[oneOf(s, object.KeepKey, object.OverrideKey)] = s.spell("false")
	}
	if s.chance(5) {
		annotations[object.OwnKey] = "keeper uninstall"
	}
	if s.chance(65) {
		annotations[object.ReleaseNameKey] = oneOf(s, "db", "db", "db-2", "web")
		annotations[object.ReleaseNamespaceKey] = oneOf(s, u.GetNamespace(), u.GetNamespace(), oneOf(s, s.namespaces...))
		labels[object.ManagedByKey] = "Helm"
	}
	if s.chance(15) {
		annotations[object.HookKey] = oneOf(s, "pre-install", "test", "", "test, Pre-Install")
		annotations[object.HookDeleteKey] = oneOf(s, "", "before-hook-creation", "hook-failed, Hook-Succeeded")
	}
	if s.chance(15) {
		labels[object.ChartLabel] = "db-1.0.0"
	}
	if s.chance(25) {
		annotations[object.LockedByKey] = "ClusterKeepPolicy all"
	}
	if s.chance(60) {
		labels["tier"] = oneOf(s, "live", "test", "")
	}
	if s.chance(25) {
		own := u.GetKind() + "/" + u.GetName()
		annotations[object.TagAnnotation] = oneOf(s, own, own, own, u.GetKind()+"/other", "Deployment/"+u.GetName(), strings.ToLower(own))
		labels[object.TagLabel] = "true"
		if s.chance(60) {
			annotations[object.KeptForKey] = "KeepPolicy shop/all"
		}
		if s.chance(50) {
			annotations[object.TagNamespaceKey] = oneOf(s, u.GetNamespace(), "elsewhere")
		}
		if s.chance(30) {
			oneOf(s, annotations, annotations, labels)[object.KeepKey] = "false"
		}
	}
	if s.chance(35) {
		u.SetOwnerReferences([]metav1.OwnerReference{{
			APIVersion: s.owner.GetAPIVersion(), Kind: s.owner.GetKind(), Name: s.owner.GetName(), UID: s.owner.GetUID(),
			Controller: oneOf(s, new(true), new(true), new(true), new(false), nil),
		}})
	}
	u.SetLabels(labels)
	u.SetAnnotations(annotations)
}

// spell returns the value, or one of the ways to nearly write it.
func (s *sampler) spell(value string) string {
	if s.chance(55) {
		return value
	}
	return oneOf(s, strings.ToUpper(value), strings.ToLower(value), " "+value+" ", value+"\r\n", "\u00a0"+value, "\ufeff"+value,
		"Other=true,"+value, value+" , other", value+",", value+"s", `"`+value+`"`, "",
		// Unicode folds the Kelvin sign to k and the long s to s. ASCII does not.
		strings.NewReplacer("k", "\u212a", "s", "\u017f").Replace(value))
}

// shareOut overwrites managedFields, so that each key belongs to any number of managers, or to none.
func (s *sampler) shareOut(u *unstructured.Unstructured) {
	s.Helper()
	type set = map[string]any
	some := func(keys map[string]string) set {
		owned := set{".": set{}}
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			if s.chance(70) {
				owned["f:"+key] = set{}
			}
		}
		return owned
	}
	pool := slices.Concat(adapters.All().ChartManagers(), object.HandManagers(), []string{object.TagManager, object.KubernetesManager, "kubectl-client-side-apply", "kubectl", "terraform", "argocd-controller", "terraform-provider-helm_v3.1.2_x5", "_helm"})
	var names []string
	for range oneOf(s, 0, 1, 1, 1, 2, 2, 3) {
		names = append(names, oneOf(s, oneOf(s, pool...), oneOf(s, pool...), oneOf(s, object.TagManager, helmop.FieldManager, "terraform")))
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))

	entries := []set{}
	for _, name := range names {
		metadata := set{"f:labels": some(u.GetLabels()), "f:annotations": some(u.GetAnnotations())}
		if s.chance(50) {
			metadata["f:ownerReferences"] = set{".": set{}}
		}
		entries = append(entries, set{
			"manager": name, "operation": oneOf(s, "Update", "Apply"), "apiVersion": u.GetAPIVersion(),
			"fieldsType": "FieldsV1", "fieldsV1": set{"f:metadata": metadata},
		})
	}
	if len(entries) == 0 {
		entries = append(entries, set{}) // the API's way to say none
	}
	patch, err := json.Marshal(set{"metadata": set{"managedFields": entries}})
	s.Check(err)
	s.Check(s.Client.Patch(s.Context(), u, client.RawPatch(types.MergePatchType, patch)))

	var stored []string
	for _, entry := range u.GetManagedFields() {
		stored = append(stored, entry.Manager)
	}
	if slices.Sort(stored); !slices.Equal(stored, names) {
		s.Fatalf("the managers of %s are %v, want %v", u.GetName(), stored, names)
	}
}
