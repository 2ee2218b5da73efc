package core_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
)

// A scene is release shop/db, which lists a claim and a Secret, as a list of changes to that.
type change func(*scene)

type scene struct {
	*core.Snapshot
	live map[core.Ref]*metav1.ObjectMeta
}

var (
	now       = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	claim     = core.NewRef(core.ClaimKind, "shop", "data")
	secret    = core.NewRef(core.SecretKind, "shop", "auth")
	namespace = core.NewRef(core.NamespaceKind, "", "shop")
	crd       = core.NewRef(core.CRDKind, "", "widgets.example.com")
	owner     = core.NewRef(schema.GroupKind{Group: "example.com", Kind: "Database"}, "shop", "db")
)

func snapshot(changes ...change) *core.Snapshot {
	s := &scene{live: map[core.Ref]*metav1.ObjectMeta{}, Snapshot: &core.Snapshot{
		Key: core.ReleaseKey{Namespace: "shop", Name: "db"}, Now: now, Parent: core.Parent{Tool: "Helm"},
		// Most scenes need the Secret as a neighbour that nothing keeps.
		Settings:  core.Settings{Dependencies: []core.Dependency{core.DependNamespace, core.DependCRD, core.DependVolume}},
		Sightings: map[core.Ref]core.Sighting{},
		Records: []core.Record{{
			Object:   &core.Object{Ref: core.NewRef(core.SecretKind, "shop", "record")},
			Revision: 1, Status: core.StatusDeployed, Content: &core.Content{Namespace: "shop"},
		}},
	}}
	for _, apply := range append([]change{listed(claim), listed(secret)}, changes...) {
		apply(s)
	}
	for ref, meta := range s.live {
		seen := s.Sightings[ref]
		if meta != nil && seen.Unreadable == "" {
			seen.Object = core.NewObject(ref.GroupKind(), meta)
		}
		s.Sightings[ref] = seen
	}
	return s.Snapshot
}

func defaults(s *scene) { s.Settings = core.Settings{} }

func exists(ref core.Ref) change {
	return func(s *scene) {
		s.live[ref] = &metav1.ObjectMeta{
			Namespace: ref.Namespace, Name: ref.Name, UID: types.UID(ref.Name), Annotations: map[string]string{}, Labels: map[string]string{},
		}
	}
}

func listed(ref core.Ref) change {
	return all(exists(ref), written("helm", ref, core.ReleaseNameKey, "db"), written("helm", ref, core.ReleaseNamespaceKey, "shop"),
		func(s *scene) {
			s.Head().Content.Documents = append(s.Head().Content.Documents, core.Document{Ref: ref})
		})
}

func all(changes ...change) change {
	return func(s *scene) {
		for _, apply := range changes {
			apply(s)
		}
	}
}

// written sets an annotation as a field manager.
func written(manager string, ref core.Ref, key, value string) change {
	return func(s *scene) {
		meta := s.live[ref]
		meta.Annotations[key] = value
		fields, _ := json.Marshal(map[string]any{"f:metadata": map[string]any{"f:annotations": map[string]any{"f:" + key: struct{}{}}}})
		meta.ManagedFields = append(meta.ManagedFields, metav1.ManagedFieldsEntry{Manager: manager, FieldsV1: metav1.NewFieldsV1(string(fields))})
	}
}

var userMark = v1alpha1.Mark{Key: core.KeepKey, Value: "true"}

func marked(ref core.Ref) change {
	return written("keeper-mark", ref, userMark.Key, userMark.Value)
}

func overruled(ref core.Ref) change { return written("kubectl-annotate", ref, core.KeepKey, "false") }

func chartKeeps(ref core.Ref) change {
	return all(written("helm", ref, core.PolicyKey, core.PolicyKeep), document(ref, func(d *core.Document) { d.Keep, d.Spared = true, true }))
}

func tagged(ref core.Ref, keptFor string) change {
	return func(s *scene) {
		written(core.TagManager, ref, core.TagAnnotation, ref.Kind+"/"+ref.Name)(s)
		written(core.TagManager, ref, core.PolicyKey, core.PolicyKeep)(s)
		s.live[ref].Labels[core.TagLabel] = "true"
		if keptFor != "" {
			written(core.TagManager, ref, core.KeptForKey, keptFor)(s)
		}
	}
}

