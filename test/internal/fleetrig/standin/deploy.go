package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release/common"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"keeper.dev/keeper/test/internal/fleetrig/fleetapi"
)

// deploy installs or upgrades the deployment's release, and returns the value for status.release.
func (a *agent) deploy(ctx context.Context, d *fleetapi.Deployment) (string, error) {
	loaded, files, err := a.load(ctx, d)
	if err != nil {
		return "", err
	}
	namespace, name := d.Release()
	h, err := helmIn(namespace)
	if err != nil {
		return "", err
	}
	last, err := h.last(name)
	if err != nil {
		return "", err
	}
	if last != nil && last.Info.Status == common.StatusUninstalling {
		if err := h.uninstall(name); err != nil {
			return "", err
		}
		last = nil
	}

	options := d.Spec.Options.Helm
	force := options.Force || d.Spec.Options.CorrectDrift.Force
	renderer := postRenderer{a.local, d, files}
	timeout, wait := time.Duration(options.TimeoutSeconds)*time.Second, kube.HookOnlyStrategy
	if timeout > 0 {
		wait = kube.StatusWatcherStrategy
	}
	if last == nil {
		install := action.NewInstall(h.Configuration)
		install.ReleaseName, install.Namespace, install.CreateNamespace, install.Replace = name, namespace, true, true
		install.PostRenderer, install.Timeout, install.WaitStrategy = renderer, timeout, wait
		install.RollbackOnFailure, install.ForceReplace, install.TakeOwnership = options.Atomic, force, options.TakeOwnership
		install.DisableOpenAPIValidation = true // it is slow, and the API server validates anyway
		install.ServerSideApply = !force && !options.TakeOwnership
		_, err = install.Run(loaded, options.Values)
	} else {
		upgrade := action.NewUpgrade(h.Configuration)
		upgrade.Namespace, upgrade.MaxHistory, upgrade.DisableOpenAPIValidation = namespace, history, true
		upgrade.PostRenderer, upgrade.Timeout, upgrade.WaitStrategy = renderer, timeout, wait
		// The real agent's upgrades take ownership whatever the option says.
		upgrade.RollbackOnFailure, upgrade.ForceReplace, upgrade.TakeOwnership = options.Atomic, force, true
		upgrade.ServerSideApply = "auto"
		if force {
			upgrade.ServerSideApply = "false"
		}
		_, err = upgrade.Run(name, loaded, options.Values)
	}
	if err != nil {
		return "", err
	}
	return h.newestID(name)
}

func (a *agent) load(ctx context.Context, d *fleetapi.Deployment) (*chart.Chart, fleetapi.Files, error) {
	content := fleetapi.Object(fleetapi.ContentKind, "", d.ContentName())
	if err := a.upstream.Get(ctx, client.ObjectKeyFromObject(content), content); err != nil {
		return nil, nil, fmt.Errorf("read the content: %w", err)
	}
	files, err := fleetapi.ReadContent(content)
	if err != nil {
		return nil, nil, err
	}
	files = files.Chart(d)
	var buffered []*archive.BufferedFile
	for _, file := range files.Sorted() {
		buffered = append(buffered, &archive.BufferedFile{Name: file.Name, Data: []byte(file.Content)})
	}
	loaded, err := loader.LoadFiles(buffered)
	if err != nil {
		return nil, nil, fmt.Errorf("load the chart: %w", err)
	}
	loaded.Metadata.Annotations = labels.Merge(loaded.Metadata.Annotations, d.ChartAnnotations(a.namespace))
	return loaded, files, nil
}

type postRenderer struct {
	local      client.Client
	deployment *fleetapi.Deployment
	chart      fleetapi.Files
}

func (p postRenderer) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) {
	objects, err := p.deployment.PostRender(rendered.String(), p.chart)
	if err != nil {
		return nil, err
	}
	if p.deployment.Spec.Options.Namespace != "" {
		for _, u := range objects {
			if namespaced, err := p.local.IsObjectNamespaced(u); err != nil {
				return nil, err
			} else if !namespaced {
				return nil, fmt.Errorf("invalid cluster scoped object %s %s: use defaultNamespace", u.GetKind(), u.GetName())
			}
		}
	}
	manifest, err := fleetapi.Manifest(objects)
	return bytes.NewBufferString(manifest), err
}

// rollBack applies the newest revision again as a new one, and returns the value for status.release.
func rollBack(d *fleetapi.Deployment) (string, error) {
	namespace, name := d.Release()
	h, err := helmIn(namespace)
	if err != nil {
		return "", err
	}
	current, err := h.last(name)
	if current == nil {
		return "", errors.Join(errors.New("there is no release to roll back"), err)
	}
	rollback := action.NewRollback(h.Configuration)
	rollback.Version, rollback.MaxHistory, rollback.WaitStrategy = current.Version, history, kube.HookOnlyStrategy
	rollback.ServerSideApply, rollback.ForceReplace = "false", d.Spec.CorrectDrift.Force
	if err := rollback.Run(name); err != nil {
		// The real agent erases a failed rollback, and writes the record before it back from memory.
		if _, missing := h.Releases.Delete(name, current.Version+1); missing == nil {
			err = errors.Join(err, h.Releases.Update(current))
		}
		return "", err
	}
	return h.newestID(name)
}
