package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"helm.sh/helm/v4/pkg/action"
	release "helm.sh/helm/v4/pkg/release/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
)

// releases returns the newest revision of each of this agent's releases, in order of name.
func (a *agent) releases() ([]*release.Release, error) {
	h, err := helmIn(metav1.NamespaceAll)
	if err != nil {
		return nil, err
	}
	list := action.NewList(h.Configuration)
	list.StateMask = action.ListAll
	all, err := list.Run()
	if err != nil {
		return nil, fmt.Errorf("list releases: %w", err)
	}
	var own []*release.Release
	for _, found := range all {
		r := found.(*release.Release)
		if deploymentOf(r) != "" && r.Chart.Metadata.Annotations[fleetapi.AgentAnnotation] == a.namespace {
			own = append(own, r)
		}
	}
	return own, nil
}

func deploymentOf(r *release.Release) string {
	return r.Chart.Metadata.Annotations[fleetapi.BundleIDAnnotation]
}

// uninstallDeployment removes the first release of a deployment. Any other is left to the collector.
func (a *agent) uninstallDeployment(name string) error {
	releases, err := a.releases()
	for _, r := range releases {
		if deploymentOf(r) == name {
			return remove(r)
		}
	}
	return err
}

func (a *agent) collectForever(ctx context.Context) {
	for {
		if err := a.collect(ctx); err != nil {
			log.Printf("collector: %v", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait.Jitter(a.collectEvery, 1)):
		}
	}
}

// collect removes releases that their deployment no longer asks for. The real
// agent's pass ends at the first failure, and at the first orphan in any case.
func (a *agent) collect(ctx context.Context) error {
	releases, err := a.releases()
	if err != nil {
		return err
	}
	for _, r := range releases {
		_, d, err := a.fetch(ctx, deploymentOf(r))
		if apierrors.IsNotFound(err) {
			return a.removeOrphan(ctx, r)
		}
		if err != nil {
			return fmt.Errorf("read BundleDeployment %s: %w", deploymentOf(r), err)
		}
		if namespace, name := d.Release(); namespace != r.Namespace || name != r.Name {
			if err := remove(r); err != nil {
				return err
			}
		}
	}
	return nil
}

// removeOrphan looks again under the lock, or a slow uninstall could take the objects of the next install.
func (a *agent) removeOrphan(ctx context.Context, r *release.Release) error {
	defer a.lock(deploymentOf(r))()
	if _, _, err := a.fetch(ctx, deploymentOf(r)); !apierrors.IsNotFound(err) {
		return err
	}
	return remove(r)
}

// remove uninstalls a release or, under keepResources, only forgets it.
func remove(r *release.Release) error {
	h, err := helmIn(r.Namespace)
	if err != nil {
		return err
	}
	if r.Chart.Metadata.Annotations[fleetapi.KeepResourcesAnnotation] != "true" {
		log.Printf("%s: uninstalling %s/%s", deploymentOf(r), r.Namespace, r.Name)
		return h.uninstall(r.Name)
	}
	// The real agent looks for records under the deployment's name, so it never forgets a release of another.
	if r.Name != deploymentOf(r) {
		return nil
	}
	revisions, err := h.Releases.History(r.Name)
	for _, revision := range revisions {
		if _, err := h.Releases.Delete(r.Name, revision.(*release.Release).Version); err != nil {
			return fmt.Errorf("forget release %s: %w", r.Name, err)
		}
	}
	return err
}
