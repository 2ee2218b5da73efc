package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/runtime/conditions"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/test/internal/world"
)

// certainty is what the model knows. Until Keeper has caught up, a change may or may not have taken effect.
type certainty int

const (
	no certainty = iota
	maybe
	yes
)

// modelled is what the model knows of one of the chart's objects.
type modelled struct {
	kind, name string
	// uid is empty while the object does not exist.
	uid              types.UID
	listed, selected bool
	// byClaim is the keep that the claim brings to the release's Secret.
	byMark, byPolicy, byClaim certainty
	// olderThanPolicy is true if the release has listed the object since before the policy's last edit.
	olderThanPolicy bool
	// overtaken is true if a step may have ended its keep or replaced its seal, and the Retention may not have heard yet.
	overtaken bool
	// remarked is true if its mark came back before Keeper had caught up with its removal.
	remarked bool
	// onceSelected is true while a rule that names it may be in force, which is for a moment after its policy has changed.
	onceSelected bool
	// ruleWritten is true if the policy has been Ready since it last came to name it, so that no such rule is still on its way.
	ruleWritten bool
}

func (o *modelled) kept() certainty { return max(o.byMark, o.byPolicy, o.byClaim) }

func (o *modelled) allowForAnOldRule() {
	if o.onceSelected && o.uid != "" {
		o.byPolicy = max(o.byPolicy, maybe)
	}
}

// forgetOldRules ends that allowance for each object whose rule the API server has had, and no longer has.
func (m *model) forgetOldRules(ctx context.Context) error {
	waiting := slices.DeleteFunc(slices.Clone(m.objects), func(o *modelled) bool { return !o.onceSelected || o.selected || !o.ruleWritten })
	if len(waiting) == 0 {
		return nil
	}
	var written map[string]string
	if compiled, err := m.admission.Get(ctx, guard.PolicyRef(guard.NamespaceRulesName)); err == nil {
		written = compiled.Annotations
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	if inForce, err := guard.Probe(ctx, m.admission, guard.NamespaceRulesName); err != nil || inForce != written[guard.RevisionKey] {
		return err
	}
	rules := guard.DecodeRules(written[guard.ContentKey])
	for _, o := range waiting {
		o.onceSelected = slices.ContainsFunc(rules, func(rule *guard.Rule) bool {
			return rule.Namespace == m.namespace && rule.Matches(object.Ref{Kind: o.kind, Namespace: m.namespace, Name: o.name}, nil)
		})
	}
	return nil
}

// model is one release, and what Keeper has promised about it.
type model struct {
	*soak
	helm      *sdk
	namespace string
	objects   []*modelled
	// secret and claim are two of the objects.
	secret, claim *modelled
	// statuses is what Helm last wrote of each revision. It is empty while the release is not installed.
	statuses map[int]string
	// done names the steps so far.
	done []string
}

func (m *model) installed() bool { return len(m.statuses) > 0 }

func (m *model) stub(o *modelled) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: o.kind}, ObjectMeta: metav1.ObjectMeta{Namespace: m.namespace, Name: o.name},
	}
}

// get returns nil if there is no such object.
func (m *model) get(ctx context.Context, kind, namespace, name string) (*metav1.PartialObjectMetadata, error) {
	live := &metav1.PartialObjectMetadata{}
	live.SetGroupVersionKind(schema.GroupVersionKind{Version: "v1", Kind: kind})
	err := m.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, live)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return live, err
}

// getOnceDeleted is get, but waits for the end of a deletion that has begun. A claim has a finalizer, which Kubernetes takes a moment to remove.
func (m *model) getOnceDeleted(ctx context.Context, o *modelled) (live *metav1.PartialObjectMetadata, err error) {
	err = world.Poll(ctx, func() error {
		if live, err = m.get(ctx, o.kind, m.namespace, o.name); live != nil && live.DeletionTimestamp != nil {
			return fmt.Errorf("%s is being deleted", o.name)
		}
		return err
	})
	return live, err
}

// followClaim takes in that the Secret's keep may come or go with the claim's.
func (m *model) followClaim() {
	switch secret := m.secret; {
	case secret.uid == "":
	case m.claim.kept() == yes:
		secret.byClaim = max(secret.byClaim, maybe)
	case m.claim.kept() == maybe, secret.byClaim == yes:
		secret.byClaim = maybe
	}
}

// observe checks the first promise after a step, and takes in which objects have come and gone.
func (m *model) observe(ctx context.Context) error {
	for _, o := range m.objects {
		live, err := m.getOnceDeleted(ctx, o)
		if err != nil {
			return err
		}
		var uid types.UID
		if live != nil {
			uid = live.UID
		}
		if uid != o.uid {
			if o.kept() == yes {
				return fmt.Errorf("the kept object %s is lost", o.name)
			}
			o.uid, o.byMark, o.byPolicy, o.byClaim, o.olderThanPolicy = uid, no, no, no, false
			o.allowForAnOldRule()
		}
		o.olderThanPolicy = o.olderThanPolicy && o.listed
		// A policy also starts to keep what a removed release has left, but only an installed release loses a keep.
		if starts, ends := o.selected && o.byPolicy == no, m.installed() && !o.selected && o.byPolicy == yes; o.uid != "" && (starts || ends) {
			o.byPolicy = maybe
		}
	}
	m.followClaim()
	return nil
}

