package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"keeper.dev/keeper/internal/postrender"
)

// postRenderFlags are the flags of post-render.
type postRenderFlags struct {
	kinds       words
	policies    []string
	release     string
	markersOnly bool
}

func newPostRender(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "post-render",
		Short: "Add Helm's keep to a rendered manifest, with no cluster",
		Long: `Add Helm's keep to a rendered manifest, with no cluster.

It copies standard input to standard output, and writes
helm.sh/resource-policy: keep on every object, or on those that --kind and
--policy select, with their Namespaces and CRDs. A claim brings its volume and
all Secrets, and a volume its claim. Objects with a keep marker always get it.
Hooks pass through, and an object that says keeper.dev/keep: "false" is left
with no policy. Where a keep would not hold, it fails and writes no output.`,
		Example: `  # See what would be kept
  helm template db ./chart | keeper post-render --kind pvc,secret

  # Helm 3
  helm install db ./chart --post-renderer keeper \
    --post-renderer-args post-render --post-renderer-args --kind=pvc

  # Helm 4, with Keeper's plugin
  helm install db ./chart --post-renderer keeper --post-renderer-args --kind=pvc`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unexpected argument %q: the manifest comes on standard input, and kinds are joined by commas", args[0])
			}
			return nil
		},
	}
	f := postRenderFlags{kinds: words{check: checkKindName}}
	flags := cmd.Flags()
	flags.Var(&f.kinds, "kind", "keep these kinds, such as pvc, secrets or Certificate.cert-manager.io")
	flags.StringArrayVar(&f.policies, "policy", nil, "keep what the KeepPolicies and ClusterKeepPolicies in this `file` select; may be repeated")
	flags.StringVar(&f.release, "release", "", "the release's `name`, for policies that cover only some")
	flags.BoolVar(&f.markersOnly, "markers-only", false, "only translate other tools' markers")
	cmd.RunE = func(*cobra.Command, []string) error {
		if flags.Changed("kind") && len(f.kinds.values) == 0 {
			return errors.New("--kind is empty; leave it out to keep everything, or give --markers-only")
		}
		options, err := f.options(*e.flags.Namespace)
		if err != nil {
			return err
		}
		result, err := postrender.Filter(e.tools.Vocabulary, e.In, options)
		if err != nil {
			return err
		}
		for _, warning := range result.Warnings {
			e.warn(warning)
		}
		_, err = io.WriteString(e.Out, result.Manifest)
		return err
	}
	return cmd
}

func (f postRenderFlags) options(namespace string) (postrender.Options, error) {
	o := postrender.Options{Release: strings.TrimSpace(f.release), Namespace: strings.TrimSpace(namespace)}
	chosen := len(f.kinds.values)+len(f.policies) > 0
	if chosen && f.markersOnly {
		return o, errors.New("--markers-only cannot be combined with --kind or --policy, which translate markers too")
	}
	if o.Namespace != "" {
		if err := checkNamespace(o.Namespace); err != nil {
			return o, err
		}
	}
	// As in keeper.dev/keep-children, "all" is every kind, and not kubectl's category.
	o.All = !chosen && !f.markersOnly || slices.Contains(f.kinds.values, "all")
	o.Kinds = slices.DeleteFunc(slices.Clone(f.kinds.values), func(kind string) bool { return kind == "all" })
	for _, path := range f.policies {
		policies, err := readPolicies(path)
		if err != nil {
			return o, fmt.Errorf("policy file %s: %w", path, err)
		}
		o.Policies = append(o.Policies, policies...)
	}
	return o, nil
}

func checkKindName(word string) error {
	if strings.ContainsAny(word, "/*=") || strings.HasPrefix(word, "-") {
		return fmt.Errorf("%q is not a kind: write pvc or Deployment.apps, and select by name with --policy", word)
	}
	return nil
}

func readPolicies(path string) ([]postrender.Policy, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return postrender.ReadPolicies(file)
}
