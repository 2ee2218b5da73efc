package checkout

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/core/object"
)

// differsFromRecord reports whether a chart has other templates or defaults than the one that a HelmRelease has installed.
// Helm's record has no dependencies. One that cannot be read is left for the cascade to report.
func (b *builder) differsFromRecord(ctx context.Context, live *helmv2.HelmRelease, files chartFiles) bool {
	latest := live.Status.History.Latest()
	stored, _ := b.cluster.get(ctx, object.NewRef(object.SecretKind, live.Status.StorageNamespace, record.Name(latest.Name, latest.Version)))
	release, err := record.Decode([]byte(dataOf(stored)["release"]))
	if err != nil {
		return false
	}
	installed, err := release.Templates()
	if err != nil {
		return false
	}
	own := maps.Clone(files)
	maps.DeleteFunc(own, func(name string, _ []byte) bool {
		return !strings.HasPrefix(name, "templates/") || strings.HasPrefix(name, "templates/.")
	})
	var defaults map[string]any
	_ = yaml.Unmarshal(files["values.yaml"], &defaults) // helm fails on it later
	if slices.ContainsFunc(slices.Collect(maps.Keys(files)), func(name string) bool { return within(name, "charts") }) {
		defaults = merge(installed.Defaults, defaults) // the record has those of the dependencies too
	}
	// Helm drops a byte order mark.
	same := func(a, b []byte) bool { return bytes.Equal(bytes.TrimPrefix(a, []byte("\ufeff")), b) }
	return !maps.EqualFunc(own, installed.Files, same) || fingerprint(merge(defaults, nil)) != fingerprint(merge(installed.Defaults, nil))
}
