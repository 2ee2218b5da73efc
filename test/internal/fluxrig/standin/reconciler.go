package main

import (
	"context"
	"errors"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/fluxcd/pkg/runtime/patch"
	"helm.sh/helm/v4/pkg/action"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// errAgain ends a pass that has more to do. The next one comes after the same backoff as a failure's.
var errAgain = errors.New("to be continued")

type reconciler struct {
	client client.Client
	config *rest.Config
	events record.EventRecorder
}

// A pass is one look at one HelmRelease.
type pass struct {
	*reconciler
	hr      *helmv2.HelmRelease
	patcher *patch.SerialPatcher
	chart   *chart.Chart

	// Set by connect.
	target  *rest.Config
	helm    *action.Configuration
	journal *journal
}

// Reconcile makes one pass, and saves the status however that ends.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	hr := &helmv2.HelmRelease{}
	if err := r.client.Get(ctx, request.NamespacedName, hr); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	p := &pass{reconciler: r, hr: hr, patcher: patch.NewSerialPatcher(hr, r.client)}
	err := p.run(ctx)

	// A request counts as handled even by a pass that failed.
	if token, ok := meta.ReconcileAnnotationValue(hr.Annotations); ok {
		hr.Status.SetLastHandledReconcileRequest(token)
	}
	if err == nil || errors.Is(err, reconcile.TerminalError(nil)) {
		hr.Status.ObservedGeneration = hr.Generation
	}
	if err := utilerrors.FilterOut(p.save(ctx), apierrors.IsNotFound); err != nil {
		return ctrl.Result{}, err
	}
	if err != nil || hr.Spec.Suspend || hr.DeletionTimestamp != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: hr.GetRequeueAfter()}, nil
}

func (p *pass) run(ctx context.Context) error {
	switch {
	case p.hr.DeletionTimestamp != nil:
		return p.finalize(ctx)
	case controllerutil.AddFinalizer(p.hr, helmv2.HelmReleaseFinalizer):
		return errAgain
	case p.hr.Spec.Suspend:
		return nil
	}
	if field := notImitated(p.hr); field != "" {
		conditions.MarkFalse(p.hr, meta.ReadyCondition, "NotImitated", "the stand-in does not imitate %s", field)
		return p.stall("NotImitated", "the stand-in does not imitate %s", field)
	}

	conditions.MarkReconciling(p.hr, meta.ProgressingReason, "Fulfilling prerequisites")
	if err := p.save(ctx); err != nil {
		return err
	}
	if err := p.loadChart(ctx); err != nil {
		return p.unready(helmv2.ArtifactFailedReason, err)
	}
	if err := p.connect(ctx); err != nil {
		return p.unready("RESTClientError", err)
	}
	if p.targetChanged() {
		return p.leaveOldTarget()
	}
	p.beginAttempt()
	if err := p.openStorage(); err != nil {
		return err
	}
	return p.converge(ctx)
}

// beginAttempt notes what is being tried. Anything new about it earns a fresh set of retries.
func (p *pass) beginAttempt() {
	status := &p.hr.Status
	version, values := p.chart.Metadata.Version, valuesDigest(p.hr.GetValues())
	if helmv2.ShouldHandleResetRequest(p.hr) || status.LastAttemptedGeneration != p.hr.Generation ||
		status.LastAttemptedRevision != version || status.LastAttemptedConfigDigest != values {
		status.ClearFailures()
	}
	status.StorageNamespace = p.hr.GetStorageNamespace()
	status.LastAttemptedGeneration = p.hr.Generation
	status.LastAttemptedRevision = version
	status.LastAttemptedConfigDigest = values
}

// notImitated names a field that the stand-in would otherwise ignore, and so let a test pass for no reason.
func notImitated(hr *helmv2.HelmRelease) string {
	spec := hr.Spec
	switch {
	case spec.ChartRef == nil || spec.ChartRef.Kind != helmChartKind:
		return "any chart but a chartRef to a HelmChart"
	case len(spec.ValuesFrom) > 0:
		return "valuesFrom"
	case len(spec.DependsOn) > 0:
		return "dependsOn"
	case spec.ServiceAccountName != "":
		return "serviceAccountName"
	case spec.KubeConfig != nil && spec.KubeConfig.SecretRef == nil:
		return "kubeConfig.configMapRef"
	case hr.GetTest().Enable:
		return "test"
	case hr.GetInstall().GetRetry(false) != nil || hr.GetUpgrade().GetRetry(false) != nil:
		return "the strategy RetryOnFailure"
	case len(hr.GetDriftDetection().Ignore) > 0:
		return "driftDetection.ignore"
	}
	return ""
}
