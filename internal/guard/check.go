package guard

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"keeper.dev/keeper/core/app"
	"keeper.dev/keeper/core/object"
	"keeper.dev/keeper/internal/cluster"
)

// ErrNotEnforced is returned by Check when the API server would delete a kept object.
var ErrNotEnforced = errors.New("the API server does not enforce the policy " + object.GuardName + "; run: keeper install")

// ErrDamaged is returned by Installed for a policy whose settings cannot be read.
var ErrDamaged = errors.New("the annotation " + SettingsKey + " of the policy " + object.GuardName + " is damaged; run: keeper install")

// Check returns nil if the API server refuses, for the guard's reason, to delete the canary in a dry run.
func Check(ctx context.Context, client cluster.Cluster) error {
	err := client.DeleteByName(ctx, object.Canary, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
	switch {
	case err == nil:
		return ErrNotEnforced
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), refusal):
		return nil
	case apierrors.IsNotFound(err):
		return fmt.Errorf("the guard cannot be checked without %s; run: keeper install", object.Canary)
	}
	return fmt.Errorf("check the guard: %w", err)
}

// CountsSameMarks reports whether the cluster's guard is known to take the same things for marks as this version's does.
func CountsSameMarks(ctx context.Context, client cluster.Cluster) bool {
	installed, err := app.FetchAs[admissionv1.ValidatingAdmissionPolicy](ctx, client, object.GuardPolicy)
	return err == nil && slices.Contains(installed.Spec.Variables, admissionv1.Variable{Name: markVariable, Expression: untyped(firstMark(client.Tools().Vocabulary))})
}

// Installed returns the settings of the cluster's guard, or nil if it has none.
func Installed(ctx context.Context, client cluster.Cluster) (*object.Settings, error) {
	policy, err := client.Get(ctx, object.GuardPolicy)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the guard: %w", err)
	}
	var settings object.Settings
	if json.Unmarshal([]byte(policy.Annotations[SettingsKey]), &settings) != nil {
		return nil, ErrDamaged
	}
	return &settings, nil
}
