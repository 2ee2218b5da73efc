package trash

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Policy is a TrashPolicy, as the hold stores it.
type Policy struct {
	Name string                   `json:"name"`
	Spec v1alpha1.TrashPolicySpec `json:"spec"`
	// Gone is when Keeper saw that the policy had been deleted.
	Gone time.Time `json:"gone,omitzero"`

	seconds int64
	classes []*regexp.Regexp
	// namespaces is nil if the policy selects all of them, or if its selector is not valid.
	namespaces labels.Selector
	except     app.Rule
	problem    error
	// doubtful is true if the policy's time or its reach is not understood.
	doubtful bool
}

// compiled fills in what is not stored.
func (p Policy) compiled() Policy {
	var spec v1alpha1.KeepPolicySpec
	for _, entry := range p.Spec.Except {
		spec.Except = append(spec.Except, v1alpha1.ObjectSelector{Name: entry.Name, Selector: entry.Selector})
	}
	except, problems := app.NewRule(spec, nil) // no entry names a kind
	p.except, p.classes, p.namespaces, p.doubtful = except, nil, nil, false
	for _, pattern := range p.Spec.StorageClasses {
		p.classes = append(p.classes, app.Glob(pattern))
	}
	length, err := v1alpha1.ParseDuration(p.Spec.RetainFor.String())
	if p.seconds = int64((length + time.Second - 1) / time.Second); err != nil {
		p.doubtful, problems = true, append(problems, fmt.Errorf("retainFor: %w", err))
	}
	switch selector := p.Spec.NamespaceSelector; {
	case selector == nil:
	case len(selector.MatchLabels)+len(selector.MatchExpressions) > 0:
		if p.namespaces, err = metav1.LabelSelectorAsSelector(selector); err != nil {
			p.namespaces, p.doubtful, problems = nil, true, append(problems, fmt.Errorf("namespaceSelector is not valid: %w", err))
		}
	case length < longestDefault:
		// Helm 3 stores a selector that lacks matchLabels as an empty one, which would take time from every namespace.
		p.doubtful, problems = true, append(problems, errors.New("namespaceSelector is empty; put labels under matchLabels, or leave the field out to select every namespace"))
	}
	p.problem = errors.Join(problems...)
	return p
}

// Problem says which parts of the policy are not understood. None of those shortens a volume's time.
func (p Policy) Problem() error { return p.problem }

// GivesTime is false for a policy that turns the trash off.
func (p Policy) GivesTime() bool { return p.seconds > 0 }

func (p Policy) selectsClass(class string) bool {
	return len(p.classes) == 0 || slices.ContainsFunc(p.classes, func(pattern *regexp.Regexp) bool { return pattern.MatchString(class) })
}

// Selects reports whether the policy may be about the volume. The Namespace is nil if it is not known.
func (p Policy) Selects(v *Volume, namespace *object.Object) bool {
	return p.selectsClass(v.Class) && (p.namespaces == nil || namespace == nil || p.namespaces.Matches(labels.Set(namespace.Labels)))
}

// displacesDefault is for a policy that Selects a volume. One that is gone, or in doubt, can only lengthen the time.
func (p Policy) displacesDefault(namespace *object.Object) bool {
	return p.Gone.IsZero() && !p.doubtful && (p.namespaces == nil || namespace != nil)
}

// waitFor is for a policy that Selects a volume. The claim is nil if its labels are not known.
func (p Policy) waitFor(v *Volume, claim *object.Object) Wait {
	except, claimLabels := p.except, map[string]string(nil)
	if claim != nil {
		claimLabels = claim.Labels
	} else {
		except.Except = slices.DeleteFunc(slices.Clone(except.Except), func(s app.Selector) bool { return s.Labels != nil })
	}
	if !p.GivesTime() || except.Excepts(v.Claim, claimLabels) {
		return Wait{}
	}
	return Wait{Seconds: p.seconds, Policy: p.Name}
}
