package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
)

const fieldManager = "keeper-install"

// Current returns the options of the cluster's installation, or the defaults if it has none.
// If the guard is gone or damaged, the settings are what parse makes of the controller's arguments.
func Current(ctx context.Context, client *cluster.Client, parse func(args []string) (core.Settings, error)) (options Options, installed bool, err error) {
	if kind, _ := client.Kinds.Table().Lookup(guard.PolicyRef.GroupKind()); kind == nil || kind.Resource.Version != "v1" {
		return options, false, errors.New("this cluster has no ValidatingAdmissionPolicy: Keeper needs Kubernetes 1.30 or later")
	}
	settings, err := guard.Installed(ctx, client)
	if err != nil && !errors.Is(err, guard.ErrDamaged) {
		return options, false, err
	}
	if settings != nil {
		options.Settings = *settings
	}
	options.Image = PlaceholderImage
	u, err := client.Dynamic.Resource(appsv1.SchemeGroupVersion.WithResource("deployments")).Namespace(core.Namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return options, settings != nil, nil
	}
	var running appsv1.Deployment
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &running)
	}
	if err != nil {
		return options, false, fmt.Errorf("read Keeper's Deployment: %w", err)
	}
	for _, container := range running.Spec.Template.Spec.Containers {
		if container.Name != name {
			continue
		}
		if options.Image = container.Image; settings == nil {
			if options.Settings, err = parse(container.Args); err != nil {
				return options, false, fmt.Errorf("the guard has lost its settings, and the arguments of Keeper's Deployment, %q, do not give them: %w", container.Args, err)
			}
		}
	}
	return options, settings != nil, nil
}

// Survey finds the objects that the next settings guard and the present ones, if any, do not.
func Survey(ctx context.Context, client *cluster.Client, present *core.Settings, next core.Settings, progress cluster.Progress) cluster.Scan {
	return client.Live().Survey(ctx, progress, func(o *core.Object) bool {
		return next.Guards(o) && (present == nil || present.Audit || !present.Guards(o))
	})
}

// Apply creates or updates each object, and tells of it.
func Apply(ctx context.Context, client *cluster.Client, parts []Part, applied func(core.Ref)) error {
	for _, part := range parts {
		for _, object := range part.Objects {
			ref := RefOf(object)
			kind, err := client.Kinds.Table().Lookup(ref.GroupKind())
			if kind == nil {
				return errors.Join(fmt.Errorf("the cluster does not serve %s", ref.GroupKind()), err)
			}
			api := client.Dynamic.Resource(object.GroupVersionKind().GroupVersion().WithResource(kind.Resource.Resource))
			if err := replaceActions(ctx, api, object); err != nil {
				return fmt.Errorf("set the mode of %s: %w", ref, err)
			}
			if _, err := api.Namespace(ref.Namespace).Apply(ctx, ref.Name, object, metav1.ApplyOptions{FieldManager: fieldManager, Force: true}); err != nil {
				return fmt.Errorf("apply %s: %w", ref, err)
			}
			applied(ref)
		}
	}
	return nil
}

// replaceActions overwrites the validationActions of an existing binding, and leaves other objects alone.
// An apply merges that list as a set, so it would add Warn to another manager's Deny, which is invalid.
func replaceActions(ctx context.Context, api dynamic.ResourceInterface, object *unstructured.Unstructured) error {
	actions, found, err := unstructured.NestedStringSlice(object.Object, "spec", "validationActions")
	if !found {
		return err
	}
	list, err := json.Marshal(actions)
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"spec":{"validationActions":%s}}`, list)
	_, err = api.Patch(ctx, object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// RefOf names one of the installation's objects.
func RefOf(object *unstructured.Unstructured) core.Ref {
	return core.NewRef(object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName())
}

// Await returns once Keeper's kinds are served and the guard denies, or in audit mode does not.
func Await(ctx context.Context, client *cluster.Client, settings core.Settings) error {
	var pending error
	err := wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		switch err := guard.Check(ctx, client); {
		case ctx.Err() != nil:
			return false, ctx.Err()
		case !settings.Audit:
			pending = err
		case errors.Is(err, guard.ErrNotEnforced):
			pending = nil
		default:
			pending = errors.Join(errors.New("the guard does not yet merely warn"), err)
		}
		for _, name := range []string{cluster.RetentionKind.Kind, "KeepPolicy", "ClusterKeepPolicy"} {
			if kind, _ := client.Live().Kind(schema.GroupKind{Group: cluster.RetentionKind.Group, Kind: name}); kind == nil {
				pending = fmt.Errorf("the cluster does not serve %s yet", name)
			}
		}
		return pending == nil, nil
	})
	if err != nil {
		return fmt.Errorf("wait for the installation: %w", errors.Join(pending, err))
	}
	return nil
}
