package argocd_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/adapters/argocd"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/testenv/sandbox"
)

const (
	crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: applications.argoproj.io}, spec: {
  group: argoproj.io, scope: Namespaced, names: {kind: Application, plural: applications},
  versions: [{name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`
	retention = "db.application.keeper.dev"
	idKey     = "argocd.argoproj.io/tracking-id"
	tracked   = "annotations: {" + idKey + ": 'db:/PersistentVolumeClaim:shop/data'}"
	refusal   = "ValidatingAdmissionPolicy ''keeper-guard'' denied request"
)

// scene is an Application whose one resource is a marked claim, after Keeper's passes.
// resource and result are more fields of the claim in the status, and in the last sync if that has failed.
func scene(t *testing.T, metadata, sync, resource, result string) *sandbox.Sandbox {
	s := sandbox.WithKeeper(t, object.Settings{})
	const claim = "kind: PersistentVolumeClaim, namespace: shop, name: data, "
	operation := ""
	if result != "" {
		operation = "operationState: {phase: Failed, syncResult: {resources: [{" + claim + result + "}]}}"
	}
	s.Create(crd)
	s.Apply("argocd", fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: db},
  spec: {destination: {name: in-cluster}, syncPolicy: {automated: {}}}, status: {sync: {status: %s}, resources: [{%s%s}], %s}}`, sync, claim, resource, operation))
	s.Apply("argocd-controller", sandbox.Claim(metadata))
	s.Annotate("pvc/data", object.KeepKey+"=true")
	s.Settle(retention)
	return s
}

func TestAfterASyncHasFailedOnTheGuard(t *testing.T) {
	for name, tc := range map[string]struct {
		sync, resource, result string
		retried                bool
		notice                 string
	}{
		"Prune":         {"OutOfSync", "requiresPruning: true", "message: '" + refusal + "'", true, ""},
		"BackInGit":     {"OutOfSync", "", "message: '" + refusal + "'", true, ""},
		"GitUnreadable": {"Unknown", "requiresPruning: true", "message: '" + refusal + "'", false, ""},
		"OtherFailure":  {"OutOfSync", "requiresPruning: true", "message: a webhook is down", false, ""},
		"Replacement":   {"OutOfSync", "", "message: 'error when deleting: " + refusal + "'", false, "Force=true"},
		"Undone":        {"Synced", "", "message: 'error when deleting: " + refusal + "'", false, ""},
		"Hook":          {"OutOfSync", "hook: true", "hookType: PreSync, message: '" + refusal + "'", false, "hook-delete-policy"},
	} {
		t.Run(name, func(t *testing.T) {
			s := scene(t, tracked, tc.sync, tc.resource, tc.result)
			var application unstructured.Unstructured
			s.Get(argocd.Kind.Kind+"/db", &application)
			s.Equal("whether it may try again", tc.retried, object.Mapping(application.Object).Child("status")["operationState"] == nil)

			var r v1alpha1.Retention
			s.Get("retention/"+retention, &r)
			if said := fmt.Sprint(r.Status.Notices); strings.Contains(said, "ReplacementRefused") != (tc.notice != "") || !strings.Contains(said, tc.notice) {
				t.Errorf("the notices are %s", said)
			}
		})
	}
}

func TestTheEndOfAKeepDoesNotLetArgoPrune(t *testing.T) {
	for name, tc := range map[string]struct {
		sync, resource string
		stillTracked   bool
	}{
		"InGit":         {"Synced", "", true},
		"LeftGit":       {"Synced", "requiresPruning: true", false},
		"GitUnreadable": {"Unknown", "requiresPruning: true", false},
	} {
		t.Run(name, func(t *testing.T) {
			s := scene(t, tracked, tc.sync, tc.resource, "")
			s.Annotate("pvc/data", object.KeepKey+"-")
			s.Settle(retention)
			s.Equal("whether it is guarded", false, s.Guarded("pvc/data"))
			s.Equal("whether it is tracked", tc.stillTracked, s.Metadata("pvc/data").Annotations[idKey] != "")
		})
	}
}

func TestAnObjectWithAnUnknownTrackingLabelIsTheApps(t *testing.T) {
	s := scene(t, "labels: {example.com/app: db}", "Synced", "", "")
	s.Equal("its Retention", "shop/"+retention, s.Metadata("pvc/data").Annotations[object.KeptInKey])
}
