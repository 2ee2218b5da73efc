package checkout

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"keeper.dev/keeper/core/object"
)

// The kinds of source-controller.
const (
	gitKind        = "GitRepository"
	ociKind        = "OCIRepository"
	repositoryKind = "HelmRepository"
	chartKind      = "HelmChart"
)

func sourceRef(kind, namespace, name string) object.Ref {
	return object.NewRef(schema.GroupKind{Group: "source.toolkit.fluxcd.io", Kind: kind}, namespace, name)
}

func sourceOf(ks *kustomizev1.Kustomization) object.Ref {
	return sourceRef(ks.Spec.SourceRef.Kind, cmp.Or(ks.Spec.SourceRef.Namespace, ks.Namespace), ks.Spec.SourceRef.Name)
}

type source struct {
	ref object.Ref
	sourceFields
}

// sourceFields decide what a source of any kind offers.
type sourceFields struct {
	Spec struct {
		URL        string   `json:"url"`
		Ref        revision `json:"ref"`
		Insecure   bool     `json:"insecure"`
		Endpoint   string   `json:"endpoint"`
		BucketName string   `json:"bucketName"`
		Prefix     string   `json:"prefix"`

		Ignore            string    `json:"ignore"`
		Include           []include `json:"include"`
		RecurseSubmodules bool      `json:"recurseSubmodules"`
		SparseCheckout    []string  `json:"sparseCheckout"`
	} `json:"spec"`
	Status struct {
		Artifact struct {
			LastUpdateTime metav1.Time `json:"lastUpdateTime"`
		} `json:"artifact"`
	} `json:"status"`
}

type revision struct {
	Branch       string `json:"branch"`
	Tag          string `json:"tag"`
	SemVer       string `json:"semver"`
	SemVerFilter string `json:"semverFilter"`
	Name         string `json:"name"`
	Commit       string `json:"commit"`
	Digest       string `json:"digest"`
}

type include struct {
	Repository struct {
		Name string `json:"name"`
	} `json:"repository"`
	FromPath string `json:"fromPath"`
	ToPath   string `json:"toPath"`
}

func (s *state) source(ctx context.Context, ref object.Ref) (*source, error) {
	u, err := s.get(ctx, ref)
	if err != nil {
		return nil, err
	}
	if u == nil {
		// A parent that cannot be built, or one of another repository, may be about to make it.
		return nil, unknownf("%s is neither in the cluster nor in the checkout", ref)
	}
	found, err := typed[sourceFields](u)
	if err != nil {
		return nil, err
	}
	return &source{ref, *found}, nil
}

// origin is what a source fetches. Sources of one origin have the same files, before each leaves some out.
type origin struct {
	Kind, Address string
	Revision      revision
}

func (s *source) origin() origin {
	o := origin{Kind: s.ref.Kind, Address: s.Spec.URL + s.Spec.Endpoint + "/" + s.Spec.BucketName + "/" + s.Spec.Prefix, Revision: s.Spec.Ref}
	if address, err := url.Parse(s.Spec.URL); err == nil && o.Kind == gitKind {
		// One repository answers to SSH and to HTTPS.
		o.Address = strings.ToLower(address.Hostname() + strings.TrimSuffix(strings.TrimRight(address.Path, "/"), ".git"))
		if branch, ok := strings.CutPrefix(o.Revision.Name, "refs/heads/"); ok && o.Revision.Commit == "" {
			o.Revision = revision{Branch: branch}
		}
		o.Revision = cmp.Or(o.Revision, revision{Branch: "master"})
	}
	return o
}
