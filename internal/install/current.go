package install

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
)

var deployments = appsv1.SchemeGroupVersion.WithResource("deployments")

// Current returns the options of the cluster's installation, or the defaults if it has none, and whether it has a guard.
// If the guard is gone or damaged, the settings are what parse makes of the controller's arguments.
func Current(ctx context.Context, client cluster.Cluster, parse func(args []string) (object.Settings, error)) (options Options, guarded bool, err error) {
	if kind, _ := client.Kinds().Lookup(object.GuardPolicy.GroupKind()); kind == nil || kind.Resource.Version != "v1" {
		return options, false, errors.New("this cluster has no ValidatingAdmissionPolicy: Keeper needs Kubernetes 1.30 or later")
	}
	settings, err := guard.Installed(ctx, client)
	if err != nil && !errors.Is(err, guard.ErrDamaged) {
		return options, false, err
	}
	guarded = settings != nil || err != nil
	options, args, err := currentController(ctx, client)
	if err != nil {
		return options, false, err
	}
	if settings != nil {
		options.Settings = *settings
	} else if options.Settings, err = parse(args); err != nil {
		return options, false, fmt.Errorf("the guard has lost its settings, and the arguments of Keeper's Deployment, %q, do not give them: %w", args, err)
	}
	return options, guarded, nil
}

// currentController returns the options that say where the controller runs, and its arguments if it has a Deployment.
func currentController(ctx context.Context, client cluster.Cluster) (options Options, args []string, err error) {
	options.Image = DefaultImage()
	u, err := client.API().Get(ctx, cluster.Address{Resource: deployments, Namespace: object.Namespace, Name: name})
	if apierrors.IsNotFound(err) {
		account := cluster.LookAt(ctx, client.Live(), accountRef(object.Namespace))
		if account.Unreadable != "" {
			return options, nil, errors.New("read Keeper's service account: " + account.Unreadable)
		}
		options.ExternalController = account.Object != nil && account.Object.Annotations[externalKey] != ""
		return options, nil, nil
	}
	var running appsv1.Deployment
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &running)
	}
	if err != nil {
		return options, nil, fmt.Errorf("read Keeper's Deployment: %w", err)
	}
	for _, container := range running.Spec.Template.Spec.Containers {
		if container.Name == name {
			options.Image, args = container.Image, container.Args
		}
	}
	return options, args, nil
}
