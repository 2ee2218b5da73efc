package plan_test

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

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/plan"
)

// A scene is release shop/db, which lists a claim and a Secret, as a list of changes to that.
type change func(*scene)

type scene struct {
	*helm.Release
	live map[object.Ref]*metav1.ObjectMeta
}

var (
	now       = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	claim     = object.NewRef(object.ClaimKind, "shop", "data")
	secret    = object.NewRef(object.SecretKind, "shop", "auth")
	namespace = object.NewRef(object.NamespaceKind, "", "shop")
	crd       = object.NewRef(object.CRDKind, "", "widgets.example.com")
	owner     = object.NewRef(schema.GroupKind{Group: "example.com", Kind: "Database"}, "shop", "db")
)

func snapshot(changes ...change) *app.Snapshot {
	s := &scene{live: map[object.Ref]*metav1.ObjectMeta{}, Release: &helm.Release{
		Snapshot: &app.Snapshot{
			Key: object.AppKey{Namespace: "shop", Name: "db"}, Now: now,
			// Most scenes need the Secret as a neighbour that nothing keeps.
			Settings: object.Settings{Dependencies: []object.Dependency{object.DependNamespace, object.DependCRD, object.DependVolume}},
			Objects:  map[object.Ref]app.Lookup{}, Refused: map[object.Ref]string{},
		},
		Parent: helm.Parent{Parent: app.Parent{Tool: "Helm"}, Uninstall: helm.Uninstall{Denial: helm.DenialFinish}},
		Records: []helm.Record{{
			Object:   &object.Object{Ref: object.NewRef(object.SecretKind, "shop", "record")},
			Revision: 1, Status: record.StatusDeployed, Content: &helm.Content{Namespace: "shop"},
		}},
	}}
	for _, apply := range append([]change{listed(claim), listed(secret)}, changes...) {
		apply(s)
	}
	for ref, meta := range s.live {
		seen := s.Objects[ref]
		if meta != nil && seen.Unreadable == "" {
			seen.Object = adapters.All().Digest(ref.GroupKind(), meta)
		}
		s.Objects[ref] = seen
	}
	s.App = s.AsApp()
	return s.Snapshot
}

func defaults(s *scene) { s.Settings = object.Settings{} }

func exists(ref object.Ref) change {
	return func(s *scene) {
		s.live[ref] = &metav1.ObjectMeta{
			Namespace: ref.Namespace, Name: ref.Name, UID: types.UID(ref.Name), Annotations: map[string]string{}, Labels: map[string]string{},
		}
	}
}

