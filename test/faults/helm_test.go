package faults

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/kube"
	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"

	"keeper.dev/keeper/test/internal/world"
)

const (
	modelRelease = "db"
	modelPolicy  = "model"
	modelChart   = `apiVersion: v1
kind: Secret
metadata: {name: a, labels: {step: "{{ .Values.step }}"}}
stringData: {password: constant}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: b}
data: {step: "{{ .Values.step }}"}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, labels: {step: "{{ .Values.step }}"}}
spec: {accessModes: [ReadWriteOnce], storageClassName: "", resources: {requests: {storage: 1Gi}}}
{{- if not .Values.drop }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: c}
{{- end }}
`
)

// sdk is Helm 4 as a library, for one release. The program would take ten times as long.
type sdk struct {
	*action.Configuration
	namespace string
	steps     int
}

func connectHelm(s *world.Story) genericclioptions.RESTClientGetter {
	kube.ManagedFieldsManager = "helm"
	slog.SetDefault(slog.New(slog.DiscardHandler))
	flags := genericclioptions.NewConfigFlags(true)
	flags.KubeConfig, flags.CacheDir = &s.Kubeconfig, new(s.TempDir())
	return flags.WithWrapConfigFn(func(config *rest.Config) *rest.Config {
		config.QPS = -1
		return config
	})
}

func newSDK(cluster genericclioptions.RESTClientGetter, namespace string) (*sdk, error) {
	h := &sdk{Configuration: action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler)), namespace: namespace}
	if err := h.Init(cluster, namespace, "secret"); err != nil {
		return nil, err
	}
	h.KubeClient.(*kube.Client).Namespace, h.Capabilities = namespace, common.DefaultCapabilities
	return h, nil
}

func (h *sdk) inputs(drop bool) (*chart.Chart, map[string]any) {
	h.steps++
	return &chart.Chart{
		Metadata:  &chart.Metadata{APIVersion: chart.APIVersionV2, Name: "model", Version: "1.0.0"},
		Templates: []*common.File{{Name: "templates/all.yaml", Data: []byte(modelChart)}},
	}, map[string]any{"step": strconv.Itoa(h.steps), "drop": drop}
}

func (h *sdk) install(ctx context.Context, serverSide bool) error {
	install := action.NewInstall(h.Configuration)
	install.ReleaseName, install.Namespace, install.WaitStrategy = modelRelease, h.namespace, kube.HookOnlyStrategy
	// What an earlier install has left behind has another step, and may have another manager.
	install.DisableOpenAPIValidation, install.ServerSideApply, install.ForceConflicts = true, serverSide, serverSide
	source, values := h.inputs(false)
	_, err := install.RunWithContext(ctx, source, values)
	return err
}

func (h *sdk) upgrade(ctx context.Context, drop, force bool) error {
	upgrade := action.NewUpgrade(h.Configuration)
	upgrade.Namespace, upgrade.WaitStrategy, upgrade.DisableOpenAPIValidation = h.namespace, kube.HookOnlyStrategy, true
	if force {
		upgrade.ForceReplace, upgrade.ServerSideApply = true, "false"
	}
	source, values := h.inputs(drop)
	_, err := upgrade.RunWithContext(ctx, modelRelease, source, values)
	return err
}

func (h *sdk) rollback() error {
	rollback := action.NewRollback(h.Configuration)
	rollback.WaitStrategy, rollback.ServerSideApply = kube.HookOnlyStrategy, "false"
	return rollback.Run(modelRelease)
}

func (h *sdk) uninstall() error {
	uninstall := action.NewUninstall(h.Configuration)
	uninstall.WaitStrategy = kube.HookOnlyStrategy
	_, err := uninstall.Run(modelRelease)
	return err
}

// history returns the revisions by number. Helm leaves out a record that it cannot read.
func (h *sdk) history() (map[int]*release.Release, error) {
	found, err := h.Releases.History(modelRelease)
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, fmt.Errorf("read the history: %w", err)
	}
	revisions := map[int]*release.Release{}
	for _, r := range found {
		revisions[r.(*release.Release).Version] = r.(*release.Release)
	}
	return revisions, nil
}
