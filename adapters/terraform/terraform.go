// Package terraform is the adapter for the Helm provider of Terraform and OpenTofu, whose apps are plain Helm releases.
package terraform

import "keeper.dev/keeper/core/object"

// Adapter knows the provider's field manager.
type Adapter struct{}

// Names implements app.Adapter. The field manager is the name of the provider's file, as in terraform-provider-helm_v3.1.2_x5.
func (Adapter) Names() object.Names { return object.Names{ChartManager: "terraform-provider-helm"} }
