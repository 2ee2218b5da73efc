package install

import (
	"context"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"

	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

// CrashWarning is empty unless other programs' admission policies expose the API server to the bug that internal/guard/untyped.go
// describes. Keeper's own avoid it, but any change of a policy can set it off, and Keeper changes its own often.
func CrashWarning(ctx context.Context, client cluster.Cluster, server discovery.ServerVersionInterface) (string, error) {
	info, err := server.ServerVersion()
	if err != nil {
		return "", err
	}
	running, err := version.ParseGeneric(info.GitVersion)
	if err != nil || running.AtLeast(version.MajorMinor(1, 34)) {
		return "", err
	}
	policies, err := client.API().List(ctx, cluster.Address{Resource: admissionv1.SchemeGroupVersion.WithResource("validatingadmissionpolicies")},
		metav1.ListOptions{LabelSelector: object.OwnLabel + "!=" + object.OwnName})
	if err != nil {
		return "", err
	}
	var exposing []string
	for _, policy := range policies.Items {
		if variables, _, _ := unstructured.NestedSlice(policy.Object, "spec", "variables"); len(variables) > 0 {
			exposing = append(exposing, policy.GetName())
		}
	}
	if len(exposing) == 0 {
		return "", nil
	}
	return fmt.Sprintf("the API server of Kubernetes %s can crash if one admission policy changes while another reads its variables. Keeper changes its policies as keeps "+
		"come and go, and these have variables: %s. Upgrade to Kubernetes 1.34 or later; see docs/install.md#requirements", running, strings.Join(exposing, ", ")), nil
}
