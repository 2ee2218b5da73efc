package main

import (
	"strings"

	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/adapters"
	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/install"
)

const (
	kustomizationFile = "kustomization.yaml"
	kustomization     = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n"
	component         = `apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- path: patch.yaml
  target: {kind: Deployment, name: helm-controller}
- path: outlast.yaml
  target: {kind: Deployment|ServiceAccount, name: helm-controller}
- path: outlast.yaml
  target: {kind: Namespace, name: ` + guard.SidecarNamespace + `}
resources:
- account.yaml
`
	outlast = header + `# Keeper's container needs Flux's pod, so what that pod needs is not to be pruned either.
apiVersion: v1
kind: Any
metadata:
  name: any
  annotations:
    kustomize.toolkit.fluxcd.io/prune: disabled
`
)

// addKustomizations adds a folder for each part, the base that has them all, and the sidecar.
// Users copy config/ alone, so it needs its own copy of the CRDs.
func (all files) addKustomizations(options install.Options, parts []install.Part) (err error) {
	notice := header + install.TrashComment(options.Settings, install.OffByPolicy)
	base, beside := notice+kustomization, notice+component
	for _, part := range parts {
		folder := "config/" + part.Name + "/"
		if all[folder+part.Name+".yaml"], err = export(part); err != nil {
			return err
		}
		all[folder+kustomizationFile] = header + kustomization + "- " + part.Name + ".yaml\n"
		base += "- ../" + part.Name + "\n"
		if part.Name != install.RBACPart && part.Name != install.ControllerPart {
			beside += "- ../" + part.Name + "\n"
		}
	}
	all["config/default/"+kustomizationFile] = base

	sidecar, err := install.NewSidecar(adapters.All().Vocabulary, options)
	if err != nil {
		return err
	}
	if all["config/sidecar/account.yaml"], err = export(sidecar.Account); err != nil {
		return err
	}
	patch, err := yaml.Marshal(sidecar.Patch)
	all["config/sidecar/patch.yaml"] = header + string(patch)
	all["config/sidecar/outlast.yaml"] = outlast
	all["config/sidecar/"+kustomizationFile] = beside
	return err
}

func export(part install.Part) (string, error) {
	var text strings.Builder
	err := install.Export(&text, part)
	return header + text.String(), err
}
