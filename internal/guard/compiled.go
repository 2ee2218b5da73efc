package guard

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

// The controller writes four more admission policies, each while it has something to put into it. The installation
// has only their bindings, so that the mode holds for them with no controller, and a drift correction cannot undo them.
const (
	// ClusterRulesName has the rules of the ClusterKeepPolicies, and NamespaceRulesName those of the KeepPolicies.
	ClusterRulesName   = "keeper-cluster-policies"
	NamespaceRulesName = "keeper-namespace-policies"
	// RegisterName has the UIDs of kept objects.
	RegisterName = "keeper-register"
	// HoldName holds volumes for the trash.
	HoldName = "keeper-trash"
)

// CompiledNames lists them.
func CompiledNames() []string { return append(KeepingNames(), HoldName) }

// KeepingNames lists those of them that refuse the deletion of kept objects.
func KeepingNames() []string { return []string{ClusterRulesName, NamespaceRulesName, RegisterName} }

// PolicyRef names an admission policy.
func PolicyRef(name string) object.Ref {
	return object.NewRef(object.GuardPolicy.GroupKind(), "", name)
}

// BindingRef names the binding of an admission policy.
func BindingRef(name string) object.Ref {
	return object.NewRef(object.GuardBinding.GroupKind(), "", name)
}

// Annotations of those policies, and of the canary in a dry run.
const (
	// ContentKey has, in JSON, what the policy was compiled from.
	ContentKey = "keeper.dev/compiled-from"
	// RevisionKey differs with each write.
	RevisionKey = "keeper.dev/revision"
	// ProbeKey names the policy that is to tell its revision.
	ProbeKey = "keeper.dev/probe"
)

// compiled is what differs between them.
type compiled struct {
	name, content, revision string
	rules                   []admissionv1.NamedRuleWithOperations
	// concerns, if set, is a quick test that spares most requests the rest. It cannot use variables.
	concerns    string
	variables   []variable
	validations []admissionv1.Validation
}

func matchRule(operation admissionv1.OperationType, group string, resources ...string) admissionv1.NamedRuleWithOperations {
	return admissionv1.NamedRuleWithOperations{RuleWithOperations: admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{operation},
		Rule:       admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"*"}, Resources: resources, Scope: new(admissionv1.AllScopes)},
	}}
}

func deletionsOf(resources ...schema.GroupResource) (rules []admissionv1.NamedRuleWithOperations) {
	for _, r := range resources {
		rules = append(rules, matchRule(admissionv1.Delete, r.Group, r.Resource))
	}
	return rules
}

func refuse(when, plain, message string) admissionv1.Validation {
	return admissionv1.Validation{Expression: "!(" + untyped(when) + ")", Reason: new(metav1.StatusReasonForbidden), Message: plain, MessageExpression: untypedMessage(message)}
}

// refuseDeletion is the one validation of a policy that keeps objects.
func refuseDeletion(kept, message string) []admissionv1.Validation {
	return []admissionv1.Validation{refuse("request.operation == 'DELETE' && oldObject != null && ("+kept+") &&\n!("+goingAnyway+")", plainRefusal, unlessTerminating(message))}
}

// policy spells out what the API server would add, so that the result can be compared with what is stored.
func (c compiled) policy() *admissionv1.ValidatingAdmissionPolicy {
	rules := append([]admissionv1.NamedRuleWithOperations{matchRule(admissionv1.Update, "", "configmaps")}, c.rules...)
	rules[0].ResourceNames = []string{object.Canary.Name}
	const isCanary = "request.operation == 'UPDATE' && request.resource.resource == 'configmaps'"
	p := &admissionv1.ValidatingAdmissionPolicy{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: object.GuardPolicy.Kind},
		ObjectMeta: metav1.ObjectMeta{
			Name: c.name, Labels: map[string]string{object.OwnLabel: object.OwnName},
			Annotations: map[string]string{object.OwnKey: object.OwnAdvice, ContentKey: c.content, RevisionKey: c.revision},
		},
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			FailurePolicy: new(admissionv1.Fail),
			MatchConstraints: &admissionv1.MatchResources{
				ResourceRules: rules, MatchPolicy: new(admissionv1.Equivalent), NamespaceSelector: &metav1.LabelSelector{}, ObjectSelector: &metav1.LabelSelector{},
			},
			Validations: append(slices.Clone(c.validations), refuse(
				fmt.Sprintf("%s && request.dryRun && object.metadata.?annotations[?'%s'].orValue('') == '%s'", isCanary, ProbeKey, c.name), ProbeAnswer(c.revision), "")),
		},
	}
	if c.concerns != "" {
		p.Spec.MatchConditions = []admissionv1.MatchCondition{{Name: "concerns", Expression: isCanary + " || " + c.concerns}}
	}
	for _, v := range c.variables {
		p.Spec.Variables = append(p.Spec.Variables, admissionv1.Variable{Name: v.name, Expression: untyped(v.expression)})
	}
	return p
}

// endedVariable has the words of the object's note that a keep has ended, if that is its own.
var endedVariable = variable{"ended", fmt.Sprintf(`[string(%s).split(',')].map(words, words[0] == oldObject.metadata.?uid.orValue('-') ? words : [])[0]`,
	annotation(object.EndedKey))}

// ProbeAnswer is the refusal by which a compiled policy tells its revision.
func ProbeAnswer(revision string) string { return "revision " + revision + " is in force" }

var probeAnswer = regexp.MustCompile(ProbeAnswer(`(\S*)`))

// Probe asks which revision of a compiled policy the API server enforces, by a dry run of a change to the canary. It is empty if none is.
func Probe(ctx context.Context, client cluster.Cluster, name string) (revision string, err error) {
	at := cluster.Address{Resource: schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}, Namespace: object.Canary.Namespace, Name: object.Canary.Name}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, ProbeKey, name)
	_, err = client.API().Patch(ctx, at, types.MergePatchType, patch, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}, FieldManager: object.TagManager})
	if apierrors.IsForbidden(err) {
		if answer := probeAnswer.FindStringSubmatch(err.Error()); answer != nil {
			return answer[1], nil
		}
	}
	return "", err
}

// MayHaveCompiled is false if the cluster is known to have none of the compiled policies that keep objects.
func MayHaveCompiled(ctx context.Context, client cluster.Cluster) bool {
	return slices.ContainsFunc(KeepingNames(), func(name string) bool {
		_, err := client.Get(ctx, PolicyRef(name))
		return !apierrors.IsNotFound(err)
	})
}

// inOrder sorts resources, and lists each once.
func inOrder(resources []schema.GroupResource) []schema.GroupResource {
	slices.SortFunc(resources, func(a, b schema.GroupResource) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(resources)
}
