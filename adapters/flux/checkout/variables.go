package checkout

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"sync"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/resource"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/phrase"
)

// variables are those of a Kustomization's spec.postBuild. The zero value substitutes nothing.
type variables struct {
	Values map[string]any
	// Hidden says, for some names, why the value is unknown, and Unread why that of any name without a value is.
	Hidden map[string]string
	Unread string
	Always bool

	// added counts the bytes that substitutions have added.
	added int
}

func (s *state) variables(ctx context.Context, ks *kustomizev1.Kustomization) (variables, error) {
	if ks.Spec.PostBuild == nil {
		return variables{}, nil
	}
	v := variables{Values: map[string]any{}, Hidden: map[string]string{}, Always: ks.GetSubstituteStrategy() == kustomizev1.SubstituteStrategyAlways}
	for _, from := range ks.Spec.PostBuild.SubstituteFrom {
		ref := dataRef(from.Kind, ks.Namespace, from.Name)
		u, err := s.get(ctx, ref)
		switch {
		case err != nil:
			// It may override any variable that has come before.
			v.Unread = "it takes variables from an object that is out of reach: " + err.Error()
			clear(v.Values)
		case u == nil && !from.Optional:
			// Flux waits for it, and an operator may be about to make it.
			return v, unknownf("it takes variables from %s, which is neither in the cluster nor in the checkout", ref)
		}
		for name, value := range dataOf(u) {
			v.Values[name] = value
			if delete(v.Hidden, name); strings.Contains(value, sopsPrefix) {
				v.Hidden[name] = fmt.Sprintf("it uses the variable %s, which is encrypted in %s and cannot be read from the cluster", name, ref)
			}
		}
	}
	for name, value := range ks.Spec.PostBuild.Substitute {
		v.Values[name] = value
	}
	maps.DeleteFunc(v.Hidden, func(name, _ string) bool { _, inline := ks.Spec.PostBuild.Substitute[name]; return inline })
	return v, nil
}

// variableUse also matches an escaped use, which has one more dollar sign.
var variableUse = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\$+)\{#?([_[:alpha:]]\w*)`) })

// substitute leaves a variable empty that has no value. Flux fails instead if it is set to be strict, which prunes less.
func (v *variables) substitute(ctx context.Context, r *resource.Resource) error {
	key := kustomizev1.GroupVersion.Group + "/substitute"
	if len(v.Values) == 0 && v.Unread == "" && !v.Always || r.GetLabels()[key] == kustomizev1.DisabledValue || r.GetAnnotations()[key] == kustomizev1.DisabledValue {
		return nil
	}
	what := phrase.OneLine(r.GetKind() + " " + r.GetName())
	text, err := r.AsYAML()
	if err != nil || !strings.Contains(string(text), "$") {
		return nil // the caller finds the same fault when it writes the object
	}
	used := map[string]any{}
	for _, use := range variableUse().FindAllStringSubmatch(string(text), -1) {
		value, known := v.Values[use[2]].(string)
		switch escaped := len(use[1])%2 == 0; {
		case escaped:
		case v.Hidden[use[2]] != "":
			return unknownf("%s", v.Hidden[use[2]])
		case !known && v.Unread != "":
			return unknownf("%s", v.Unread)
		}
		if v.added += len(value); v.added > manifest.MaxAliased {
			return fmt.Errorf("its variables add more than %d MiB", manifest.MaxAliased>>20)
		}
		if known {
			// The values are checked here, since the library parses what it has substituted at once.
			if strings.Contains(value, "*") && (admit([]byte(value)) != nil) {
				return fmt.Errorf("the variable %s has too much YAML", use[2])
			}
			used[use[2]] = value
		}
	}
	inline := unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"postBuild": map[string]any{"substitute": used}}}}
	if _, err := fluxkustomize.SubstituteVariables(ctx, nil, inline, r, fluxkustomize.SubstituteWithDryRun(true), fluxkustomize.SubstituteWithAlways(true)); err != nil {
		return fmt.Errorf("%s has a malformed variable, or is not valid YAML once its variables are substituted", what)
	}
	return nil
}
