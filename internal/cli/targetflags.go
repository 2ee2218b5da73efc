package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/request"
)

// targetFlags choose among the objects of a release or a namespace.
type targetFlags struct {
	cmd      *cobra.Command
	kinds    words
	selector string
	itself   bool
}

func addTargetFlags(cmd *cobra.Command) *targetFlags {
	f := &targetFlags{cmd: cmd, kinds: words{check: func(string) error { return nil }}}
	cmd.Flags().Var(&f.kinds, "kind", "of an app, only the objects of these kinds, or all")
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "", "of an app, only the objects with these labels")
	cmd.Flags().BoolVar(&f.itself, "itself", false, "mean the HelmRelease, Kustomization or the like itself, and not what it applies")
	return f
}

// all is true for unkeep --all.
func (f *targetFlags) all() bool {
	all, _ := f.cmd.Flags().GetBool("all") // only unkeep has this flag
	return all
}

func (f *targetFlags) parse(args []string) ([]target, error) {
	switch {
	case f.cmd.Flags().Changed("kind") && len(f.kinds.values) == 0, f.cmd.Flags().Changed("selector") && strings.TrimSpace(f.selector) == "":
		return nil, errors.New("--kind and --selector cannot be empty; leave them out to choose every object")
	case !f.all():
		return parseTargets(args)
	case len(args) > 0:
		return nil, errors.New("--all stands for the whole namespace, so name no objects; to choose kinds, use --kind")
	}
	return nil, nil
}

func (f *targetFlags) narrow(e *env, client cluster.Cluster, targets *request.Targets) (err error) {
	targets.Itself = f.itself
	if f.all() {
		if targets.Namespace, err = e.namespace(); err != nil {
			return err
		}
	}
	var entry v1alpha1.ObjectSelector
	if f.selector != "" {
		if entry.Selector, err = parseSelector(f.selector); err != nil {
			return fmt.Errorf("--selector: %w", err)
		}
	}
	for _, typed := range f.kinds.values {
		if strings.EqualFold(typed, "all") {
			entry.Kind = ""
			targets.Only = []v1alpha1.ObjectSelector{entry}
			return nil
		}
		kind, err := client.Kinds().Resolve(typed)
		if err != nil {
			return err
		}
		entry.Kind = kind.String()
		targets.Only = append(targets.Only, entry)
	}
	if len(targets.Only) == 0 && entry.Selector != nil {
		targets.Only = append(targets.Only, entry)
	}
	return nil
}

// parseSelector also takes "!=", which metav1.ParseToLabelSelector refuses.
func parseSelector(typed string) (*metav1.LabelSelector, error) {
	requirements, err := labels.ParseToRequirements(typed)
	if err != nil {
		return nil, err
	}
	var parts []string
	for _, r := range requirements {
		if r.Operator() == selection.NotEquals {
			parts = append(parts, fmt.Sprintf("%s notin (%s)", r.Key(), r.ValuesUnsorted()[0]))
		} else {
			parts = append(parts, r.String())
		}
	}
	return metav1.ParseToLabelSelector(strings.Join(parts, ","))
}
