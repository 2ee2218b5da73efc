// Package helm is the adapter for plain Helm: the CLI, and programs such as
// Terraform that run it once and do not watch the record.
package helm

import (
	"context"

	"keeper.dev/keeper/core"
)

// Adapter takes any release, so it is asked last.
type Adapter struct{}

// Name implements core.Adapter.
func (Adapter) Name() string { return "helm" }

// Sources implements core.Adapter. Plain Helm has no parent to watch.
func (Adapter) Sources() []core.Source { return nil }

// Parent implements core.Adapter. The record may be sealed early, and nobody retries a denied uninstall.
func (Adapter) Parent(_ context.Context, _ core.Reader, release *core.Snapshot) *core.Parent {
	return &core.Parent{Tool: "Helm", Uninstall: core.Uninstall{
		Command: UninstallCommand(release), HooksSetting: "uninstall with --no-hooks",
	}}
}

// UninstallCommand is the Helm command that uninstalls the release.
func UninstallCommand(release *core.Snapshot) string {
	command := core.Command("helm", "uninstall", release.Key.Name, "-n", release.Key.Namespace)
	if head := release.Head(); head != nil && head.Object.Ref.Kind == "ConfigMap" {
		return "HELM_DRIVER=configmap " + command
	}
	return command
}
