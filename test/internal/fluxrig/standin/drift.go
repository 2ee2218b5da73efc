package main

import (
	"context"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/runtime/conditions"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A drift is an object that is not as the record says.
type drift struct {
	summary string
	correct func(context.Context) error
}

func (p *pass) findDrift(ctx context.Context, record *releasev1.Release) (drifts []drift, err error) {
	if !p.hr.GetDriftDetection().MustDetectChanges() {
		return nil, nil
	}
	cluster, err := client.New(p.target, client.Options{})
	if err != nil {
		return nil, fmt.Errorf("create a client: %w", err)
	}
	objects, err := p.helm.KubeClient.Build(strings.NewReader(record.Manifest), false)
	if err != nil {
		return nil, fmt.Errorf("read the manifest: %w", err)
	}
	for _, info := range objects {
		want := info.Object.(*unstructured.Unstructured)
		// Helm adds these as it applies, so the manifest lacks them.
		want.SetLabels(merged(want.GetLabels(), map[string]string{"app.kubernetes.io/managed-by": "Helm"}))
		want.SetAnnotations(merged(want.GetAnnotations(), map[string]string{
			"meta.helm.sh/release-name": record.Name, "meta.helm.sh/release-namespace": record.Namespace,
		}))
		found, err := compare(ctx, client.WithFieldOwner(cluster, fieldManager), want)
		if err != nil {
			return nil, fmt.Errorf("compare %s: %w", info.ObjectName(), err)
		}
		if found != nil {
			drifts = append(drifts, *found)
		}
	}
	return drifts, nil
}

// compare asks what a server-side apply would change. A label or an annotation that the chart does not render is never drift.
func compare(ctx context.Context, cluster client.Client, want *unstructured.Unstructured) (*drift, error) {
	if exempt(want) {
		return nil, nil
	}
	name := fmt.Sprintf("%s/%s/%s", want.GetKind(), want.GetNamespace(), want.GetName())
	live := want.DeepCopy()
	if err := cluster.Get(ctx, client.ObjectKeyFromObject(want), live); apierrors.IsNotFound(err) {
		return &drift{name + " removed", func(ctx context.Context) error { return cluster.Create(ctx, want) }}, nil
	} else if err != nil {
		return nil, err
	}
	applied := want.DeepCopy()
	if err := cluster.Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), client.DryRunAll, client.ForceOwnership); err != nil {
		return nil, err
	}

	corrected := live.DeepCopy()
	for field, value := range applied.Object {
		if field != "metadata" && field != "status" {
			corrected.Object[field] = value
		}
	}
	corrected.SetLabels(merged(live.GetLabels(), want.GetLabels()))
	corrected.SetAnnotations(merged(live.GetAnnotations(), want.GetAnnotations()))
	if equality.Semantic.DeepEqual(live, corrected) {
		return nil, nil
	}
	return &drift{name + " changed", func(ctx context.Context) error { return cluster.Patch(ctx, corrected, client.MergeFrom(live)) }}, nil
}

func exempt(object client.Object) bool {
	return merged(object.GetLabels(), object.GetAnnotations())[helmv2.DriftDetectionMetadataKey] == helmv2.DriftDetectionDisabledValue
}

// reportDrift returns the step that corrects it, or nil if the spec asks only for the warning.
func (p *pass) reportDrift(drifts []drift) *step {
	release := p.hr.Status.History.Latest().FullReleaseName()
	var list strings.Builder
	for _, d := range drifts {
		list.WriteString("\n" + d.summary)
	}
	message := fmt.Sprintf("Cluster state of release %s has drifted from the desired state:%s", release, &list)
	p.events.Event(p.hr, corev1.EventTypeWarning, helmv2.DriftDetectedReason, message)
	conditions.MarkTrue(p.hr, helmv2.DriftedCondition, helmv2.DriftDetectedReason, "%s", message)
	if p.hr.GetDriftDetection().GetMode() != helmv2.DriftDetectionEnabled {
		return nil
	}
	return &step{"correct cluster drift", correcting, func(ctx context.Context) error {
		for _, d := range drifts {
			if err := d.correct(ctx); err != nil {
				p.events.Eventf(p.hr, corev1.EventTypeWarning, "DriftCorrectionFailed", "Failed to correct cluster state of release %s: %s", release, err)
				return nil // The next look finds what is left, and asks for a retry.
			}
		}
		p.events.Eventf(p.hr, corev1.EventTypeNormal, "DriftCorrected", "Cluster state of release %s has been corrected:%s", release, &list)
		return nil
	}}
}