func listed(ref object.Ref) change {
	return all(exists(ref), written("helm", ref, object.ReleaseNameKey, "db"), written("helm", ref, object.ReleaseNamespaceKey, "shop"),
		func(s *scene) {
			s.Head().Content.Documents = append(s.Head().Content.Documents, manifest.Document{Ref: ref})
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
func written(manager string, ref object.Ref, key, value string) change {
	return func(s *scene) {
		meta := s.live[ref]
		meta.Annotations[key] = value
		fields, _ := json.Marshal(map[string]any{"f:metadata": map[string]any{"f:annotations": map[string]any{"f:" + key: struct{}{}}}})
		meta.ManagedFields = append(meta.ManagedFields, metav1.ManagedFieldsEntry{Manager: manager, FieldsV1: metav1.NewFieldsV1(string(fields))})
	}
}

var userMark = v1alpha1.Mark{Key: object.KeepKey, Value: "true"}

func marked(ref object.Ref) change {
	return written("keeper-mark", ref, userMark.Key, userMark.Value)
}

func overruled(ref object.Ref) change {
	return written("kubectl-annotate", ref, object.KeepKey, "false")
}

func chartKeeps(ref object.Ref) change {
	return all(written("helm", ref, object.PolicyKey, object.PolicyKeep), document(ref, func(d *manifest.Document) { d.Keep, d.Spared = true, true }))
}

func tagged(ref object.Ref, keptFor string) change {
	return func(s *scene) {
		written(object.TagManager, ref, object.TagAnnotation, ref.Kind+"/"+ref.Name)(s)
		written(object.TagManager, ref, object.PolicyKey, object.PolicyKeep)(s)
		s.live[ref].Labels[object.TagLabel] = "true"
		if keptFor != "" {
			written(object.TagManager, ref, object.KeptForKey, keptFor)(s)
			if ref.Namespace != "" {
				written(object.TagManager, ref, object.TagNamespaceKey, ref.Namespace)(s)
			}
		}
	}
}

func document(ref object.Ref, edit func(*manifest.Document)) change {
	return func(s *scene) {
		docs := s.Head().Content.Documents
		edit(&docs[slices.IndexFunc(docs, func(d manifest.Document) bool { return d.Ref == ref })])
	}
}

func sealed(ref object.Ref) change {
	return document(ref, func(d *manifest.Document) { d.Edit.Seal = manifest.SealEarly })
}

func remembered(edit func(*v1alpha1.RetentionSpec)) change {
	return func(s *scene) {
		if s.Retention == nil {
			s.Retention = &v1alpha1.Retention{}
		}
		edit(&s.Retention.Spec)
	}
}

func inRetention(ref object.Ref, marks []v1alpha1.Mark, causes ...v1alpha1.Cause) change {
	return remembered(func(spec *v1alpha1.RetentionSpec) {
		spec.Kept = append(spec.Kept, v1alpha1.RememberedKeep{ObjectReference: ref, UID: types.UID(ref.Name), Marks: marks, ByHand: len(marks) > 0, Causes: slices.Clone(causes)})
	})
}

// held is a marked claim once Keeper has done its part.
var held = all(marked(claim), tagged(claim, ""), sealed(claim), inRetention(claim, []v1alpha1.Mark{userMark}))

const policy = "KeepPolicy shop/claims"

// heldBy is the same for a claim that a policy has caused to be kept.
func heldBy(cause v1alpha1.Cause) change {
	cause.Reason, cause.Source = app.ReasonPolicy, policy
	return all(tagged(claim, policy), sealed(claim), inRetention(claim, nil, cause))
}

func policyAsks(s *scene) {
	rule, _ := app.NewRule(v1alpha1.KeepPolicySpec{Keep: []v1alpha1.ObjectSelector{{Name: claim.Name}}}, nil)
	rule.Reason, rule.Source = app.ReasonPolicy, policy
	s.Rules = append(s.Rules, rule)
}

func ago(d time.Duration) *metav1.Time { return &metav1.Time{Time: now.Add(-d)} }

func status(name string) change { return func(s *scene) { s.Head().Status = name } }

func absent(ref object.Ref) change { return func(s *scene) { s.live[ref] = nil } }

func unreadable(ref object.Ref) change {
	return func(s *scene) { s.Objects[ref] = app.Lookup{Unreadable: "access is forbidden"} }
}

func unwritable(ref object.Ref) change {
	return func(s *scene) { s.Refused[ref] = "a webhook refuses" }
}

func removed(s *scene) { s.Records = nil }

func parent(edit func(*helm.Parent)) change { return func(s *scene) { edit(&s.Parent) } }

func checking(denial helm.Denial) change {
	return parent(func(p *helm.Parent) { p.ChecksRecord, p.Uninstall.Denial = true, denial })
}

func ownedBy(ref object.Ref) change {
	return func(s *scene) {
		s.live[claim].OwnerReferences = append(s.live[claim].OwnerReferences,
			metav1.OwnerReference{APIVersion: "example.com/v1", Kind: ref.Kind, Name: ref.Name, UID: types.UID(ref.Name)})
	}
}

// spell gives a plan as one line for each action.
func spell(s *app.Snapshot, planned plan.Plan) []string {
	var lines []string
	for _, action := range planned.Actions {
		switch a := action.(type) {
		case object.Patch:
			lines = append(lines, fmt.Sprintf("%s %s", a.Purpose, a.Object.Ref.Name))
		case helm.EditRecord:
			line := "record:"
			for i, edit := range a.Edits {
				if name := s.Content().Entries[i].Ref.Name; edit.Unkeep {
					line += " release " + name
				} else if edit.Seal != "" {
					line += " seal " + name
				}
			}
			if a.Disarm != (record.Disarm{}) {
				line += fmt.Sprintf(" disarm %+v", a.Disarm)
			}
			lines = append(lines, line)
		case plan.Remember:
			names := map[string]bool{}
			for _, kept := range a.Spec.Kept {
				lapsing := slices.ContainsFunc(kept.Causes, func(c v1alpha1.Cause) bool { return c.LapsingSince != nil })
				names[kept.Name+map[bool]string{true: "(lapsing)"}[lapsing]] = true
			}
			lines = append(lines, strings.TrimSpace("remember: "+strings.Join(slices.Sorted(maps.Keys(names)), " ")))
		default:
			lines = append(lines, strings.TrimPrefix(fmt.Sprintf("%T", a), "helm."))
		}
	}
	return lines
}
