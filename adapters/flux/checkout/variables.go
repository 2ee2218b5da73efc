package checkout

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	envsubst "github.com/fluxcd/pkg/envsubst/parse"
	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/resource"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
)

// variables are those of a Kustomization's spec.postBuild. The zero value substitutes nothing.
type variables struct {
	Values map[string]any
	// Open is Values with all that comes from a Secret hidden.
	Open map[string]any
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
	v := variables{Values: map[string]any{}, Open: map[string]any{}, Hidden: map[string]string{}, Always: ks.GetSubstituteStrategy() == kustomizev1.SubstituteStrategyAlways}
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
		open := s.openData(u)
		for name, value := range dataOf(u) {
			v.Values[name], v.Open[name] = value, open[name]
			if delete(v.Hidden, name); strings.Contains(value, manifest.SOPSPrefix) {
				v.Hidden[name] = fmt.Sprintf("it uses the variable %s of %s, %s", name, ref, whichIsEncrypted)
			}
		}
	}
	own := s.next[kustomizationRef(ks.Namespace, ks.Name)]
	for name, value := range ks.Spec.PostBuild.Substitute {
		if v.Values[name], v.Open[name] = value, value; s.masked(own) != own {
			v.Open[name] = object.Mapping(s.masked(own).Object).Child("spec").Child("postBuild").Child("substitute").Text(name)
		}
	}
	maps.DeleteFunc(v.Hidden, func(name, _ string) bool { _, inline := ks.Spec.PostBuild.Substitute[name]; return inline })
	return v, nil
}

// substitute leaves a variable empty that has no value. Flux fails instead if it is set to be strict, which prunes less.
// If it has used a value from a Secret, it returns a twin of the object in which that is hidden.
func (v *variables) substitute(ctx context.Context, r *resource.Resource) (twin *resource.Resource, err error) {
	key := kustomizev1.GroupVersion.Group + "/substitute"
	if len(v.Values) == 0 && v.Unread == "" && !v.Always || r.GetLabels()[key] == kustomizev1.DisabledValue || r.GetAnnotations()[key] == kustomizev1.DisabledValue {
		return nil, nil
	}
	// The caller finds the fault of an object that cannot be written.
	text, _ := r.AsYAML()
	switch uses := bytes.Count(text, []byte("$")); {
	case uses == 0:
		return nil, nil
	case uses > maxVariableUses:
		return nil, errTooManyVariables
	}
	malformed := fmt.Errorf("%s has a malformed variable, or is not valid YAML once its variables are substituted", phrase.OneLine(r.GetKind()+" "+r.GetName()))
	tree, err := envsubst.Parse(string(text))
	if err != nil {
		return nil, malformed
	}
	used, open := map[string]any{}, map[string]any{}
	length, err := v.measure(tree.Root, used)
	if err != nil {
		return nil, err
	}
	if v.added += max(0, length-len(text)); v.added > manifest.MaxAliased {
		return nil, errTooManyVariables
	}
	for name := range used {
		open[name] = v.Open[name]
	}
	if !maps.Equal(used, open) {
		if twin = r.DeepCopy(); !fill(ctx, twin, open) {
			return nil, unknownf("%s is valid YAML only with the value of a Secret in it", r.GetKind()+" "+r.GetName())
		}
	}
	if !fill(ctx, r, used) {
		return nil, malformed
	}
	return twin, nil
}

// fill reports whether the object is still valid YAML with the values in it.
func fill(ctx context.Context, r *resource.Resource, values map[string]any) bool {
	inline := unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"postBuild": map[string]any{"substitute": values}}}}
	_, err := fluxkustomize.SubstituteVariables(ctx, nil, inline, r, fluxkustomize.SubstituteWithDryRun(true), fluxkustomize.SubstituteWithAlways(true))
	return err == nil
}

// measure returns the most bytes that the text can expand to, and notes the variables that it uses. It fails if one of them is unknown.
func (v *variables) measure(text envsubst.Node, used map[string]any) (length int, err error) {
	var parts []envsubst.Node
	repeats := 1
	switch text := text.(type) {
	case *envsubst.TextNode:
		length = len(text.Value)
	case *envsubst.ListNode:
		parts = text.Nodes
	case *envsubst.FuncNode:
		value, err := v.use(text.Param, used)
		if err != nil {
			return 0, err
		}
		if length, parts = len(value), text.Args; text.Name == "//" {
			repeats += len(value) // each character may be replaced
		}
	}
	for _, part := range parts {
		more, err := v.measure(part, used)
		if err != nil {
			return 0, err
		}
		if length += repeats * more; length > maxBuildBytes {
			return 0, errTooManyVariables
		}
	}
	return length, nil
}

func (v *variables) use(name string, used map[string]any) (string, error) {
	value, known := v.Values[name].(string)
	switch {
	case v.Hidden[name] != "":
		return "", unknownf("%s", v.Hidden[name])
	case !known && v.Unread != "":
		return "", unknownf("%s", v.Unread)
	case !known || used[name] != nil:
	// The library parses at once what it has substituted.
	case admit([]byte(value)) != nil:
		return "", errTooManyVariables
	default:
		used[name] = value
	}
	return value, nil
}
