package main

import (
	"strings"

	"sigs.k8s.io/yaml"

	"keeper.dev/keeper/internal/guard"
	"keeper.dev/keeper/internal/install"
)

const (
	kustomizationFile = "kustomization.yaml"
	kustomization     = header + "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n"
	component         = header + `apiVersion: kustomize.config.k8s.io/v1alpha1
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
    ` + install.FluxPruneKey + `: disabled
`
)

// kustomizations makes a folder for each part, the base that has them all, and the sidecar.
func kustomizations() (folders, error) {
	options := install.Options{Image: install.PlaceholderImage}
	parts, err := install.Parts(options)
	if err != nil {
		return nil, err
	}
	all, base, beside := folders{}, kustomization, component
	for _, part := range parts {
		text, err := export(part)
		if err != nil {
			return nil, err
		}
		all["config/"+part.Name] = map[string]string{part.Name + ".yaml": text, kustomizationFile: kustomization + "- " + part.Name + ".yaml\n"}
		base += "- ../" + part.Name + "\n"
		if part.Name != install.RBACPart && part.Name != install.ControllerPart {
			beside += "- ../" + part.Name + "\n"
		}
	}
	all["config/default"] = map[string]string{kustomizationFile: base}

	sidecar, err := install.NewSidecar(options)
	if err != nil {
		return nil, err
	}
	account, err := export(sidecar.Account)
	if err != nil {
		return nil, err
	}
	patch, err := yaml.Marshal(sidecar.Patch)
	all["config/sidecar"] = map[string]string{kustomizationFile: beside, "account.yaml": account, "patch.yaml": header + string(patch), "outlast.yaml": outlast}
	return all, err
}

func export(part install.Part) (string, error) {
	var text strings.Builder
	err := install.Export(&text, part)
	return header + text.String(), err
}
