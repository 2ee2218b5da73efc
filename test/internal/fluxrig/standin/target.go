package main

import (
	"context"
	"crypto/sha256"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v4/pkg/action"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// releaseName fits the spec's name into Helm's limit, with a hash to keep long names apart.
func releaseName(hr *helmv2.HelmRelease) string {
	name := hr.GetReleaseName()
	if len(name) > 53 {
		return fmt.Sprintf("%.40s-%.6x", name, sha256.Sum256([]byte(name)))
	}
	return name
}

// targetChanged reports whether the spec now describes another release than the history does.
func (p *pass) targetChanged() bool {
	latest := p.hr.Status.History.Latest()
	if latest == nil || p.hr.Status.StorageNamespace == "" {
		return false
	}
	reinstalls := p.hr.GetUpgrade().GetChartNameChangeStrategy() == helmv2.ChartNameChangeStrategyReinstall
	return p.hr.Status.StorageNamespace != p.hr.GetStorageNamespace() ||
		latest.Namespace != p.hr.GetReleaseNamespace() ||
		latest.Name != releaseName(p.hr) ||
		latest.ChartName != p.chart.Name() && reinstalls
}

// connect finds the cluster that holds the release's objects and records.
func (p *pass) connect(ctx context.Context) error {
	if p.hr.Spec.KubeConfig == nil {
		p.target = p.config
		return nil
	}
	ref := p.hr.Spec.KubeConfig.SecretRef
	var secret corev1.Secret
	if err := p.client.Get(ctx, client.ObjectKey{Namespace: p.hr.Namespace, Name: ref.Name}, &secret); err != nil {
		return fmt.Errorf("get the kubeconfig: %w", err)
	}
	keys := []string{"value", "value.yaml"}
	if ref.Key != "" {
		keys = []string{ref.Key}
	}
	for _, key := range keys {
		if content, ok := secret.Data[key]; ok {
			config, err := clientcmd.RESTConfigFromKubeConfig(content)
			if err != nil {
				return fmt.Errorf("read the kubeconfig in Secret %s: %w", ref.Name, err)
			}
			config.QPS = p.config.QPS
			p.target = config
			return nil
		}
	}
	return fmt.Errorf("the Secret %s has none of the keys %v", ref.Name, keys)
}

// openStorage readies Helm. Records are where the status says, but documents without a
// namespace go where the spec says, even when it is an old release that is being uninstalled.
func (p *pass) openStorage() error {
	kinds, err := discovery.NewDiscoveryClientForConfig(p.target)
	if err != nil {
		return fmt.Errorf("create a discovery client: %w", err)
	}
	cached := memory.NewMemCacheClient(kinds)
	getter := &clientGetter{p.target, p.hr.GetReleaseNamespace(), cached, restmapper.NewDeferredDiscoveryRESTMapper(cached)}
	p.helm = action.NewConfiguration()
	if err := p.helm.Init(getter, p.hr.Status.StorageNamespace, "secret"); err != nil {
		return fmt.Errorf("open Helm's storage: %w", err)
	}
	p.journal = &journal{Driver: p.helm.Releases.Driver, status: &p.hr.Status}
	p.helm.Releases.Driver = p.journal
	return nil
}

// clientGetter gives Helm a cluster without a kubeconfig file.
type clientGetter struct {
	config    *rest.Config
	namespace string
	discovery discovery.CachedDiscoveryInterface
	mapper    apimeta.RESTMapper
}

func (g *clientGetter) ToRESTConfig() (*rest.Config, error) { return rest.CopyConfig(g.config), nil }

func (g *clientGetter) ToRESTMapper() (apimeta.RESTMapper, error) { return g.mapper, nil }

func (g *clientGetter) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return g.discovery, nil
}

func (g *clientGetter) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(clientcmdapi.Config{}, &clientcmd.ConfigOverrides{
		Context: clientcmdapi.Context{Namespace: g.namespace},
	})
}
