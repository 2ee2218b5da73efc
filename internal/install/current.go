package install

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/core"
	"keeper.dev/keeper/internal/cluster"
	"keeper.dev/keeper/internal/guard"
)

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

// Survey finds the objects that the next settings guard and the present ones, if any, do not; and those for which it is the other way round.
func Survey(ctx context.Context, client *cluster.Client, present *core.Settings, next core.Settings, progress cluster.Progress) cluster.Scan {
	return client.Live().Survey(ctx, progress, func(o *core.Object) bool {
		return next.Guards(o) != (present != nil && !present.Audit && present.Guards(o))
	})
}
