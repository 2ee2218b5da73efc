package checkout

import (
	"context"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v4/pkg/strvals"
	"sigs.k8s.io/yaml"
)

func (s *state) changesValues(ctx context.Context, hr *helmv2.HelmRelease) bool {
	return slices.ContainsFunc(hr.Spec.ValuesFrom, func(from helmv2.ValuesReference) bool {
		return s.changesData(ctx, dataRef(from.Kind, hr.Namespace, from.Name))
	})
}

// values merges spec.valuesFrom, in order, and then spec.values.
func (s *state) values(ctx context.Context, hr *helmv2.HelmRelease) (map[string]any, error) {
	values, inline := map[string]any{}, hr.GetValues()
	for _, from := range hr.Spec.ValuesFrom {
		ref := dataRef(from.Kind, hr.Namespace, from.Name)
		u, err := s.get(ctx, ref)
		if err != nil {
			return nil, unknownf("it takes values from an object that is out of reach: %s", err)
		}
		text, found := dataOf(u)[from.GetValuesKey()]
		var more map[string]any
		switch {
		case !found && from.Optional:
		case u == nil:
			return nil, unknownf("it takes values from %s, which is neither in the cluster nor in the checkout", ref)
		case !found:
			return nil, failsf("%s has no key %s to take values from", ref, from.GetValuesKey())
		case strings.Contains(text, sopsPrefix):
			return nil, unknownf("it takes values from %s, which is encrypted and cannot be read from the cluster", ref)
		case from.TargetPath != "":
			// As in Flux, this writes into the lists and maps that it shares with the inline values, and so overrides those.
			if values = merge(values, inline); setValue(values, from, text) != nil {
				return nil, failsf("the value in %s does not fit its targetPath", ref)
			}
		case admit([]byte(text)) != nil || yaml.Unmarshal([]byte(text), &more) != nil:
			return nil, unknownf("the values in %s are not valid YAML, or too large", ref)
		}
		values = merge(values, more)
	}
	return merge(values, inline), nil
}

// setValue reads the text as the flag --set does, or --set-string if it is quoted.
func setValue(values map[string]any, from helmv2.ValuesReference, text string) error {
	quoted := func(quote string) bool { return strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) }
	switch {
	case from.Literal:
		return strvals.ParseLiteralInto(from.TargetPath+"="+text, values)
	case quoted(`"`) || quoted("'"):
		return strvals.ParseIntoString(from.TargetPath+"="+strings.Trim(text, `"'`), values)
	}
	return strvals.ParseInto(from.TargetPath+"="+text, values)
}

// merge lays one set of values over another, as Helm does its files.
func merge(under, over map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, under)
	for key, value := range over {
		lower, lowerIsMap := merged[key].(map[string]any)
		if upper, ok := value.(map[string]any); ok && lowerIsMap {
			value = merge(lower, upper)
		}
		merged[key] = value
	}
	return merged
}
