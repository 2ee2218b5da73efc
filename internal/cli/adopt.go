package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/request"
)

func newAdopt(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "adopt KIND/NAME... | release/NAME --to release/NAME",
		Short: "Hand objects to another app, as after a rename",
		Long: `Hand objects to another app, whose next install takes them over instead of
failing on their ownership metadata. That app need not exist yet.

release/NAME stands for all of a release's kept objects. What is kept stays
kept, and a policy's retainFor stops counting. It refuses an object of a release
that is still installed, unless you give --force; then it takes the object out
of that release's records. It needs no controller.

--to also takes a HelmRelease, a Bundle or a BundleDeployment, and reads the
release's name from its spec. Fleet needs a forced sync afterwards. Either side
can also be a Kustomization or an Application.

It acts on one cluster. A renamed bundle needs it on each cluster that it targets;
with --to bundle/NAME it exits 1 and gives the command for each of the others.`,
		Example: `  # Rename a database, with its volume and its password
  keeper keep pvc/db-data -n shop
  helm uninstall db -n shop
  keeper adopt release/db --to release/orders -n shop
  helm install orders ./chart -n shop --set fullnameOverride=db

  # Hand a CRD to a release in another namespace
  keeper adopt crd/widgets.example.com --to release/widgets --to-namespace ops`,
	}
	to := cmd.Flags().String("to", "", "the new app, as release/NAME, helmrelease/NAME, kustomization/NAME, application/NAME or bundle/NAME")
	namespace := &checked[string]{kind: "string", parse: func(name string) (string, error) { return name, checkNamespace(name) }}
	cmd.Flags().Var(namespace, "to-namespace", "the namespace that the new release installs into, or that of the object which --to names (default: as -n)")
	force := cmd.Flags().Bool("force", false, "also take objects from an app that is still installed")
	var newOwner target
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		newOwner, err = parseHeir(*to)
		return err
	}
	return e.asChange(cmd, func(ctx context.Context, s *request.Session, targets request.Targets) ([]request.Outcome, error) {
		found, err := e.resolveHeir(s.Client, newOwner, namespace.value)
		if err != nil {
			return nil, err
		}
		return s.Adopt(ctx, targets, found, *force)
	}, describeAdopted)
}

func parseHeir(typed string) (target, error) {
	if strings.TrimSpace(typed) == "" {
		return target{}, errors.New("say which app is to take the objects over, as with --to release/NAME")
	}
	targets, err := parseTargets([]string{typed})
	if err != nil {
		return target{}, fmt.Errorf("--to %q is not release/NAME; give its namespace with --to-namespace", typed)
	}
	newOwner := targets[0]
	if name := strings.ToLower(newOwner.name); newOwner.isRelease() &&
		(len(name) > helm.MaxReleaseName || len(validation.IsDNS1123Subdomain(name)) > 0 || object.ReservedName(name)) {
		return newOwner, fmt.Errorf("%q cannot name a release: Helm takes up to %d letters, digits, dashes and dots", newOwner.name, helm.MaxReleaseName)
	}
	return newOwner, nil
}

func (e *env) resolveHeir(client cluster.Cluster, typed target, namespace string) (request.NewOwner, error) {
	found, err := e.resolve(client, []target{typed})
	// A cluster that a hub applies to does not serve the kind of the parent.
	if i := slices.IndexFunc(e.tools.Storage(), func(s app.Storage) bool { return s.Kind == strings.ToLower(typed.kind) }); err != nil && i >= 0 && namespace != "" {
		return request.NewOwner{Parent: new(object.NewRef(e.tools.Storage()[i].RecordKinds[0], namespace, typed.name))}, nil
	}
	if err != nil {
		return request.NewOwner{}, err
	}
	if typed.isRelease() {
		key := found.Releases[0]
		key.Namespace = cmp.Or(namespace, key.Namespace)
		return request.NewOwner{Release: key}, nil
	}
	parent := found.Objects[0]
	if parent.Namespace != "" {
		parent.Namespace = cmp.Or(namespace, parent.Namespace)
	}
	return request.NewOwner{Parent: &parent}, nil
}

func describeAdopted(o request.Outcome) string {
	text := fmt.Sprintf("%s now belongs to %s.", o.ObjectReference, o.App.Title())
	switch {
	case o.Derived && !o.Kept && !o.Changed:
		return fmt.Sprintf("%s needs no adoption: a StatefulSet of the same name as before mounts it.", o.ObjectReference)
	case !o.Changed:
		return fmt.Sprintf("%s already belongs to %s.", o.ObjectReference, o.App.Title())
	case o.MarkedBecause != "":
		return fmt.Sprintf("%s It now says %s=true, because %s.", text, object.KeepKey, o.MarkedBecause)
	}
	return text
}
