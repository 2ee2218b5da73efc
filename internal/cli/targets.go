package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/request"
)

// target is one argument, before its kind has been looked up.
type target struct{ kind, name string }

// parseTargets takes "KIND/NAME ..." and, as kubectl does, "KIND NAME ...".
func parseTargets(args []string) ([]target, error) {
	if len(args) == 0 {
		return nil, errors.New("name at least one object, as KIND/NAME")
	}
	var targets []target
	shared := ""
	for i, arg := range args {
		kind, name, hasKind := strings.Cut(arg, "/")
		switch {
		case i == 0 && !hasKind && len(args) > 1:
			shared = arg
			continue
		case shared != "" && !hasKind:
			kind, name = shared, arg
		case shared != "":
			return nil, fmt.Errorf("%q follows the kind %q, so it must be a plain name", arg, shared)
		}
		t := target{strings.TrimSpace(kind), strings.TrimSpace(name)}
		if t.kind == "" || t.name == "" || strings.Contains(t.name, "/") {
			return nil, fmt.Errorf("%q is not KIND/NAME, such as pvc/data; give the namespace with -n", arg)
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// isRelease is true for release/NAME. A kind of that name can be given with its group.
func (t target) isRelease() bool {
	return slices.Contains([]string{"release", "releases"}, strings.ToLower(t.kind))
}

// resolve turns targets into the names of objects and releases.
func (e *env) resolve(client *cluster.Client, typed []target) (targets request.Targets, err error) {
	namespace, err := e.namespace()
	if err != nil {
		return targets, err
	}
	for _, t := range typed {
		if t.isRelease() {
			targets.Releases = append(targets.Releases, core.ReleaseKey{Namespace: namespace, Name: strings.ToLower(t.name)})
			continue
		}
		kind, err := client.Kinds.Table().Resolve(t.kind)
		if err != nil {
			return targets, err
		}
		ref := core.NewRef(kind.GroupKind, "", t.name)
		if kind.Namespaced {
			ref.Namespace = namespace
		}
		targets.Objects = append(targets.Objects, ref)
	}
	return targets, nil
}

// targetFlags choose among the objects of a release or a namespace.
type targetFlags struct {
	cmd      *cobra.Command
	kinds    words
	selector string
	itself   bool
}

func addTargetFlags(cmd *cobra.Command) *targetFlags {
	f := &targetFlags{cmd: cmd, kinds: words{check: func(string) error { return nil }}}
	cmd.Flags().Var(&f.kinds, "kind", "of a release, only the objects of these kinds")
	cmd.Flags().StringVarP(&f.selector, "selector", "l", "", "of a release, only the objects with these labels")
	cmd.Flags().BoolVar(&f.itself, "itself", false, "take a HelmRelease or another parent as an object, not as its release")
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

func (f *targetFlags) narrow(e *env, client *cluster.Client, targets *request.Targets) (err error) {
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
		kind, err := client.Kinds.Table().Resolve(typed)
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
