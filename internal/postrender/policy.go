package postrender

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

const (
	namespacedPolicy = "KeepPolicy"
	clusterPolicy    = "ClusterKeepPolicy"
)

// Policy is a KeepPolicy or a ClusterKeepPolicy from a file.
type Policy struct {
	ref        object.Ref
	spec       v1alpha1.KeepPolicySpec
	namespaces labels.Requirements
}

// ReadPolicies reads one or more policies, and refuses any other kind and any unknown or repeated field.
func ReadPolicies(r io.Reader) (policies []Policy, err error) {
	text, err := readAtMost(r, MaxPolicyFile)
	if err != nil {
		return nil, err
	}
	err = eachDocument(strings.TrimPrefix(text, byteOrderMark), func(d *document, content manifest.Content) error {
		for i, entry := range content.Entries {
			policy, err := newPolicy(entry, content.Objects[i])
			if err != nil {
				return d.fault(1, err)
			}
			policies = append(policies, policy)
		}
		strict := func(text string) error { _, err := yaml.YAMLToJSONStrict([]byte(text)); return err }
		if err := strict(d.Text); err != nil {
			return d.fault(d.locate(err, strict), errors.New("a key is repeated"))
		}
		return nil
	})
	if err == nil && len(policies) == 0 {
		err = fmt.Errorf("it has no %s or %s", namespacedPolicy, clusterPolicy)
	}
	return policies, err
}

func newPolicy(entry manifest.Entry, fields map[string]any) (p Policy, err error) {
	if entry.APIVersion != v1alpha1.GroupVersion.String() || entry.Kind != namespacedPolicy && entry.Kind != clusterPolicy {
		return p, fmt.Errorf("%q of %q is not a %s or a %s of %s",
			phrase.OneLine(entry.Kind), phrase.OneLine(entry.APIVersion), namespacedPolicy, clusterPolicy, v1alpha1.GroupVersion)
	}
	p.ref = object.Ref{Kind: entry.Kind, Name: entry.Name}
	if entry.Kind == namespacedPolicy {
		var typed v1alpha1.KeepPolicy
		err = decodeStrictly(fields, &typed)
		p.spec, p.ref.Namespace = typed.Spec, entry.Namespace
	} else {
		var typed v1alpha1.ClusterKeepPolicy
		if err = decodeStrictly(fields, &typed); err == nil {
			p.namespaces, err = requirements(typed.Spec.NamespaceSelector)
		}
		p.spec = typed.Spec.KeepPolicySpec
	}
	switch {
	case err != nil:
		return p, err
	case len(p.spec.Keep) == 0:
		return p, errors.New("spec.keep has no entry; {} matches everything")
	case app.Everything(p.spec.Except):
		return p, errors.New("spec.except has an empty entry, so the policy would keep nothing")
	}
	return p, nil
}

func decodeStrictly(fields map[string]any, into any) error {
	data, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	unknown, err := strictjson.UnmarshalStrict(data, into)
	return errors.Join(append(unknown, err)...)
}

func requirements(selector *metav1.LabelSelector) (labels.Requirements, error) {
	parsed, err := metav1.LabelSelectorAsSelector(cmp.Or(selector, &metav1.LabelSelector{}))
	if err != nil {
		return nil, fmt.Errorf("spec.namespaceSelector: %w", err)
	}
	all, _ := parsed.Requirements() // only the selector of nothing has none
	return all, nil
}