// readHistory takes in what Helm has just written.
func (m *model) readHistory() error {
	revisions, err := m.helm.history()
	m.statuses = map[int]string{}
	for number, r := range revisions {
		m.statuses[number] = r.Info.Status.String() + fmt.Sprint(r.Config)
	}
	for _, o := range m.objects {
		head := revisions[len(revisions)]
		o.listed = head != nil && (o.name != "c" || head.Config["drop"] != true)
	}
	return err
}

// settle waits until Keeper has caught up, and checks that it has done exactly what was asked.
func (m *model) settle(ctx context.Context) error {
	m.spoiler.Heal(m.namespace)
	for _, o := range m.objects {
		// A wait shows that a keep has come or gone, but not that one has gone and come again.
		o.overtaken = o.overtaken && o.byPolicy == maybe
		if o.byMark == maybe {
			o.byMark = no
		}
		if m.installed() && !o.selected {
			o.byPolicy = no
		} else if o.listed && o.uid != "" {
			o.byPolicy = yes
		}
	}
	if m.claim.kept() == no {
		m.secret.byClaim = no
	} else if m.claim.kept() == yes && m.claim.listed && m.secret.uid != "" {
		m.secret.byClaim = yes
	}
	return world.Poll(ctx, func() error { return errors.Join(m.checkObjects(ctx), m.checkRecords()) })
}

func (m *model) checkObjects(ctx context.Context) error {
	var r v1alpha1.Retention
	if err := m.client.Get(ctx, client.ObjectKey{Namespace: m.namespace, Name: modelRelease}, &r); client.IgnoreNotFound(err) != nil {
		return err
	}
	most := no
	for _, o := range m.objects {
		live, err := m.get(ctx, o.kind, m.namespace, o.name)
		if err != nil {
			return err
		}
		if most = max(most, o.kept()); live == nil {
			continue
		}
		var remembered v1alpha1.RememberedKeep
		if i := slices.IndexFunc(r.Spec.Kept, func(w v1alpha1.RememberedKeep) bool { return w.Name == o.name && w.UID == o.uid }); i >= 0 {
			remembered = r.Spec.Kept[i]
		}
		ofPolicies := slices.DeleteFunc(slices.Clone(remembered.Causes), func(c v1alpha1.Cause) bool { return c.Holder != nil })
		byPolicy := slices.ContainsFunc(ofPolicies, func(c v1alpha1.Cause) bool { return c.LapsingSince == nil })
		byClaim := len(ofPolicies) < len(remembered.Causes)
		state := world.StatusOf(&r, object.Ref{Kind: o.kind, Namespace: m.namespace, Name: o.name}).State
		switch {
		case (live.Annotations[object.KeepKey] != "") != (o.byMark == yes), (len(remembered.Marks) > 0) != (o.byMark == yes):
			return fmt.Errorf("the mark of %s is wrong: %+v, %v, %+v", o.name, *o, live.Annotations, remembered)
		case o.byPolicy == yes && !byPolicy, o.byPolicy == no && len(ofPolicies) > 0, o.byClaim == yes && !byClaim, o.byClaim == no && byClaim:
			return fmt.Errorf("the causes of %s are wrong: %+v, %+v", o.name, *o, remembered)
		case o.kept() == no && touched(live):
			return fmt.Errorf("%s is not kept, and has %v", o.name, live.Annotations)
		case o.kept() == no && m.client.Delete(ctx, m.stub(o), client.DryRunAll) != nil:
			return fmt.Errorf("%s is not kept, and cannot be deleted", o.name)
		case o.kept() == yes && (live.Annotations[object.TagAnnotation] == "" || (state == v1alpha1.StateSealed) != o.listed || state == ""):
			return fmt.Errorf("%s is kept, and is %q with %v", o.name, state, live.Annotations)
		}
	}
	switch {
	case most == no && r.Name != "":
		return fmt.Errorf("nothing is kept, and there is a Retention: %+v", r.Spec)
	case most == yes && (!conditions.IsReady(&r) || r.Status.ObservedGeneration != r.Generation || r.Status.Revision != len(m.statuses)):
		return fmt.Errorf("the Retention is not Ready for revision %d: %+v", len(m.statuses), r.Status)
	}
	return nil
}

func touched(live *metav1.PartialObjectMetadata) bool {
	return strings.Contains(fmt.Sprint(live.Annotations, live.Labels), "keeper.dev/") || live.Annotations[object.PolicyKey] != ""
}

// checkRecords holds each revision to what Helm wrote, and to the seals that are due.
func (m *model) checkRecords() error {
	revisions, err := m.helm.history()
	if err != nil || len(revisions) != len(m.statuses) {
		return errors.Join(fmt.Errorf("of %d revisions, Helm reads %d", len(m.statuses), len(revisions)), err)
	}
	anyKept := slices.ContainsFunc(m.objects, func(o *modelled) bool { return o.kept() != no })
	for number, r := range revisions {
		if got := r.Info.Status.String() + fmt.Sprint(r.Config); got != m.statuses[number] {
			return fmt.Errorf("revision %d is %s, and Helm wrote %s", number, got, m.statuses[number])
		}
		if !anyKept && strings.Contains(r.Manifest, "keeper.dev") {
			return fmt.Errorf("nothing is kept, and revision %d has a seal", number)
		}
	}
	return nil
}
