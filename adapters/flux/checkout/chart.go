package checkout

import (
	"cmp"
	"context"
	"path"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"keeper.dev/keeper/core/object"
)

// chart says where a chart comes from. Charts that are equal as JSON are the same, unless they are in the checkout.
type chart struct {
	// Repository is a URL, and Name a name in that. For a chart among a source's files, Name is its path.
	Repository, Name string
	// Version may be a range.
	Version   string
	PlainHTTP bool
	// Filter is an OCIRepository's semverFilter.
	Filter string

	ValuesFiles              []string
	IgnoreMissingValuesFiles bool

	// Artifact is the key of files, which is nil for a chart in a repository.
	Artifact []byte
	files    *artifact
	// EachRevision is true if Flux packages it anew for each commit, and not only for a new version in its Chart.yaml.
	EachRevision bool
}

// chartOf follows the references of a HelmRelease.
func (b *builder) chartOf(ctx context.Context, s *state, hr *helmv2.HelmRelease) (chart, error) {
	if hr.Spec.Chart != nil {
		return b.helmChart(ctx, s, hr.Spec.Chart.GetNamespace(hr.Namespace), hr.Spec.Chart.Spec)
	}
	if hr.Spec.ChartRef == nil {
		return chart{}, failsf("it names no chart")
	}
	ref := chartSourceOf(hr)
	if ref.Kind == chartKind {
		u, err := s.get(ctx, ref)
		if err != nil || u == nil {
			return chart{}, cmp.Or(err, unknownf("%s is neither in the cluster nor in the checkout", ref))
		}
		// A HelmChart has the fields of the template.
		template, err := typed[helmv2.HelmChartTemplate](u)
		if err != nil {
			return chart{}, err
		}
		return b.helmChart(ctx, s, ref.Namespace, template.Spec)
	}
	src, err := s.source(ctx, ref)
	if err != nil {
		return chart{}, err
	}
	if ref.Kind != ociKind {
		return chart{}, unknownf("its chart comes from %s, which Keeper cannot fetch", ref)
	}
	repository, name := path.Split(strings.TrimRight(src.Spec.URL, "/"))
	c := chart{Repository: repository, Name: name, PlainHTTP: src.Spec.Insecure}
	switch revision := src.Spec.Ref; {
	case revision.Digest != "":
		c.Name += "@" + revision.Digest
	case revision.SemVer != "":
		c.Version, c.Filter = revision.SemVer, revision.SemVerFilter
	default:
		c.Name += ":" + cmp.Or(revision.Tag, "latest")
	}
	return c, nil
}

// chartSourceOf names the object that the HelmRelease itself refers to.
func chartSourceOf(hr *helmv2.HelmRelease) object.Ref {
	switch {
	case hr.Spec.Chart != nil:
		return sourceRef(hr.Spec.Chart.Spec.SourceRef.Kind, hr.Spec.Chart.GetNamespace(hr.Namespace), hr.Spec.Chart.Spec.SourceRef.Name)
	case hr.Spec.ChartRef != nil:
		return sourceRef(hr.Spec.ChartRef.Kind, cmp.Or(hr.Spec.ChartRef.Namespace, hr.Namespace), hr.Spec.ChartRef.Name)
	}
	return object.Ref{}
}

func (b *builder) helmChart(ctx context.Context, s *state, namespace string, spec helmv2.HelmChartTemplateSpec) (c chart, err error) {
	c = chart{Name: spec.Chart, ValuesFiles: spec.ValuesFiles, IgnoreMissingValuesFiles: spec.IgnoreMissingValuesFiles}
	ref := sourceRef(spec.SourceRef.Kind, namespace, spec.SourceRef.Name)
	if ref.Kind != repositoryKind {
		if c.files, err = b.artifact(ctx, s, ref); err != nil {
			return chart{}, err
		}
		c.Name, c.Artifact, c.EachRevision = clean(c.Name), []byte(c.files.key), spec.ReconcileStrategy == "Revision"
		return c, nil
	}
	src, err := s.source(ctx, ref)
	if err != nil {
		return chart{}, err
	}
	c.Repository, c.Version, c.PlainHTTP = src.Spec.URL, cmp.Or(spec.Version, "*"), src.Spec.Insecure
	return c, nil
}

// keepsChart reports whether a HelmRelease goes on with the chart that it has. If so, it narrows a range to the version in use.
func (b *builder) keepsChart(ctx context.Context, s *state, live, next *helmv2.HelmRelease, c *chart) bool {
	before, err := b.chartOf(ctx, b.cluster.now(), live)
	if err != nil {
		// All that can be told is whether the commit leaves the way to the chart alone. One among a source's files may be in the checkout.
		ref := chartSourceOf(next)
		_, unreadable := b.cluster.get(ctx, ref)
		return ref == chartSourceOf(live) && !s.touches(ref) && chartNamed(next) == chartNamed(live) && (unreadable == nil || ref.Kind == repositoryKind || ref.Kind == ociKind)
	}
	if fingerprint(before) != fingerprint(*c) {
		return false
	}
	latest := live.Status.History.Latest()
	if c.files == nil || !c.files.ours {
		if latest != nil && c.Version != "" {
			c.Version, c.Filter = withoutBuild(latest.ChartVersion), ""
		}
		return true
	}
	metadata, err := c.files.chartMetadata(c.Name)
	return err == nil && latest != nil && !c.EachRevision && metadata.Name == latest.ChartName && withoutBuild(metadata.Version) == withoutBuild(latest.ChartVersion)
}

func chartNamed(hr *helmv2.HelmRelease) string {
	if hr.Spec.Chart == nil {
		return ""
	}
	return fingerprint(hr.Spec.Chart.Spec.Chart, cmp.Or(hr.Spec.Chart.Spec.Version, "*"), hr.Spec.Chart.Spec.ValuesFiles)
}

// withoutBuild drops the part of a version in which Flux notes a revision or a digest.
func withoutBuild(version string) string {
	version, _, _ = strings.Cut(version, "+")
	return version
}
