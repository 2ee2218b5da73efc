package checkout

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v4/pkg/strvals"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/adapters/helm/manifest"
	"keeper.dev/keeper/core/object"
)

func (s *state) changesValues(ctx context.Context, hr *helmv2.HelmRelease) bool {
	return slices.ContainsFunc(hr.Spec.ValuesFrom, func(from helmv2.ValuesReference) bool {
		return s.changesData(ctx, dataRef(from.Kind, hr.Namespace, from.Name))
	})
}

// values are those of a HelmRelease.
type values struct {
	all map[string]any
	// secrets lists the texts among them that come from Secrets.
	secrets []string
}

// values merges spec.valuesFrom, in order, and then spec.values.
func (s *state) values(ctx context.Context, hr *helmv2.HelmRelease) (values, error) {
	var v values
	inline, self := hr.GetValues(), object.NewRef(parentKind(helmv2.HelmReleaseKind), hr.Namespace, hr.Name)
	if own := s.next[self]; own != nil {
		v.secrets = textsOnlyIn(own.Object["spec"], s.masked(own).Object["spec"])
	}
	if encrypted, _ := json.Marshal(inline); s.parents[self] != nil && bytes.Contains(encrypted, []byte(manifest.SOPSPrefix)) {
		return v, unknownf("its values are encrypted, and the cluster does not have them yet")
	}
	for _, from := range hr.Spec.ValuesFrom {
		ref := dataRef(from.Kind, hr.Namespace, from.Name)
		u, err := s.get(ctx, ref)
		if err != nil {
			return v, unknownf("it takes values from an object that is out of reach: %s", err)
		}
		key := from.GetValuesKey()
		text, found := dataOf(u)[key]
		var more, open map[string]any
		switch {
		case !found && from.Optional:
		case u == nil:
			return v, unknownf("it takes values from %s, which is neither in the cluster nor in the checkout", ref)
		case !found && s.next[ref] == nil:
			// An operator may be about to add it.
			return v, unknownf("it takes values from the key %s of %s, which is not there yet", key, ref)
		case !found:
			return v, failsf("%s has no key %s to take values from", ref, key)
		case strings.Contains(text, manifest.SOPSPrefix):
			return v, unknownf("it takes values from %s, %s", ref, whichIsEncrypted)
		case from.TargetPath != "":
			// As in Flux, this writes into the lists and maps that it shares with the inline values, and so overrides those.
			if v.all = merge(v.all, inline); setValue(v.all, from, text) != nil {
				return v, failsf("the value in %s does not fit its targetPath", ref)
			}
			v.secrets = append(v.secrets, textsOnlyIn(text, s.openData(u)[key])...)
		case admit([]byte(text)) != nil || yaml.Unmarshal([]byte(text), &more) != nil:
			return v, unknownf("the values in %s are not valid YAML, or too large", ref)
		default:
			_ = yaml.Unmarshal([]byte(s.openData(u)[key]), &open) // all of them count as secret then
			v.secrets = append(v.secrets, textsOnlyIn(more, open)...)
		}
		v.all = merge(v.all, more)
	}
	v.all = merge(v.all, inline)
	return v, nil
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
