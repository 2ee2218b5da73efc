package memory_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// ownership lists each label and annotation, with its value and its field managers, and who has set owner references.
func (s story) ownership(object string) (lines []string) {
	o := s.Metadata(object)
	managers := map[string][]string{}
	for _, entry := range o.ManagedFields {
		var tree map[string]map[string]map[string]any
		_ = json.Unmarshal(entry.FieldsV1.GetRawBytes(), &tree) // the API server has made it
		for section, keys := range tree["f:metadata"] {
			for key := range keys {
				if section == "f:ownerReferences" && key != "." {
					lines = append(lines, "an owner by "+entry.Manager)
				}
				managers[section+key] = append(managers[section+key], entry.Manager+"/"+string(entry.Operation))
			}
		}
	}
	for section, values := range map[string]map[string]string{"labels": o.Labels, "annotations": o.Annotations} {
		for key, value := range values {
			by := slices.Sorted(slices.Values(managers["f:"+section+"f:"+key]))
			lines = append(lines, fmt.Sprintf("%s %s=%s by %s", section, key, value, strings.Join(by, ", ")))
		}
	}
	slices.Sort(lines)
	return lines
}

func (s story) apply(force bool, metadata string) error {
	data := `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", ` + metadata + `}}`
	return errorOf(s.API.Patch(s.Context(), s.Address("configmap/a"), types.ApplyPatchType, []byte(data), metav1.PatchOptions{FieldManager: "tool", Force: &force}))
}

func TestAKeyBelongsToWhoeverLastChangedIt(t *testing.T) {
	onBoth(t, func(s story) {
		s.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {tier: db}, annotations: {same: one, changed: one, removed: one}}}")
		s.Annotate("configmap/a", "same=one", "changed=two", "removed-", "added=one")
		s.configMaps("owner")
		s.Own("configmap/owner", "configmap/a")
		s.Equal("the ownership", []string{
			"an owner by operator",
			"annotations added=one by kubectl-annotate/Update",
			"annotations changed=two by kubectl-annotate/Update",
			"annotations same=one by kubectl-create/Update",
			"labels tier=db by kubectl-create/Update",
		}, s.ownership("configmap/a"))
	})
}

func TestAnApplySharesOverwritesAndGivesUp(t *testing.T) {
	onBoth(t, func(s story) {
		s.fails("an apply with a UID, of no object", metav1.StatusReasonConflict, s.apply(true, `"uid": "other"`))
		s.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {shared: one, contested: one}}}")
		const wanted = `"annotations": {"shared": "one", "contested": "two", "own": "one"}`
		s.fails("an apply without force", metav1.StatusReasonConflict, s.apply(false, wanted))
		s.fails("an apply of another version", metav1.StatusReasonConflict, s.apply(true, `"resourceVersion": "1"`))
		s.Check(s.apply(true, wanted))
		s.Equal("after a forced apply", []string{
			"annotations contested=two by tool/Apply",
			"annotations own=one by tool/Apply",
			"annotations shared=one by kubectl-create/Update, tool/Apply",
		}, s.ownership("configmap/a"))
		s.Check(s.apply(true, `"labels": {"tier": "db"}`))
		s.Equal("after an apply without them", []string{"annotations shared=one by kubectl-create/Update", "labels tier=db by tool/Apply"}, s.ownership("configmap/a"))
	})
}

// This is how kustomize-controller removes what kubectl wrote.
func TestAClientCanRewriteTheManagers(t *testing.T) {
	onBoth(t, func(s story) {
		s.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {tier: db}}}")
		s.Annotate("configmap/a", "mark=one")
		s.TakeOver("configmap/a", "kubectl-annotate", "tool")
		s.Equal("the ownership", []string{"labels tier=db by kubectl-create/Update"}, s.ownership("configmap/a"))
	})
}

func TestRandomWritesLeaveTheSameManagersOnBothServers(t *testing.T) {
	t.Parallel()
	stories, random := []story{inMemory(t), onRealServer(t)}, rand.New(rand.NewPCG(1, 2))
	for _, s := range stories {
		// An object with no manager at all would get none from later updates.
		s.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {some: data}}")
	}
	for step := range 150 {
		values := map[string]map[string]any{"labels": {}, "annotations": {}}
		how, manager, force := random.IntN(5), fmt.Sprint("manager", random.IntN(3)), random.IntN(3) > 0
		for _, section := range []string{"labels", "annotations"} {
			for _, key := range []string{"a", "b", "c"} {
				if n := random.IntN(6); n < 2 {
					values[section][key] = fmt.Sprint("v", n)
				} else if n == 2 && how < 2 {
					values[section][key] = nil
				}
			}
			// To apply an empty map is to own the map itself, which the server in memory does not model.
			if len(values[section]) == 0 {
				delete(values, section)
			}
		}
		var states [2]string
		for i, s := range stories {
			err := s.write(how, manager, force, values)
			states[i] = fmt.Sprint(err == nil, s.ownership("configmap/a"))
		}
		if states[0] != states[1] {
			t.Fatalf("step %d, a write of sort %d of %v by %s:\nin memory: %s\nreal:      %s", step, how, values, manager, states[0], states[1])
		}
	}
}

// write is a merge patch for 0 and 1, an apply for 2 and 3, and else an update.
func (s story) write(how int, manager string, force bool, values map[string]map[string]any) error {
	metadata := map[string]any{"name": "a"}
	for section, keys := range values {
		metadata[section] = keys
	}
	u := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}}
	data, err := u.MarshalJSON()
	s.Check(err)
	at, options := s.Address("configmap/a"), metav1.PatchOptions{FieldManager: manager}
	switch how {
	case 0, 1:
		return errorOf(s.API.Patch(s.Context(), at, types.MergePatchType, data, options))
	case 2, 3:
		options.Force = &force
		return errorOf(s.API.Patch(s.Context(), at, types.ApplyPatchType, data, options))
	}
	u.Object["data"] = map[string]any{"some": "data"}
	return errorOf(s.API.Update(s.Context(), at, u, manager))
}