func document(ref core.Ref, edit func(*core.Document)) change {
	return func(s *scene) {
		docs := s.Head().Content.Documents
		edit(&docs[slices.IndexFunc(docs, func(d core.Document) bool { return d.Ref == ref })])
	}
}

func sealed(ref core.Ref) change {
	return document(ref, func(d *core.Document) { d.Edit.Seal = core.SealEarly })
}

func remembered(edit func(*v1alpha1.RetentionSpec)) change {
	return func(s *scene) {
		if s.Retention == nil {
			s.Retention = &v1alpha1.Retention{}
		}
		edit(&s.Retention.Spec)
	}
}

func wished(ref core.Ref, marks []v1alpha1.Mark, causes ...v1alpha1.Cause) change {
	return remembered(func(spec *v1alpha1.RetentionSpec) {
		spec.Wishes = append(spec.Wishes, v1alpha1.Wish{ObjectReference: ref, UID: types.UID(ref.Name), Marks: marks, ByHand: len(marks) > 0, Causes: slices.Clone(causes)})
	})
}

// held is a marked claim once Keeper has done its part.
var held = all(marked(claim), tagged(claim, ""), sealed(claim), wished(claim, []v1alpha1.Mark{userMark}))

const policy = "KeepPolicy shop/claims"

// heldBy is the same for a claim that a policy has caused to be kept.
func heldBy(cause v1alpha1.Cause) change {
	cause.Reason, cause.Source = core.ReasonPolicy, policy
	return all(tagged(claim, policy), sealed(claim), wished(claim, nil, cause))
}

func policyAsks(s *scene) {
	rule, _ := core.NewRule(v1alpha1.KeepPolicySpec{Keep: []v1alpha1.ObjectSelector{{Name: claim.Name}}}, nil)
	rule.Reason, rule.Source = core.ReasonPolicy, policy
	s.Rules = append(s.Rules, rule)
}

func ago(d time.Duration) *metav1.Time { return &metav1.Time{Time: now.Add(-d)} }

func status(name string) change { return func(s *scene) { s.Head().Status = name } }

func absent(ref core.Ref) change { return func(s *scene) { s.live[ref] = nil } }

func unreadable(ref core.Ref) change {
	return func(s *scene) { s.Sightings[ref] = core.Sighting{Unreadable: "access is forbidden"} }
}

func unwritable(ref core.Ref) change {
	return func(s *scene) { s.Sightings[ref] = core.Sighting{Unwritable: "a webhook refuses"} }
}

func removed(s *scene) { s.Records = nil }

func parent(edit func(*core.Parent)) change { return func(s *scene) { edit(&s.Parent) } }

func checking(denial core.Denial) change {
	return parent(func(p *core.Parent) { p.ChecksRecord, p.Uninstall.Denial = true, denial })
}

func ownedBy(ref core.Ref) change {
	return func(s *scene) {
		s.live[claim].OwnerReferences = append(s.live[claim].OwnerReferences,
			metav1.OwnerReference{APIVersion: "example.com/v1", Kind: ref.Kind, Name: ref.Name, UID: types.UID(ref.Name)})
	}
}

// spell gives a plan as one line for each action.
func spell(s *core.Snapshot, plan core.Plan) []string {
	var lines []string
	for _, action := range plan.Actions {
		switch a := action.(type) {
		case core.Patch:
			lines = append(lines, fmt.Sprintf("%s %s", a.Purpose, a.Object.Ref.Name))
		case core.EditRecord:
			line := "record:"
			for i, edit := range a.Edits {
				if name := s.Head().Content.Documents[i].Ref.Name; edit.Release {
					line += " release " + name
				} else if edit.Seal != "" {
					line += " seal " + name
				}
			}
			if a.Disarm != (core.Disarm{}) {
				line += fmt.Sprintf(" disarm %+v", a.Disarm)
			}
			lines = append(lines, line)
		case core.Remember:
			wishes := map[string]bool{}
			for _, wish := range a.Spec.Wishes {
				lapsing := slices.ContainsFunc(wish.Causes, func(c v1alpha1.Cause) bool { return c.LapsingSince != nil })
				wishes[wish.Name+map[bool]string{true: "(lapsing)"}[lapsing]] = true
			}
			lines = append(lines, strings.TrimSpace("remember: "+strings.Join(slices.Sorted(maps.Keys(wishes)), " ")))
		default:
			lines = append(lines, strings.TrimPrefix(fmt.Sprintf("%T", a), "core."))
		}
	}
	return lines
}
