package flux

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

// Kind is that of HelmReleases.
var Kind = helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind).GroupKind()

// eventPrefix starts the annotations that Flux's controllers copy from an object to its events.
const eventPrefix = "event.toolkit.fluxcd.io/"

var helmReleases = app.Source{Kind: Kind, Digest: digest}

// helmRelease is what Keeper needs of a HelmRelease. It has none of its values.
type helmRelease struct {
	// wanted is the release that the spec asks for, and stored the one that Flux last acted on.
	wanted, stored object.AppKey
	target         string
	// revision and status are those of the newest entry of its history.
	revision int
	status   string
	// waitsUntil is the end of the timeout of that revision's uninstall, if Flux waits in one.
	waitsUntil time.Time
	// deletedAt is nil unless it is being deleted.
	deletedAt *metav1.Time
	traits    []string

	remote, suspended, keepHistory, noHooks bool
	// working is true while Flux may be running an action whose result it has not written yet.
	working bool
	// retrying is true after a failed uninstall that Flux repeats, and abandoned after one that it does not.
	retrying, abandoned bool
	requestedAt         string
	eventAnnotations    map[string]string
}

func digest(u *unstructured.Unstructured) (app.Digest, error) {
	var hr helmv2.HelmRelease
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &hr); err != nil {
		return app.Digest{}, err
	}
	has := func(kind string, status metav1.ConditionStatus, reason string) bool {
		c := apimeta.FindStatusCondition(hr.Status.Conditions, kind)
		return c != nil && c.Status == status && c.Reason == reason
	}
	h := helmRelease{
		wanted: wantedRelease(&hr), stored: storedRelease(&hr), target: hr.GetReleaseNamespace(),
		deletedAt: hr.DeletionTimestamp, traits: traits(&hr),
		remote: hr.Spec.KubeConfig != nil, suspended: hr.Spec.Suspend,
		keepHistory: hr.GetUninstall().KeepHistory, noHooks: hr.GetUninstall().DisableHooks,
		working:     has(meta.ReconcilingCondition, metav1.ConditionTrue, meta.ProgressingReason),
		retrying:    has(helmv2.ReleasedCondition, metav1.ConditionFalse, helmv2.UninstallFailedReason),
		abandoned:   has(helmv2.RemediatedCondition, metav1.ConditionFalse, helmv2.UninstallFailedReason),
		requestedAt: hr.Annotations[meta.ReconcileRequestAnnotation], eventAnnotations: forEvents(hr.Annotations),
	}
	if latest := hr.Status.History.Latest(); latest != nil {
		h.revision, h.status = latest.Version, latest.Status
		if how := hr.GetUninstall(); !how.DisableWait && !latest.Deleted.IsZero() {
			h.waitsUntil = latest.Deleted.Add(how.GetTimeout(hr.GetTimeout()).Duration)
		}
	}
	d := app.Digest{Value: h}
	for _, trait := range h.traits {
		d.Concerns = append(d.Concerns, having(trait))
	}
	if h.remote {
		d.Apps = []object.AppKey{{Namespace: hr.Namespace, Name: hr.Name}}
	}
	return d, nil
}

func forEvents(annotations map[string]string) map[string]string {
	chosen := maps.Clone(annotations)
	maps.DeleteFunc(chosen, func(key, _ string) bool { return !strings.HasPrefix(key, eventPrefix) })
	return chosen
}

// wantedRelease is the release that a HelmRelease's spec asks for.
func wantedRelease(hr *helmv2.HelmRelease) object.AppKey {
	const most, kept, hashed = 53, 40, 6
	name := hr.GetReleaseName()
	if len(name) > most {
		sum := sha256.Sum256([]byte(name))
		name = fmt.Sprintf("%s-%x", name[:kept], sum[:hashed])
	}
	return object.AppKey{Namespace: hr.GetStorageNamespace(), Name: name}
}

// storedRelease is the release that Flux last acted on for a HelmRelease. Its history can be empty while a record exists.
func storedRelease(hr *helmv2.HelmRelease) object.AppKey {
	key := wantedRelease(hr)
	if hr.Status.StorageNamespace != "" {
		key.Namespace = hr.Status.StorageNamespace
	}
	if latest := hr.Status.History.Latest(); latest != nil {
		key.Name = latest.Name
	}
	return key
}
