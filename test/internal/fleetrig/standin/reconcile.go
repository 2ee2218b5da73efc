package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
)

// hopeless lists errors after which the real agent waits for a new deployment ID. It retries any other.
var hopeless = []string{
	"annotation validation error", "chart requires kubeVersion", "error validating data", "MalformedYAMLError",
	"spec is immutable after creation", "spec for fields other than", "timed out waiting for the condition",
	"unknown field", "YAML parse error",
}

func (a *agent) fetch(ctx context.Context, name string) (*unstructured.Unstructured, *fleetapi.Deployment, error) {
	u := fleetapi.Object(fleetapi.DeploymentKind, a.deployments, name)
	if err := a.upstream.Get(ctx, client.ObjectKeyFromObject(u), u); err != nil {
		return nil, nil, err
	}
	d, err := fleetapi.ReadDeployment(u)
	return u, d, err
}

func (a *agent) reconcile(ctx context.Context, t task) error {
	before, d, err := a.fetch(ctx, t.deployment)
	if apierrors.IsNotFound(err) {
		if t.step == stepDeploy {
			// A failure is not returned, because the real agent does not try again.
			if err := a.uninstallDeployment(t.deployment); err != nil {
				log.Printf("%s: %v", t.deployment, err)
			}
		}
		return nil
	}
	if err != nil || d.Spec.Paused {
		return err
	}
	_, hash := fleetapi.ObjectSet(d.Name)
	a.owners.Store(hash, d.Name)

	var failure error
	if t.step == stepDeploy {
		failure = a.ensureDeployed(ctx, d)
		setCondition(&d.Status, "Deployed", failure)
	}
	if d.Applied() && d.Status.Release != "" {
		failure = errors.Join(failure, a.monitor(ctx, d))
	}

	after := before.DeepCopy()
	if after.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&d.Status); err != nil {
		return err
	}
	if !reflect.DeepEqual(before, after) {
		err = client.IgnoreNotFound(a.upstream.Status().Patch(ctx, after, client.MergeFrom(before)))
	}
	return errors.Join(failure, err)
}

// ensureDeployed deploys on a new deployment ID, or if the record that the status names is gone.
func (a *agent) ensureDeployed(ctx context.Context, d *fleetapi.Deployment) error {
	if d.Applied() {
		if d.Status.Release == "" {
			return nil
		}
		if record, err := stored(d.Status.Stored()); err != nil {
			return err
		} else if record != nil {
			return a.tendNamespace(ctx, d)
		}
	}
	id, err := a.deploy(ctx, d)
	if err != nil && !slices.ContainsFunc(hopeless, func(phrase string) bool { return strings.Contains(err.Error(), phrase) }) {
		return err
	}
	d.Status.AppliedDeploymentID, d.Status.Release = d.Spec.DeploymentID, id
	setCondition(&d.Status, "Installed", err)
	if err != nil {
		log.Printf("%s: giving up: %v", d.Name, err)
		d.Status.Ready, d.Status.NonModified = false, true
		setCondition(&d.Status, "Ready", err)
		return nil
	}
	log.Printf("%s: deployed %s", d.Name, id)
	return a.tendNamespace(ctx, d)
}

// monitor reports on the live objects, and corrects drift if the story allows it.
func (a *agent) monitor(ctx context.Context, d *fleetapi.Deployment) (err error) {
	err = a.inspect(ctx, d)
	setCondition(&d.Status, "Monitored", err)
	if err != nil || d.Status.NonModified || !d.Spec.CorrectDrift.Enabled {
		return err
	}
	if d.Annotations[fleetapi.RollbackAnnotation] != d.Status.Release {
		return nil
	}
	log.Printf("%s: rolling back %+v", d.Name, d.Status.ModifiedStatus)
	id, err := rollBack(d)
	if err != nil {
		return fmt.Errorf("correct drift: %w", err)
	}
	d.Status.Release = id
	return nil
}

// tendNamespace makes the options the only labels, or the only annotations, of the release's namespace.
func (a *agent) tendNamespace(ctx context.Context, d *fleetapi.Deployment) error {
	name, _, _ := d.Status.Stored()
	var before corev1.Namespace
	if err := a.local.Get(ctx, client.ObjectKey{Name: name}, &before); err != nil {
		return fmt.Errorf("read namespace %s: %w", name, err)
	}
	after := before.DeepCopy()
	if wanted := d.Spec.Options.NamespaceLabels; wanted != nil {
		maps.DeleteFunc(after.Labels, func(key, _ string) bool {
			return key != corev1.LabelMetadataName && !strings.HasPrefix(key, "pod-security.kubernetes.io/")
		})
		after.Labels = labels.Merge(wanted, after.Labels)
	}
	if wanted := d.Spec.Options.NamespaceAnnotations; wanted != nil {
		after.Annotations = wanted
	}
	if maps.Equal(before.Labels, after.Labels) && maps.Equal(before.Annotations, after.Annotations) {
		return nil
	}
	return a.local.Update(ctx, after)
}

func setCondition(status *fleetapi.Status, conditionType string, err error) {
	condition := fleetapi.Condition{Type: conditionType, Status: "True"}
	if err != nil {
		condition.Status, condition.Message = "False", err.Error()
	}
	if i := slices.IndexFunc(status.Conditions, func(c fleetapi.Condition) bool { return c.Type == conditionType }); i >= 0 {
		status.Conditions[i] = condition
	} else {
		status.Conditions = append(status.Conditions, condition)
	}
}
