package fleet

import (
	"context"
	"encoding/base64"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"keeper.dev/keeper/adapters/helm"
	"keeper.dev/keeper/adapters/helm/record"
	"keeper.dev/keeper/api/v1alpha1"
	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
)

var ownDeployment = object.NewRef(DeploymentKind, "cluster-one", "db")

// management is a cluster whose agent takes its BundleDeployments from the namespace of ownDeployment.
type management struct {
	at         object.Ref
	deployment Deployment
	err        error
}

func (management) Look(_ context.Context, ref object.Ref) app.Lookup {
	return app.Lookup{Object: &object.Object{Ref: ref, ResourceVersion: "1"}}
}

func (management) Fetch(context.Context, object.Ref) (*unstructured.Unstructured, error) {
	namespace := base64.StdEncoding.EncodeToString([]byte(ownDeployment.Namespace))
	return &unstructured.Unstructured{Object: map[string]any{"data": map[string]any{"deploymentNamespace": namespace}}}, nil
}

func (m management) Read(_ context.Context, _ app.Source, about object.Ref) ([]app.Found, error) {
	if about != m.at || m.err != nil {
		return nil, m.err
	}
	labels := map[string]string{object.ChildrenKey: "pvc", BundleNamespaceLabel: "fleet-local", BundleNameLabel: "db"}
	return []app.Found{{Object: &object.Object{Ref: m.at, Labels: labels}, Value: m.deployment}}, nil
}

func TestParent(t *testing.T) {
	type view struct {
		Children, Clear     string
		DeleteCRDs          *bool
		Leaving, Unreadable bool
		Successor           *object.AppKey
	}
	for name, tc := range map[string]struct {
		reason string
		change func(*management, *helm.Release)
		want   view
	}{
		"Applied": {"The option is in effect.", func(*management, *helm.Release) {}, view{Children: "pvc", DeleteCRDs: new(true)}},
		"NotApplied": {"The agent has yet to see the option.",
			func(m *management, _ *helm.Release) { m.deployment.Spec.DeploymentID = "next" }, view{Children: "pvc"}},
		"StatusLags": {"A newer revision may have been made with another option.",
			func(_ *management, s *helm.Release) { s.Head().Revision++ }, view{Children: "pvc"}},
		"KeepResources": {"Fleet's own keep wins.",
			func(m *management, _ *helm.Release) { m.deployment.Spec.Options.KeepResources = true }, view{Children: "pvc", DeleteCRDs: new(false)}},
		"Renamed": {"The request holds for the old release until it is collected.",
			func(m *management, _ *helm.Release) { m.deployment.Status.Release = "shop/next:1" },
			view{Children: "pvc", Leaving: true, Successor: &object.AppKey{Namespace: "shop", Name: "next"}}},
		"Forged": {"A record in another namespace gets nothing from the BundleDeployment that it names.",
			func(_ *management, s *helm.Release) { s.Key.Namespace = "other" }, view{Leaving: true}},
		"AnotherClusters": {"Each cluster has a BundleDeployment of that name.",
			func(m *management, _ *helm.Release) { m.at.Namespace = "cluster-two" }, view{}},
		"Deleted": {"No keep may lapse while the uninstall is due.", func(m *management, s *helm.Release) {
			m.at, s.Retention = object.Ref{}, &v1alpha1.Retention{Spec: v1alpha1.RetentionSpec{Parent: &ownDeployment}}
		}, view{Leaving: true}},
		"Unreadable": {"Unknown is not absent.", func(m *management, _ *helm.Release) { m.err = errors.New("refused") }, view{Unreadable: true}},
	} {
		t.Run(name, func(t *testing.T) {
			m := management{at: ownDeployment}
			m.deployment.Spec.Options = Options{DefaultNamespace: "shop", DeleteCRDResources: true}
			m.deployment.Spec.DeploymentID, m.deployment.Status.AppliedDeploymentID, m.deployment.Status.Release = "id", "id", "shop/db:2"
			release := &helm.Release{Snapshot: &app.Snapshot{Key: object.AppKey{Namespace: "shop", Name: "db"}}, Records: []helm.Record{{
				Object: &object.Object{Ref: object.NewRef(object.SecretKind, "shop", "sh.helm.release.v1.db.v2")}, Revision: 2, Status: record.StatusDeployed,
				Content: &helm.Content{ChartAnnotations: map[string]string{BundleIDKey: "db", agentNamespaceKey: "cattle-fleet-system"}},
			}}}
			tc.change(&m, release)
			p := new(Agent).Parent(t.Context(), m, release)
			if diff := cmp.Diff(tc.want, view{p.Children, p.ClearLeaks, p.DeleteCRDs, p.Leaving, p.Unreadable != "", p.Successor}); diff != "" {
				t.Errorf("%s (-want +got):\n%s", tc.reason, diff)
			}
		})
	}
}
