package main

import (
	"errors"
	"fmt"
	"io"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/cli"
	"helm.sh/helm/v4/pkg/kube"
	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/resource"

	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
)

// history is how many revisions a release keeps.
const history = 2

// helm is the SDK, set up for one operation in one namespace.
type helm struct{ *action.Configuration }

func helmIn(namespace string) (helm, error) {
	h := helm{action.NewConfiguration()}
	if err := h.Init(cli.New().RESTClientGetter(), namespace, "secret"); err != nil {
		return h, fmt.Errorf("set up Helm: %w", err)
	}
	h.KubeClient.(*kube.Client).Namespace = namespace
	h.Releases.MaxHistory = history
	return h, nil
}

// last returns the newest revision, or nil if the release has none.
func (h helm) last(name string) (*release.Release, error) {
	return optional(h.Releases.Last(name))
}

func (h helm) newestID(name string) (string, error) {
	last, err := h.last(name)
	if last == nil {
		return "", errors.Join(fmt.Errorf("release %s has vanished", name), err)
	}
	return fleetapi.ReleaseID(last.Namespace, last.Name, last.Version), nil
}

// stored returns one revision, or nil if its record is gone.
func stored(namespace, name string, revision int) (*release.Release, error) {
	h, err := helmIn(namespace)
	if err != nil {
		return nil, err
	}
	return optional(h.Releases.Get(name, revision))
}

func optional(found any, err error) (*release.Release, error) {
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read a record: %w", err)
	}
	return found.(*release.Release), nil
}

func (h helm) uninstall(name string) error {
	original := h.KubeClient.(*kube.Client)
	h.KubeClient = &ownerBlind{original, map[runtime.Object]resource.RESTClient{}}
	defer func() { h.KubeClient = original }()

	uninstall := action.NewUninstall(h.Configuration)
	uninstall.WaitStrategy = kube.HookOnlyStrategy
	_, err := uninstall.Run(name)
	return err
}

// ownerBlind makes an uninstall delete what another release has adopted, as the
// real agent's Helm 4.2 does. Helm 4.3 spares such objects, but checks only those
// that come with a client, so the client is withheld from Build until Delete.
type ownerBlind struct {
	*kube.Client
	withheld map[runtime.Object]resource.RESTClient
}

func (c *ownerBlind) Build(manifest io.Reader, validate bool) (kube.ResourceList, error) {
	resources, err := c.Client.Build(manifest, validate)
	// Only a hook that is about to be created is validated.
	if !validate {
		for _, info := range resources {
			c.withheld[info.Object], info.Client = info.Client, nil
		}
	}
	return resources, err
}

func (c *ownerBlind) Delete(resources kube.ResourceList, policy metav1.DeletionPropagation) (*kube.Result, []error) {
	for _, info := range resources {
		if info.Client == nil {
			info.Client = c.withheld[info.Object]
		}
	}
	return c.Client.Delete(resources, policy)
}
