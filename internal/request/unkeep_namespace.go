package request

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/core/phrase"
	"keeper.dev/keeper/internal/policy"
	"keeper.dev/keeper/internal/suggest"
)

// wholeNamespace is true for --all with nothing that narrows it. The Namespace then has to end up free.
func (t *unkeeping) wholeNamespace() bool { return t.namespace != "" && app.Everything(t.only) }

// readNamespace gets a Namespace, since its admin may do that and may not list it.
func (t *unkeeping) readNamespace(ctx context.Context, name string) (*object.Object, error) {
	return t.Client.Get(ctx, object.NewRef(object.NamespaceKind, "", name))
}

// gatherNamespace finds what is kept in the namespace, and the Namespace if it is kept for its own sake.
func (t *unkeeping) gatherNamespace(ctx context.Context) ([]*object.Object, error) {
	live := t.Client.Live()
	namespace, err := t.readNamespace(ctx, t.namespace)
	if apierrors.IsNotFound(err) {
		others, _ := live.List(ctx, object.NamespaceKind, "", metav1.ListOptions{}) // only for a hint
		var names []string
		for _, other := range others {
			names = append(names, other.Ref.Name)
		}
		return nil, fmt.Errorf("there is no namespace %q%s", t.namespace, suggest.Hint(t.namespace, names))
	}
	if err != nil {
		return nil, fmt.Errorf("namespace %s cannot be read: %s", t.namespace, phrase.Cause(err))
	}
	policies := policy.Read(ctx, t.Client, t.namespace)
	scan := live.Scan(ctx, t.namespace, metav1.ListOptions{}, func(o *object.Object) bool {
		settings := t.guard.Settings
		return (settings.Guards(o) || settings.KeepsDependencies(o) || policies.Asking(settings, o) != "") && t.filter.Matches(o.Ref, o.Labels)
	})
	if len(scan.Unread) > 0 {
		t.Warn(fmt.Sprintf("%d kinds could not be searched for marks, such as %s.", len(scan.Unread), scan.Unread[0]))
	}
	t.dependencies = append(t.dependencies, namespace.Ref)
	if ownKeep := len(t.guard.Settings.Marks(namespace)) > 0 || !namespace.KeptAsDependency(); t.wholeNamespace() && t.guard.Settings.Guards(namespace) && ownKeep {
		return append(scan.Objects, namespace), nil
	}
	return scan.Objects, nil
}

// checkNamespace returns nil once the guard lets the Namespace be deleted, and otherwise why it does not.
func (t *unkeeping) checkNamespace(ctx context.Context) error {
	if !t.wholeNamespace() || !t.guard.Enforced() {
		return nil
	}
	ref := object.NewRef(object.NamespaceKind, "", t.namespace)
	for {
		namespace, err := t.readNamespace(ctx, t.namespace)
		switch {
		case apierrors.IsNotFound(err):
			return nil
		case err != nil:
			return fmt.Errorf("it is not known whether %s can be deleted: %s", ref, phrase.Cause(err))
		case !t.guard.Settings.Guards(namespace):
			return nil
		}
		if err := t.checkStaying(ref); err != nil || t.DryRun {
			return err
		}
		if err := t.checkContents(ctx, ref); err != nil {
			return err
		}
		if !pause(ctx) {
			return fmt.Errorf("%s is still guarded: nothing that you can list keeps it, and Keeper's controller has not freed it. See that the controller runs, and: %s",
				ref, phrase.Command("kubectl", "get", "retentions", "-n", t.namespace))
		}
	}
}

// checkStaying names what this command has left kept, if that holds the Namespace.
func (t *unkeeping) checkStaying(namespace object.Ref) error {
	staying := slices.DeleteFunc(slices.Collect(maps.Keys(t.stayingKept)), func(ref object.Ref) bool {
		return ref != namespace && !t.guard.Settings.Depends(object.DependNamespace)
	})
	if len(staying) == 0 {
		return nil
	}
	return fmt.Errorf("%s cannot be deleted, because of what is still kept: %s. Remove what asks for that, or overrule it with --force", namespace, inOrder(staying))
}

// checkContents finds the reasons that no waiting would end.
func (t *unkeeping) checkContents(ctx context.Context, namespace object.Ref) error {
	contents, _ := t.Client.Live().Contents(ctx, namespace) // the controller reads what this user may not
	var dependents []object.Ref
	for _, o := range slices.DeleteFunc(contents, func(o *object.Object) bool { return !t.guard.Settings.KeepsDependencies(o) }) {
		dependents = append(dependents, o.Ref)
	}
	if len(dependents) > 0 && t.guard.Settings.Depends(object.DependNamespace) {
		return fmt.Errorf("%s cannot be deleted, because of what is kept again: %s. To see why, run: %s",
			namespace, inOrder(dependents), phrase.Command("keeper", "list", "-n", t.namespace))
	}
	if failed := t.Client.Kinds().Failed(); len(failed) > 0 {
		return fmt.Errorf("%s stays guarded, because it may hold kept objects of an API group that does not answer: %s. Repair that, or run: %s",
			namespace, strings.Join(failed, ", "), phrase.Command("keeper", "unkeep", "namespace/"+t.namespace, "--force"))
	}
	return nil
}
