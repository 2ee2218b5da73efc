// Package policy reads KeepPolicies and ClusterKeepPolicies, and works out their status.
package policy

import (
	"errors"
	"fmt"
	"reflect"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/kinds"
)

// The sources of the two kinds. Their values are of type *Policy.
var (
	Namespaced  = app.Source{Kind: v1alpha1.GroupVersion.WithKind("KeepPolicy").GroupKind(), Digest: digest}
	ClusterWide = app.Source{Kind: v1alpha1.GroupVersion.WithKind("ClusterKeepPolicy").GroupKind(), Digest: digest}
)

// With one of these problems, a policy selects nothing at all.
var (
	errMalformed         = errors.New("its spec has fields of other types than Keeper expects")
	errNamespaceSelector = errors.New("namespaceSelector is not valid")
)

// Policy is one version of a policy of either kind.
type Policy struct {
	// Source names it, as in "KeepPolicy shop/databases".
	Source     string
	Generation int64

	namespace string
	spec      v1alpha1.ClusterKeepPolicySpec
	status    v1alpha1.KeepPolicyStatus
	// malformed is true if the spec does not decode. The policy then starts no keep and ends none.
	malformed bool

	// mu guards the rule, which is compiled once for each table of kinds.
	mu       sync.Mutex
	table    *kinds.Table
	rule     app.Rule
	problems []error
	compiled *guard.Rule
}

// digest never fails, since a policy that cannot be read must not hide the others.
func digest(u *unstructured.Unstructured) (app.Digest, error) { return app.Digest{Value: read(u)}, nil }

func read(u *unstructured.Unstructured) *Policy {
	ref := object.NewRef(u.GroupVersionKind().GroupKind(), u.GetNamespace(), u.GetName())
	p := &Policy{Source: ref.String(), Generation: u.GetGeneration(), namespace: ref.Namespace}
	var ok bool
	p.spec, ok = decode[v1alpha1.ClusterKeepPolicySpec](u, "spec") // it has all the fields of a KeepPolicy's
	p.malformed = !ok
	p.status, _ = decode[v1alpha1.KeepPolicyStatus](u, "status") // a bad one is written anew
	return p
}

// decode returns the zero value for a field that does not decode as a whole.
func decode[T any](u *unstructured.Unstructured, field string) (value T, ok bool) {
	fields, _ := u.Object[field].(map[string]any)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &value) != nil {
		return *new(T), false
	}
	return value, true
}

// SameSpec reports whether two versions of a policy ask for the same. Generations can repeat after a restore of etcd.
func (p *Policy) SameSpec(other *Policy) bool {
	return p.malformed == other.malformed && reflect.DeepEqual(p.spec, other.spec)
}

// Rule compiles the policy. The errors are of the parts that were not understood.
func (p *Policy) Rule(table *kinds.Table) (app.Rule, []error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.compile(table)
	return p.rule, p.problems
}

// Compiled is the rule as the API server gets it. It is nil if the policy can select nothing.
func (p *Policy) Compiled(table *kinds.Table) *guard.Rule {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.compile(table); p.compiled == nil {
		p.compiled = guard.NewRule(p.rule, table)
	}
	return p.compiled
}

func (p *Policy) compile(table *kinds.Table) {
	if p.table == table {
		return
	}
	rule, problems := app.NewRule(p.spec.KeepPolicySpec, table.ResolveKind)
	rule.Reason, rule.Source, rule.Namespace = app.ReasonPolicy, p.Source, p.namespace
	rule.Locked = p.spec.Locked && p.namespace == ""
	named, _ := rule.Kinds()
	for _, kind := range named {
		if object.Unguardable(object.NewRef(kind, "", "")) {
			problems = append(problems, fmt.Errorf("no guard can refuse the deletion of a %s, since Kubernetes exempts that kind from admission", kind.Kind))
		}
	}
	if p.malformed {
		rule.Incomplete, problems = true, append(problems, errMalformed)
	}
	if selector := p.spec.NamespaceSelector; selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0 {
		var err error
		if rule.Namespaces, err = metav1.LabelSelectorAsSelector(p.spec.NamespaceSelector); err != nil {
			rule.Namespaces, rule.Incomplete = labels.Nothing(), true
			problems = append(problems, fmt.Errorf("%w: %w", errNamespaceSelector, err))
		}
	}
	p.table, p.rule, p.problems, p.compiled = table, rule, problems, nil
}
