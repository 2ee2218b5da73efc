package fluxrig

import (
	"errors"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// await waits until the HelmRelease passes the test, and returns it as it was then.
func (f *Flux) await(name string, test func(*helmv2.HelmRelease) error) (hr *helmv2.HelmRelease) {
	f.s.Helper()
	f.s.Eventually(func() error {
		hr = f.stub(name)
		if err := f.s.Client.Get(f.s.Context(), client.ObjectKeyFromObject(hr), hr); err != nil {
			return err
		}
		if err := test(hr); err != nil {
			status, _ := yaml.Marshal(hr.Status)
			return fmt.Errorf("HelmRelease %s: %w\n%s", name, err, status)
		}
		return nil
	})
	return hr
}

// Condition waits for a condition about the current generation. Flux writes
// conditions just before the rest of the status, which may still be the old one.
func (f *Flux) Condition(name, kind string, status metav1.ConditionStatus, reason string) *helmv2.HelmRelease {
	f.s.Helper()
	return f.await(name, func(hr *helmv2.HelmRelease) error {
		if c := conditions.Get(hr, kind); c == nil || c.Status != status || c.Reason != reason || c.ObservedGeneration != hr.Generation {
			return fmt.Errorf("%s is not %s with %s", kind, status, reason)
		}
		return nil
	})
}

// Stalled waits until Flux has given up on the current generation for the reason, such as RetriesExceeded.
func (f *Flux) Stalled(name, reason string) *helmv2.HelmRelease {
	f.s.Helper()
	return f.await(name, func(hr *helmv2.HelmRelease) error {
		if !conditions.IsStalled(hr) || conditions.GetReason(hr, meta.StalledCondition) != reason || hr.Status.ObservedGeneration != hr.Generation {
			return fmt.Errorf("it has not stalled with %s", reason)
		}
		return nil
	})
}

// Ready waits until the HelmRelease is Ready for its current generation and the published chart.
func (f *Flux) Ready(name string) *helmv2.HelmRelease {
	f.s.Helper()
	return f.await(name, func(hr *helmv2.HelmRelease) error {
		if !conditions.IsReady(hr) || hr.Status.ObservedGeneration != hr.Generation {
			return errors.New("it is not Ready")
		}
		if chart := f.published(hr.Spec.ChartRef.Namespace, hr.Spec.ChartRef.Name); hr.Status.History.Latest().VersionedChartName() != chart {
			return fmt.Errorf("it has not released %s", chart)
		}
		return nil
	})
}

// Settled waits until the HelmRelease is Ready, and asserts that two more passes release nothing.
// The second is for whatever Keeper does in answer to the first.
func (f *Flux) Settled(name string) *helmv2.HelmRelease {
	f.s.Helper()
	before := f.Ready(name).Status.History.Latest()
	f.Reconcile(name)
	f.Reconcile(name)
	hr := f.Ready(name)
	// A reinstall may come out at the same number, but not with the same digest.
	if after := hr.Status.History.Latest(); after.Digest != before.Digest {
		f.s.Fatalf("HelmRelease %s has not settled: %s was followed by %s", name, before.FullReleaseName(), after.FullReleaseName())
	}
	return hr
}

// Events counts the events with the reason on the HelmRelease so far, repeats included. They are written
// in the background, and Kubernetes' recorder drops most of an object's after the first 25.
func (f *Flux) Events(name, reason string) (count int) {
	f.s.Helper()
	var events corev1.EventList
	f.s.Check(f.s.Client.List(f.s.Context(), &events, client.InNamespace(f.s.NS), client.MatchingFields{
		"involvedObject.kind": helmv2.HelmReleaseKind, "involvedObject.name": name, "reason": reason,
	}))
	for _, event := range events.Items {
		count += max(1, int(event.Count))
	}
	return count
}
