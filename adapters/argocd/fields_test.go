package argocd

import (
	"reflect"
	"testing"

	"keeper.dev/keeper/internal/testenv/crds"
)

func TestFieldsAreThoseOfArgosCRD(t *testing.T) {
	crds.Hold(t, reflect.TypeFor[manifest](), crds.Schema(t, "argocd", Kind.WithVersion("v1alpha1"), "applications"))
}
