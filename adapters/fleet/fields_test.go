package fleet

import (
	"reflect"
	"testing"

	"keeper.dev/keeper/internal/testenv/crds"
)

func TestFieldsAreThoseOfFleetsCRDs(t *testing.T) {
	version := deploymentResource.Version
	crds.Schema(t, "fleet", BundleKind.WithVersion(version), "bundles")
	crds.Hold(t, reflect.TypeFor[Deployment](), crds.Schema(t, "fleet", DeploymentKind.WithVersion(version), deploymentResource.Resource))
}
